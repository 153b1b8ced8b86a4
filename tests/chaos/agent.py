"""An agent whose every word can be told from every other."""

import random

from playground.forward import Tool
from tests.chaos.visit import Card, names_in


class Agent:
    def __init__(self, seed, visits):
        self._seed, self._visits = seed, visits

    async def __call__(self, turn):
        request = names_in(turn.text)[0]
        visit, dice = self._visits[request.partition("m")[0]], random.Random(f"{self._seed}/{request}")
        visit.turns.append(turn)
        kind = dice.choices(["plain", "tool", "cards"], [6, 1, 3])[0]
        if kind != "plain" and dice.random() < 0.5:
            await answer(turn, visit, dice.randint(5, 30), seconds=0.5)
        if kind == "tool":
            await turn.run(Tool("Read", {"file_path": "notes.txt"}), seconds=dice.uniform(0, 2))
        if kind == "cards":
            await ask_leave(turn, visit, dice.choice([1, 1, 1, 2]))
        # Telegram splits from about 350 of these words on, and Slack from about 850.
        words = dice.randint(400, 2000) if dice.random() < 0.1 else dice.randint(5, 120)
        deltas = dice.choices(["frames", "events", "both", "none"], [5, 2, 1, 1])[0]
        await answer(turn, visit, words, seconds=dice.uniform(0.2, 3), deltas=deltas)


async def answer(turn, visit, length, **how):
    """The last word is in no delta, so a draft never passes for the whole answer."""
    name = f"{visit.name}a{len(visit.answers)}"
    words = [f"{name}w{n}" + ("\n\n" if n % 40 == 39 else " ") for n in range(length)]
    visit.answers.append(text := "".join(words).strip())
    step, drafted = length // 30 + 1, words[:-1]
    await turn.say(["".join(drafted[n : n + step]) for n in range(0, len(drafted), step)], final=text, **how)


async def ask_leave(turn, visit, count):
    requester = next(message.author.role for message in visit.sent if message.text in names_in(turn.text))
    cards = [Card(f"{visit.name}c{len(visit.cards) + n}", requester) for n in range(count)]
    visit.cards += cards
    verdicts = await turn.confirm(*(Tool("Bash", {"command": f"touch {card.name} now"}) for card in cards))
    for card, allowed in zip(cards, verdicts, strict=True):
        card.allowed = allowed
