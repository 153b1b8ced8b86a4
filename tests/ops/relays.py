"""A TLS front and two kinds of proxy, all of which lead only to loopback."""

import asyncio
import base64
import socket
from collections import Counter
from contextlib import closing, suppress
from urllib.parse import urlsplit

USER, PASSWORD = "proxy-user", "proxy-password"


class Relay:
    def __init__(self, tls=None):
        self._tls, self._tasks = tls, set()
        self.reached = Counter()
        """Connections that were passed on, by port."""

    async def __aenter__(self):
        self._server = await asyncio.start_server(self._accept, "127.0.0.1", 0, ssl=self._tls)
        self.port = self._server.sockets[0].getsockname()[1]
        return self

    async def __aexit__(self, *_):
        self._server.close()
        for task in self._tasks:
            task.cancel()
        await asyncio.gather(*self._tasks, return_exceptions=True)

    def _accept(self, reader, writer):
        self._tasks.add(asyncio.create_task(self._serve(reader, writer)))

    async def _serve(self, reader, writer):
        with closing(writer), suppress(OSError, EOFError):
            host, port, first_bytes = await self.negotiate(reader, writer)
            assert host == "127.0.0.1"
            self.reached[port] += 1
            far_reader, far_writer = await asyncio.open_connection(host, port)
            far_writer.write(first_bytes)
            await asyncio.gather(_pipe(reader, far_writer), _pipe(far_reader, writer), return_exceptions=True)


async def _pipe(reader, writer):
    with closing(writer):
        while data := await reader.read(65536):
            writer.write(data)


class TlsFront(Relay):
    def __init__(self, tls, origin):
        super().__init__(tls)
        self._behind = urlsplit(origin).port

    async def negotiate(self, reader, writer):
        return "127.0.0.1", self._behind, b""


class HttpProxy(Relay):
    @property
    def url(self):
        return f"http{'s' if self._tls else ''}://{USER}:{PASSWORD}@127.0.0.1:{self.port}"

    async def negotiate(self, reader, writer):
        head = await reader.readuntil(b"\r\n\r\n")
        if base64.b64encode(f"{USER}:{PASSWORD}".encode()) not in head:
            writer.write(b"HTTP/1.1 407 Proxy Authentication Required\r\nContent-Length: 0\r\n\r\n")
            raise PermissionError
        method, target = head.decode().split()[:2]
        if method == "CONNECT":
            writer.write(b"HTTP/1.1 200 OK\r\n\r\n")
            target, head = f"//{target}", b""
        return urlsplit(target).hostname, urlsplit(target).port, head


class SocksProxy(Relay):
    @property
    def url(self):
        return f"socks5h://{USER}:{PASSWORD}@127.0.0.1:{self.port}"

    async def negotiate(self, reader, writer):
        async def counted():
            return await reader.readexactly((await reader.readexactly(1))[0])

        await reader.readexactly(1)
        await counted()
        writer.write(b"\x05\x02")
        await reader.readexactly(1)
        if (await counted(), await counted()) != (USER.encode(), PASSWORD.encode()):
            writer.write(b"\x01\x01")
            raise PermissionError
        writer.write(b"\x01\x00")
        request = await reader.readexactly(10)
        writer.write(b"\x05\x00\x00\x01" + bytes(6))
        return socket.inet_ntoa(request[4:8]), int.from_bytes(request[8:]), b""
