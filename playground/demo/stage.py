"""Sets the whole demo up, and takes it down again."""

import asyncio
import secrets
import signal
import tempfile
from collections.abc import AsyncIterator
from contextlib import AsyncExitStack, asynccontextmanager, suppress
from dataclasses import asdict
from pathlib import Path

from playground.demo import agent
from playground.demo.account import Account
from playground.demo.board import Board
from playground.demo.chats import Chats
from playground.demo.drills import Drills
from playground.demo.errors import CannotRun
from playground.demo.events import EventLog
from playground.demo.loopback import serving
from playground.demo.mirror import Mirror
from playground.demo.relay import relaying
from playground.demo.site import Site
from playground.demo.store import passing_redis
from playground.demo.suggestions import LIVE, SCRIPTED
from playground.forward.session import Session
from playground.forward.wire import Json
from playground.process import BridgeProcess, await_ready
from playground.world import World


async def run(port: int, account: Account | None) -> None:
    """Until a signal comes. With an account the agent is the real one."""
    _cancel_on_signals()
    with suppress(asyncio.CancelledError):
        async with staged(port, account) as (origin, drills):
            whose = f"yours, at {account.base_url.host}, and uses credits" if account else "scripted"
            print(f"\n  The playground is at {origin}\n")
            print(f"  Slack and Telegram are stand-ins. The agent is {whose}. Ctrl-C ends it.", flush=True)
            await drills.run()


@asynccontextmanager
async def staged(port: int, account: Account | None) -> AsyncIterator[tuple[str, Drills]]:
    """Yields the page's origin once the bridge is ready, and the drills, for the caller to run."""
    board, suggestions = Board(), LIVE if account else SCRIPTED
    log = EventLog(board)
    board.put(
        "setting", {"kind": "setting", "live": bool(account), "suggestions": [*map(asdict, suggestions)]}
    )
    async with AsyncExitStack() as stack:
        world = await stack.enter_async_context(_world(log))
        environment = world.environment()
        if account:
            environment |= account.environment(await stack.enter_async_context(relaying(account, log)))
        folder = Path(stack.enter_context(tempfile.TemporaryDirectory(prefix="im-bridge-")))
        environment["REDIS_URL"] = await stack.enter_async_context(passing_redis(folder))

        bridge, chats = BridgeProcess(environment), Chats(world)
        stack.push_async_callback(bridge.close)
        drills = Drills(world, chats, log, board, bridge)
        site = Site(board, chats, Mirror(world, board), drills, suggestions)
        origin = await stack.enter_async_context(serving(site.app(), port))

        await bridge.start(wait=False)
        if not await await_ready(bridge.url, lambda: bridge.running):
            raise CannotRun(bridge.log.strip().rpartition("im-bridge: ")[2] or "The bridge did not start.")
        yield origin, drills


def _world(log: EventLog) -> World:
    def note(session: Session, event: Json) -> None:
        log.introduce(session.id, session.metadata["platform"])
        log.add(session.id, event)

    world = World()
    world.forward.script = agent.act
    world.forward.watchers.append(note)
    world.slack.limits.on = world.telegram.limits.on = True
    # The stand-ins' usual tokens are public, and any site can make a browser call a port on loopback.
    secret = secrets.token_hex(16)
    world.forward.token += secret
    world.slack.bot_token += secret
    world.slack.app_token += secret
    world.telegram.bot_token += secret
    return world


def _cancel_on_signals() -> None:
    """Only the first signal counts, so that a second Ctrl-C cannot cut the tidying short."""
    task = asyncio.current_task()
    assert task

    def cancel() -> None:
        if not task.cancelling():
            task.cancel()

    hangup = () if signal.getsignal(signal.SIGHUP) == signal.SIG_IGN else (signal.SIGHUP,)
    for number in (signal.SIGINT, signal.SIGTERM, *hangup):
        asyncio.get_running_loop().add_signal_handler(number, cancel)
