"""The checker is given a sound conversation, with one thing spoiled at a time."""

from dataclasses import replace
from types import SimpleNamespace

import pytest

from playground.chat.messages import Version
from tests.chaos.agent import answer, ask_leave
from tests.chaos.excuses import CRASH, LOST_REPLY, excuses
from tests.chaos.havoc import FREEZE, KILL, Strike
from tests.chaos.promises import Judgement
from tests.chaos.visit import Visit
from tests.harness import eventually

on_telegram = pytest.mark.parametrize("platform", ["telegram"], indirect=True)


@pytest.fixture
async def visit(bridge, forward, place):
    visit = Visit("v0", place, seed=0)

    async def script(turn):
        visit.turns.append(turn)
        if not visit.cards:
            await ask_leave(turn, visit, 1)
        await answer(turn, visit, 20)

    forward.script = script
    visit.say()
    await eventually(lambda: place.offering("Allow"))
    place.click("Allow")
    visit.cards[0].pressed.add("Allow")
    await eventually(lambda: place.showing("v0a0w19"))
    visit.say()
    await eventually(lambda: place.showing("v0a1w19") and not Judgement(visit, {}).broken)
    await bridge.stop()
    return visit


def post_before(message, text):
    copy = replace(message, id="0", versions=[Version(text)])
    message.place.messages.insert(message.place.messages.index(message), copy)
    return copy


async def test_a_spoiled_conversation_is_caught(visit):
    place, [first, second] = visit.place, visit.turns
    reply, card = place.showing("v0a0w19"), place.showing("v0c0")
    [decision] = first.answers
    doubled, half = replace(reply), Version("v0a0w0 v0a0w1")
    spoils = [
        (reply, "deleted", True, "answer v0a0 is lost"),
        (place, "messages", [*place.messages, doubled], "answer v0a0 is doubled"),
        (place, "messages", [*place.messages, replace(reply, versions=[half])], "answer v0a0 is doubled"),
        (reply, "versions", [half], "answer v0a0 is half-written: 2 of 20 words"),
        (reply, "versions", [Version(reply.text + " …")], "answer v0a0 is garbled or out of order"),
        (visit, "turns", [first], "v0m1 reached the agent 0 times"),
        (visit, "turns", [first, second, second], "v0m1 reached the agent 2 times"),
        (visit, "turns", [second, first], "v0m1 reached the agent before v0m0"),
        (card, "versions", card.versions[:1], "card v0c0 still has its buttons"),
        (card, "deleted", True, "card v0c0 is shown 0 times"),
        (first.session, "events", [*first.session.events, decision], "card v0c0 was decided 2 times"),
        (visit.cards[0], "pressed", {"Deny"}, "card v0c0 was decided as nobody chose"),
        (
            place,
            "messages",
            [*place.messages, replace(reply, id="9", versions=[Version("That kept failing")])],
            "stray message 9: 'That kept failing'",
        ),
    ]
    for thing, field, value, complaint in spoils:
        with pytest.MonkeyPatch.context() as patch:
            patch.setattr(thing, field, value)
            assert complaint in Judgement(visit, {}).broken


@on_telegram
async def test_a_cause_excuses_one_duplicate_and_no_loss(visit):
    reply = visit.place.showing("v0a0w19")
    excused = {post_before(reply, reply.text): LOST_REPLY, post_before(reply, "v0a0w0"): CRASH}
    judgement = Judgement(visit, excused)
    assert not judgement.broken
    assert sorted(judgement.duplicates) == [("half-written", CRASH), ("whole", LOST_REPLY)]

    third = post_before(reply, reply.text)
    assert Judgement(visit, excused).broken == ["answer v0a0 is doubled"]

    third.deleted = reply.deleted = next(iter(excused)).deleted = True
    assert Judgement(visit, excused).broken == ["answer v0a0 is half-written: 1 of 20 words"]


@pytest.mark.parametrize(
    ("status", "strike", "cause"),
    [
        (0, None, LOST_REPLY),
        (502, None, LOST_REPLY),
        (200, None, None),
        (200, Strike(KILL, "A", 100.1, 100.2), CRASH),
        (200, Strike(KILL, "B", 100.1, 100.2), None),
        (200, Strike(KILL, "A", 105, 105.1), None),
        (200, Strike(KILL, "A", 95, 95.1), None),
        (200, Strike(FREEZE, "A", 100.1, 115), None),
    ],
)
async def test_only_a_lost_reply_or_its_own_replicas_crash_excuses_a_post(telegram, status, strike, cause):
    params = {}
    message = telegram.private().add(None, Version("Hello", params), {}, None)
    telegram.calls.append(SimpleNamespace(kind="post", params=params, status=status, at=100))
    assert excuses(telegram, [strike] if strike else [], lambda _: "A").get(message) == cause
