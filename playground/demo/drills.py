"""Breaks something in the middle of a reply, and says what is then seen to happen."""

import asyncio
import time
from collections.abc import Callable
from contextlib import suppress
from typing import NoReturn

from playground.chat import Message, Place
from playground.demo.board import Board
from playground.demo.chats import Chats, known
from playground.demo.errors import CannotRun, Declined
from playground.demo.events import Activity, EventLog
from playground.demo.mirror import key_of
from playground.demo.suggestions import DRILL_PROMPT
from playground.process import BridgeProcess
from playground.world import World

STEPS = {
    "kill": ["Mid-reply", "kill -9", "Lease runs out", "Same message"],
    "flood": ["Mid-reply", "429 Too Many Requests", "Same message"],
}

_DOWN_SECONDS = 2
_LEASE_SECONDS = 10
_FLOOD_SECONDS = 8
_PATIENCE_SECONDS = 90
# Longer than the gap between two edits in a Telegram group.
_QUIET_SECONDS = 3.5


class Drills:
    def __init__(
        self, world: World, chats: Chats, log: EventLog, board: Board, bridge: BridgeProcess
    ) -> None:
        self._world, self._chats, self._log, self._board, self._bridge = world, chats, log, board, bridge
        self._name = self._role = ""
        self._wanted = asyncio.Event()
        self._halted: list[Message] = []

    def begin(self, name: str, role: str) -> None:
        if name not in STEPS or self._wanted.is_set():
            raise Declined("Let this one finish first.")
        self._name, self._role = name, known(role)
        self._wanted.set()

    async def run(self) -> NoReturn:
        """Raises `CannotRun` if the bridge ends when nobody has killed it."""
        self._show_bridge("running")
        while True:
            await _until(lambda: self._wanted.is_set() or not self._bridge.running, seconds=None)
            if not self._bridge.running:
                raise CannotRun(f"The bridge has stopped. Its log ends:\n{self._bridge.log[-2000:]}")
            await self._drill()
            self._wanted.clear()

    async def _drill(self) -> None:
        self._halted = []
        if not self._writing():
            self._tell(0, "First a reply to interrupt. The agent has been asked for one in both chats.")
            asked_at, places = time.monotonic(), self._chats.ask_everywhere(self._role, DRILL_PROMPT)
            await _until(lambda: all(_is_growing(place, asked_at) for place in places), seconds=30)
        sessions, struck_at = self._writing(), time.monotonic()
        platforms = {session.platform for session in sessions}
        self._halted = [message for name in platforms for message in self._being_written(name)]

        await (self._kill() if self._name == "kill" else self._flood())

        last = len(STEPS[self._name]) - 1
        if not await _until(lambda: all(self._written_at(name) > struck_at + 1 for name in platforms)):
            self._tell(last, "The reply has not moved again. That is a fault: please report it.", over=True)
            return
        resumed = f"{time.monotonic() - struck_at:.0f} s"
        self._tell(last, f"Writing again after {resumed}, with all that the agent said meanwhile.")
        await _until(lambda: self._settled(sessions))
        if self._halted and all(message.versions[-1].at > struck_at + 1 for message in self._halted):
            outcome = (
                f"Finished in place. The outlined reply stood still for {resumed}, then went on to its end."
            )
        else:
            outcome = "All is well again, though no half-written reply was caught. Try once more."
        self._tell(last + 1, outcome, over=True)

    async def _kill(self) -> None:
        await self._bridge.kill()
        self._show_bridge("killed")
        self._tell(1, f"Process {self._bridge.pid} is dead, with no chance to tidy up. The agent writes on.")
        await asyncio.sleep(_DOWN_SECONDS)
        await self._bridge.start(wait=False)
        self._show_bridge("starting")
        self._tell(
            2,
            f"A new process waits for the dead one's lease to run out, {_LEASE_SECONDS} s at most, "
            "so that two never write at once. Then it replays the session.",
            seconds=_LEASE_SECONDS - _DOWN_SECONDS,
        )
        await self._bridge.ready()
        self._show_bridge("running")

    async def _flood(self) -> None:
        for platform in self._world.platforms.values():
            platform.limits.flood(_FLOOD_SECONDS)
        self._tell(
            1,
            f"Both chats refuse every write for {_FLOOD_SECONDS} s. "
            "The bridge waits as long as it is told, and keeps reading the agent.",
            seconds=_FLOOD_SECONDS,
        )
        await asyncio.sleep(_FLOOD_SECONDS)

    def _writing(self) -> list[Activity]:
        return [session for session in self._log.sessions.values() if session.writing and session.platform]

    def _replies(self, platform: str) -> list[Message]:
        return [message for place in self._world.platforms[platform].places for message in place.replies]

    def _being_written(self, platform: str) -> list[Message]:
        """The text that was written last, if that was just now. What has buttons is a card or a status line."""
        since = time.monotonic() - _QUIET_SECONDS
        fresh = [m for m in self._replies(platform) if not m.buttons and m.versions[-1].at > since]
        return sorted(fresh, key=lambda message: message.versions[-1].at)[-1:]

    def _written_at(self, platform: str) -> float:
        return max((message.versions[-1].at for message in self._replies(platform)), default=0)

    def _settled(self, sessions: list[Activity]) -> bool:
        since = time.monotonic() - _QUIET_SECONDS
        return not any(s.running or self._written_at(s.platform) > since for s in sessions)

    def _tell(self, step: int, text: str, *, seconds: int = 0, over: bool = False) -> None:
        progress = {"steps": STEPS[self._name], "step": step, "seconds": seconds, "over": over}
        self._board.put(
            "drill", progress | {"kind": "drill", "text": text, "halted": [*map(key_of, self._halted)]}
        )

    def _show_bridge(self, state: str) -> None:
        self._board.put("bridge", {"kind": "bridge", "state": state, "pid": self._bridge.pid})


def _is_growing(place: Place, since: float) -> bool:
    return any(not m.buttons and len(m.versions) > 2 and m.versions[-1].at > since for m in place.replies)


async def _until(condition: Callable[[], object], seconds: float | None = _PATIENCE_SECONDS) -> bool:
    with suppress(TimeoutError):
        async with asyncio.timeout(seconds):
            while not condition():  # noqa: ASYNC110 (most conditions are about the clock)
                await asyncio.sleep(0.05)
            return True
    return False
