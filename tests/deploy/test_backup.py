from tests.harness import eventually


async def test_a_conversation_keeps_its_session_through_the_documented_restore(
    own_redis, bridge, forward, telegram
):
    place, folder = telegram.private(), own_redis.directory
    place.say("Before the backup")
    await eventually(lambda: place.texts == ["Hello from the agent."])
    own_redis.client.save()
    await bridge.stop()
    own_redis.kill()

    (folder / "appendonlydir").rename(folder / "replaced")
    (folder / "dump.rdb").rename(folder / "appendonly.aof")
    own_redis.start()
    await bridge.start()
    place.say("After the restore")

    await eventually(lambda: len(forward.turns) == 2)
    assert len(forward.sessions) == 1
