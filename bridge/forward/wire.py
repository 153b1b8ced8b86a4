"""HTTP as Forward speaks it: turns every failure into one of `bridge.forward.errors`."""

import time
from collections.abc import AsyncIterator, Iterator
from contextlib import contextmanager, suppress
from email.utils import parsedate_to_datetime
from typing import TypeVar

import aiohttp
import httpx
from httpx_sse import EventSource, ServerSentEvent

from bridge.chat.jsontext import load_json
from bridge.forward.errors import Refused, Unauthorized, Unreachable
from bridge.forward.objects import Wire

MAX_FRAME_BYTES = 8 * 2**20

W = TypeVar("W", bound=Wire)


class _Problem(Wire):
    code: str = ""
    type: str = ""


class _Envelope(Wire):
    request_id: str = ""
    error: _Problem | None = None


@contextmanager
def reaching() -> Iterator[None]:
    try:
        yield
    except (httpx.HTTPError, aiohttp.ClientError, OSError) as error:
        # The original may name a signed address.
        raise Unreachable(code=type(error.__cause__ or error).__name__) from None


def check(response: httpx.Response) -> None:
    """Raise what a reply that has been read says, if it is not a success."""
    status, headers = response.status_code, response.headers
    if status < 300:
        return
    envelope = _Envelope()
    with suppress(ValueError):
        envelope = _Envelope.model_validate_json(response.content)
    code = (envelope.error.code or envelope.error.type).lower() if envelope.error else ""
    request_id = headers.get("x-request-id") or headers.get("request-id") or envelope.request_id
    if status == 401:
        raise Unauthorized(status, code, request_id)
    if status in (408, 429) or status >= 500:
        raise Unreachable(status, code, request_id, _retry_seconds(headers.get("retry-after", "")))
    raise Refused(status, code, request_id)


def parse(model: type[W], response: httpx.Response) -> W:
    check(response)
    try:
        return model.model_validate(load_json(response.text))
    except ValueError:
        raise Unreachable(response.status_code, "unreadable_reply") from None


def _retry_seconds(header: str) -> float:
    with suppress(ValueError):
        return float(header)
    with suppress(ValueError):
        return parsedate_to_datetime(header).timestamp() - time.time()
    return 0


class _Metered(httpx.AsyncByteStream):
    """Breaks off a stream whose current frame has grown too large. History still has the event."""

    def __init__(self, inner: httpx.AsyncByteStream) -> None:
        self._inner = inner
        self.frame_bytes = 0

    async def __aiter__(self) -> AsyncIterator[bytes]:
        async for chunk in self._inner:
            self.frame_bytes += len(chunk)
            if self.frame_bytes > MAX_FRAME_BYTES:
                raise Unreachable(code="frame_too_large")
            yield chunk

    async def aclose(self) -> None:
        await self._inner.aclose()


async def server_events(response: httpx.Response) -> AsyncIterator[ServerSentEvent]:
    assert isinstance(response.stream, httpx.AsyncByteStream)
    response.stream = meter = _Metered(response.stream)
    async for event in EventSource(response).aiter_sse():
        meter.frame_bytes = 0
        yield event
