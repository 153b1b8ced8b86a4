"""Outgoing HTTP, built in one place so that proxies and certificates work alike for every service."""

import ssl
from collections.abc import AsyncIterable
from urllib.request import getproxies, proxy_bypass

import aiohttp
import httpx
from aiohttp_socks import ProxyConnector
from httpx_aiohttp import AiohttpTransport
from yarl import URL

from bridge.chat.errors import TooLarge


class Network:
    def __init__(self) -> None:
        self.tls = httpx.create_ssl_context()
        self._sessions: list[aiohttp.ClientSession] = []
        self._shared: dict[str | None, aiohttp.ClientSession] = {}

    def proxy_for(self, url: str) -> str | None:
        """The proxy that the standard variables choose for this address."""
        target, proxies = URL(url), getproxies()
        if proxy_bypass(target.host or ""):
            return None
        return proxies.get(target.scheme) or proxies.get("all")

    def session(self, proxy: str | None, connections: int = 100) -> aiohttp.ClientSession:
        """A pool of its own, without a limit if `connections` is 0. It is closed with the network."""
        session = aiohttp.ClientSession(
            connector=_connector(proxy, self.tls, connections),
            proxy=None if _is_socks(proxy) else proxy,
            cookie_jar=aiohttp.DummyCookieJar(),
            timeout=aiohttp.ClientTimeout(total=15),
        )
        self._sessions.append(session)
        return session

    def shared_session(self, url: str) -> aiohttp.ClientSession:
        """For an address that a service hands out, such as a file's, whose proxy may not be the service's."""
        proxy = self.proxy_for(url)
        if proxy not in self._shared:
            self._shared[proxy] = self.session(proxy)
        return self._shared[proxy]

    def transport(self, proxy: str | None, connections: int = 100) -> httpx.AsyncBaseTransport:
        # httpx's own pool costs ten times the CPU once many calls run at once.
        return AiohttpTransport(verify=self.tls, client=self.session(proxy, connections))

    async def aclose(self) -> None:
        for session in self._sessions:
            await session.close()


def _is_socks(proxy: str | None) -> bool:
    return bool(proxy and proxy.startswith("socks"))


def _connector(proxy: str | None, tls: ssl.SSLContext, connections: int) -> aiohttp.TCPConnector:
    if proxy and _is_socks(proxy):
        # The proxy resolves names either way, so socks5h is the same as socks5.
        return ProxyConnector.from_url(proxy.replace("socks5h:", "socks5:"), ssl=tls, limit=connections)
    return aiohttp.TCPConnector(ssl=tls, limit=connections)


async def read_at_most(chunks: AsyncIterable[bytes], limit_bytes: int) -> bytes:
    data = bytearray()
    async for chunk in chunks:
        data += chunk
        if len(data) > limit_bytes:
            raise TooLarge(f"more than {limit_bytes} bytes")
    return bytes(data)
