import pytest

from tests.harness import eventually


@pytest.fixture
def start(bridges, platform):
    """Starts a bridge for the test's platform alone."""
    return lambda **settings: bridges.start(platforms=[platform.name], **settings)


@pytest.fixture
async def bridge(start):
    return await start()


@pytest.fixture
def closed(bridges):
    """Waits until so many turns are over, and the chat shows all that it will show of them."""

    def count():
        return sum(entry["event"] == "turn ended" for entry in bridges.logged)

    async def closed(turns=1):
        await eventually(lambda: count() >= turns)

    closed.count = count
    return closed


@pytest.fixture
def exchange(forward, closed):
    """Says something, waits for the whole answer, and returns the agent's turn."""

    async def exchange(place, text="Hello", **how):
        before = closed.count()
        place.say(text, **how)
        await closed(before + 1)
        return forward.turns[-1]

    return exchange


@pytest.fixture
def verdict(bridges):
    """Waits for what intake made of a message."""

    def of(message):
        about = (entry for entry in bridges.logged if entry["event"] == "inbound" and "sender" in entry)
        wanted = (message.place.chat_id, message.id)
        return next((e["verdict"] for e in about if (e["chat"], e["message"]) == wanted), None)

    return lambda message: eventually(lambda: of(message))
