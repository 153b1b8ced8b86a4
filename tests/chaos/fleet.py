"""The replicas. Each reaches the stand-ins on a port of its own, which tells whose call is whose."""

import asyncio
from contextlib import AsyncExitStack, asynccontextmanager, suppress
from pathlib import Path

from aiohttp import web

from playground.process import BridgeProcess

REPLICAS = "ABC"

_SETTINGS = {
    "PYTHONPATH": str(Path(__file__).parents[2]),
    "TELEGRAM_ALLOWED_USERS": "*",
    # One bot here does the work of many, and would take hours within the real limits.
    "SLACK_RATE_FACTOR": "20",
    "TELEGRAM_RATE_FACTOR": "20",
}
_AMBUSH_SECONDS = 2


class Replica(BridgeProcess):
    def __init__(self, name, environment):
        super().__init__(environment)
        self.name = name
        self.ambush = None

    async def at_next_call(self, endings, strike, *, after_effect):
        """Strike at the next POST to such a path, or soon if none comes. The call waits out the strike."""
        reached, struck = asyncio.Event(), asyncio.Event()
        self.ambush = (endings, after_effect), reached, struck
        with suppress(TimeoutError):
            async with asyncio.timeout(_AMBUSH_SECONDS):
                await reached.wait()
        self.ambush = None
        try:
            await strike()
        finally:
            struck.set()

    async def calling(self, request, *, after_effect):
        if not self.ambush or request.method != "POST":
            return
        (endings, wanted), reached, struck = self.ambush
        if request.path.endswith(endings) and after_effect == wanted:
            self.ambush = None
            reached.set()
            await struck.wait()


class Fleet:
    def __init__(self, world):
        """The world must not have been entered yet."""
        self._world, self._by_port = world, {}
        world.app.middlewares.append(self._watch)

    @property
    def replicas(self):
        return list(self._by_port.values())

    def caller(self, call):
        return self._by_port[call.request.url.port].name

    @asynccontextmanager
    async def running(self, redis_url):
        world = self._world
        async with AsyncExitStack() as stack:
            doors = web.AppRunner(world.app, access_log=None, shutdown_timeout=0.2)
            await doors.setup()
            stack.push_async_callback(doors.cleanup)
            for name in REPLICAS:
                await web.TCPSite(doors, "127.0.0.1", 0, backlog=4096).start()
                port = doors.addresses[-1][1]
                own = {
                    key: value.replace(world.origin, f"http://127.0.0.1:{port}")
                    for key, value in world.environment().items()
                }
                replica = self._by_port[port] = Replica(name, own | _SETTINGS | {"REDIS_URL": redis_url})
                stack.push_async_callback(replica.close)
                await replica.start(wait=False)
            for replica in self.replicas:
                await replica.ready()
            yield

    @web.middleware
    async def _watch(self, request, handler):
        if not (replica := self._by_port.get(request.url.port)):
            return await handler(request)
        await replica.calling(request, after_effect=False)
        response = await handler(request)
        await replica.calling(request, after_effect=True)
        return response
