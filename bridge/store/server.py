"""What the Redis server says about itself, and about the data that it holds."""

import asyncio
from dataclasses import dataclass

from redis import exceptions

from bridge.store.codec import FORMAT, NewerFormat
from bridge.store.database import AWAY, CALL_SECONDS, Database
from bridge.store.keys import BOTS, FORMAT_KEY, Keys


@dataclass(frozen=True, slots=True)
class ServerFacts:
    version: tuple[int, ...]
    append_only: bool
    eviction_policy: str
    memory_limited: bool
    replica: bool

    @property
    def may_evict(self) -> bool:
        """Nearly all our keys expire, so the volatile policies threaten them too."""
        return self.eviction_policy != "noeviction"


class LoginRefused(Exception):
    pass


class CommandRefused(Exception):
    """The message is the server's."""


async def inspect(database: Database) -> ServerFacts:
    """Tried once, and changes nothing. Raises `LoginRefused`, `CommandRefused`, `NewerFormat` or a `StoreError`."""
    try:
        async with asyncio.timeout(CALL_SECONDS):
            info = await database.redis.info()
            stored = int(await database.redis.get(FORMAT_KEY) or FORMAT)
    except TimeoutError:
        raise exceptions.TimeoutError from None
    except exceptions.AuthenticationError:
        raise LoginRefused from None
    except AWAY:
        raise
    except exceptions.ResponseError as error:
        raise CommandRefused(str(error).partition(", with args")[0]) from None
    if stored > FORMAT:
        raise NewerFormat(stored)
    version = tuple(int(number) for number in str(info["redis_version"]).split(".")[:2])
    return ServerFacts(
        version,
        append_only=bool(info.get("aof_enabled")),
        eviction_policy=info.get("maxmemory_policy", "noeviction"),
        memory_limited=bool(info.get("maxmemory")),
        replica=info.get("role") == "slave",
    )


async def enrol(database: Database, keys: Keys) -> None:
    """Record that this bot keeps its state here, so that the command line can find it."""
    await database.call(lambda redis: redis.set(FORMAT_KEY, FORMAT, nx=True))
    await database.call(lambda redis: redis.sadd(BOTS, f"{keys.platform}:{keys.bot_id}"))


async def bots(database: Database) -> list[Keys]:
    return [Keys(*bot.split(":")) for bot in sorted(await database.call(lambda redis: redis.smembers(BOTS)))]
