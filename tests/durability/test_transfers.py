"""A file that is slow or never gets through, while all else works, holds nothing up."""

import math

from playground.chat import File
from tests.durability.probes import at_rest, only
from tests.harness import eventually


async def report(turn):
    turn.deliver("report.csv", b"a,b")
    await turn.say("Here it is.")


@only("telegram")
async def test_storage_that_cannot_be_reached_costs_only_the_file(bridge, forward, place, redis_server):
    forward.script = report
    forward.faults.lose_reply("storage", times=math.inf)
    place.say("Export it")

    await eventually(lambda: place.showing("Here it is.") and at_rest(redis_server), 10)
    assert "couldn't send" in place.showing("report.csv").text


async def test_an_upload_that_always_breaks_off_costs_only_the_file(
    bridge, forward, platform, place, redis_server
):
    forward.script = report
    platform.faults.fail("upload", status=504, times=math.inf)
    place.say("Export it")

    await eventually(lambda: place.showing("Here it is.") and at_rest(redis_server), 10)
    assert "couldn't send" in place.showing("report.csv").text


@only("slack")
async def test_a_file_on_which_forward_hangs_up_leaves_the_rest_of_the_message(bridge, forward, place, echo):
    forward.faults.lose_reply("upload", times=math.inf)
    place.say("Load this", files=[File("dump.sql", b"x")])

    [turn] = await eventually(lambda: forward.turns, 10)
    assert turn.text.startswith("Load this")
    await eventually(lambda: place.showing("Qoder wouldn't take dump.sql"))


@only("telegram")
async def test_a_file_waits_out_an_outage_of_the_whole_platform(bridge, forward, platform, place, by_hand):
    place.say("Export it")
    [turn] = await eventually(lambda: forward.turns)
    platform.faults.fail("*", times=math.inf)
    turn.deliver("report.csv", b"a,b")
    await eventually(lambda: len(platform.calls_to("upload")) > 10)

    platform.faults.clear()
    await eventually(lambda: place.files)


@only("slack")
async def test_a_third_file_is_not_fetched_while_two_are_in_memory(bridge, forward, platform, echo):
    uploads = forward.faults.hold("upload", times=math.inf)
    for person in ("requester", "colleague", "admin"):
        platform.private(person).say("Load this", files=[File("dump.sql", b"x")])
    await eventually(lambda: len(forward.sessions) == 3 and uploads.hits >= 2)

    bystander = platform.shared()
    bystander.say("Hi")
    await eventually(lambda: bystander.showing("Heard Hi"))
    assert len(platform.calls_to("download")) == 2

    uploads.release()
    await eventually(lambda: sum("dump.sql" in turn.text for turn in forward.turns) == 3)
