"""Opens the Redis that the settings name, or the private one."""

from collections.abc import AsyncIterator
from contextlib import AsyncExitStack, asynccontextmanager

from bridge.app.errors import CannotStart
from bridge.app.private_redis import PrivateRedis
from bridge.app.settings import Settings
from bridge.store.codec import NewerFormat
from bridge.store.database import Database, StoreError
from bridge.store.server import LoginRefused, ServerFacts, inspect


class RedisAway(CannotStart):
    pass


@asynccontextmanager
async def open_database(settings: Settings, *, share: bool = False) -> AsyncIterator[Database]:
    async with AsyncExitStack() as stack:
        if settings.redis_url:
            url = settings.redis_url.get_secret_value()
        else:
            private = PrivateRedis(settings.bridge_data_dir)
            await stack.enter_async_context(private.running(share=share))
            url = private.url
        try:
            database = Database(url)
        except (ValueError, TypeError):
            raise CannotStart(
                "REDIS_URL is malformed: write it like redis://:password@host:6379/0."
            ) from None
        stack.push_async_callback(database.close)
        yield database


async def check_database(database: Database) -> ServerFacts:
    try:
        facts = await inspect(database)
    except LoginRefused:
        raise CannotStart("REDIS_URL was refused: check its user name and password.") from None
    except NewerFormat as error:
        raise CannotStart(f"REDIS_URL holds data from a newer im-bridge ({error}): upgrade.") from None
    except TypeError:
        raise CannotStart("REDIS_URL is malformed: it has an option that redis-py does not know.") from None
    except StoreError as error:
        raise RedisAway(
            f"REDIS_URL does not answer ({type(error).__name__}): check its address and TLS."
        ) from None
    if facts.version < (7, 0):
        raise CannotStart("REDIS_URL names a Redis older than 7.0: upgrade it.")
    return facts
