"""A stretch of network between one bridge and its Redis, which a test can freeze."""

import asyncio
from contextlib import suppress


class Relay:
    def __init__(self, port):
        self._port, self._flowing, self._tasks = port, asyncio.Event(), set()
        self.thaw()

    async def __aenter__(self):
        self._server = await asyncio.start_server(self._serve, "127.0.0.1", 0)
        self.url = f"redis://127.0.0.1:{self._server.sockets[0].getsockname()[1]}/0"
        return self

    async def __aexit__(self, *_):
        self._server.close()
        for task in self._tasks:
            task.cancel()
        await asyncio.gather(*self._tasks, return_exceptions=True)

    def freeze(self):
        """Connections stay open, and what is sent waits."""
        self._flowing.clear()

    def thaw(self):
        self._flowing.set()

    async def _serve(self, reader, writer):
        self._tasks.add(asyncio.current_task())
        with suppress(asyncio.CancelledError):
            far_reader, far_writer = await asyncio.open_connection("127.0.0.1", self._port)
            await asyncio.gather(self._carry(reader, far_writer), self._carry(far_reader, writer))

    async def _carry(self, reader, writer):
        try:
            with suppress(ConnectionError):
                while data := await reader.read(65536):
                    await self._flowing.wait()
                    writer.write(data)
        finally:
            writer.close()
