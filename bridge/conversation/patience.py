"""While Forward is away, work waits."""

import time
from collections.abc import Awaitable, Callable
from typing import TypeVar

import structlog

from bridge import telemetry
from bridge.chat.errors import ContentRefused, Faulted, Unavailable
from bridge.forward.client import Forward
from bridge.forward.errors import ForwardError, Refused, Unauthorized, Unreachable
from bridge.tasks import Backoff

log = structlog.get_logger()

T = TypeVar("T")

_FAULTS_TO_GIVE_UP = 8


class KeepsFailing(Exception):
    """Forward answers other calls, and fails on this one every time."""

    def __init__(self, error: ForwardError) -> None:
        super().__init__(str(error))


def report(error: Unreachable) -> None:
    telemetry.retries.labels("forward").inc()
    if isinstance(error, Unauthorized):
        telemetry.token_refused.labels("forward").set(1)
        log.error(
            "token refused; work is held", cure="replace QODER_PAT and restart", request=error.request_id
        )
        return
    if error.status == 429:
        telemetry.rate_limited.labels("forward").inc()
    log.warning("forward call failed", status=error.status, code=error.code, request=error.request_id)


class Patience:
    def __init__(
        self,
        forward: Forward,
        template_id: str,
        slow_seconds: float,
        on_slow: Callable[[], Awaitable[None]] | None,
    ) -> None:
        self._forward, self._template_id = forward, template_id
        self._slow_seconds, self._on_slow = slow_seconds, on_slow

    async def __call__(self, call: Callable[[], Awaitable[T]]) -> T:
        """Repeat the call until Forward gives an answer, which may be a refusal."""
        backoff, began, faults = Backoff(), time.monotonic(), 0
        while True:
            try:
                result = await call()
            except Unreachable as error:
                report(error)
                faults += error.status in (200, 500) and await self._others_work()
                if faults >= _FAULTS_TO_GIVE_UP:
                    raise KeepsFailing(error) from None
                await self.waiting_since(began - error.retry_seconds)
                await backoff.pause(error.retry_seconds)
            else:
                telemetry.token_refused.labels("forward").set(0)
                return result

    async def waiting_since(self, began: float) -> None:
        if self._on_slow and time.monotonic() - began >= self._slow_seconds:
            await self._on_slow()

    async def _others_work(self) -> bool:
        try:
            await self._forward.template(self._template_id)
        except ForwardError as error:
            return isinstance(error, Refused)
        return True


def artifact_source(forward: Forward) -> Callable[[str, int], Awaitable[bytes]]:
    """Downloads for delivery, which has its own patience and knows only a platform's kinds of error."""

    async def fetch(file_id: str, limit_bytes: int) -> bytes:
        try:
            return await forward.download(file_id, limit_bytes)
        except Refused as refused:
            raise ContentRefused(f"Forward: {refused}") from None
        except Unreachable as error:
            if isinstance(error, Unauthorized):
                report(error)
            kind = Faulted if error.status == 500 or error.code == "storage" else Unavailable
            raise kind(f"Forward: {error}") from None

    return fetch
