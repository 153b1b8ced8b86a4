"""One run, from the first message to the verdict."""

import asyncio
import random
import tempfile
import time
from pathlib import Path

from playground.world import World
from tests.chaos.agent import Agent
from tests.chaos.excuses import excuses
from tests.chaos.fleet import Fleet
from tests.chaos.havoc import Havoc
from tests.chaos.promises import Judgement
from tests.chaos.report import evidence, figures
from tests.chaos.visit import Visit
from tests.harness.redis_server import RedisServer

_SETTLE_SECONDS = 90


class Run:
    def __init__(self, seed, turns, kills, *, conversations=40, quiet_seconds=20, exit_seconds=5):
        """`conversations` go on at once. The verdict waits until the chats have been still for `quiet_seconds`."""
        self.seed, self.exit_seconds, self._turns, self._kills = seed, exit_seconds, turns, kills
        self._conversations, self._quiet_seconds = conversations, quiet_seconds
        self.world, self.visits, self.judgements = World(), {}, {}
        self.fleet = Fleet(self.world)
        self.began_at = self._changed_at = time.monotonic()
        self.figures, self.failures = "", []

    async def play(self):
        world = self.world
        world.forward.script = Agent(self.seed, self.visits)
        # A second decision is then recorded, where the service would refuse it unseen.
        world.forward.quirks.stale_answer_status = 200
        for platform in world.platforms.values():
            platform.watchers.append(self._changed)
        with (
            tempfile.TemporaryDirectory(prefix="im-bridge-") as directory,
            RedisServer(Path(directory), "--appendonly", "yes", "--appendfsync", "always") as redis,
        ):
            async with world, self.fleet.running(redis.url):
                self.havoc = Havoc(self.seed, world, self.fleet, redis)
                await self._storm()
                await self._settle()
                self._conclude()

    async def _storm(self):
        self.havoc.spoil_calls()
        async with asyncio.TaskGroup() as tasks:
            wreaking = tasks.create_task(self.havoc.wreak(self._kills))

            def going_on():
                # A bridge that has stopped answering must not keep the run going for ever.
                stuck = time.monotonic() - self._changed_at > _SETTLE_SECONDS
                return not wreaking.done() or (len(self.world.forward.turns) < self._turns and not stuck)

            for _ in range(self._conversations):
                tasks.create_task(self._keep_visiting(going_on))
            while going_on():  # noqa: ASYNC110
                await asyncio.sleep(0.1)
            self.havoc.calm()

    async def _keep_visiting(self, going_on):
        slack, telegram = self.world.slack, self.world.telegram
        places = [slack.private, slack.shared] * 3 + [telegram.private] * 3
        places += [telegram.shared, telegram.shared, telegram.topic]
        while going_on():
            name = f"v{len(self.visits)}"
            place = random.Random(f"{self.seed}/{name}/place").choice(places)(f"person{len(self.visits)}")
            visit = self.visits[name] = Visit(name, place, self.seed)
            await visit.play(going_on)

    async def _settle(self):
        """Repairs take time, and a late one could also spoil what was right."""
        deadline = time.monotonic() + _SETTLE_SECONDS
        while time.monotonic() < deadline:
            await asyncio.sleep(1)
            if time.monotonic() - self._changed_at >= self._quiet_seconds and self._judge():
                return
        self._judge()

    def _judge(self):
        excused = excuses(self.world.telegram, self.havoc.strikes, self.fleet.caller)
        self.judgements = {visit: Judgement(visit, excused) for visit in self.visits.values()}
        return not any(judgement.broken for judgement in self.judgements.values())

    def _conclude(self):
        for replica in self.fleet.replicas:
            self.havoc.check_alive(replica)
        forward = self.world.forward
        self.failures = [*self.havoc.problems, *evidence(self)]
        self.failures += [f"The agent could not read a turn: {error!r}" for error in forward.script_errors]
        if len(forward.turns) < self._turns:
            self.failures.append(f"Only {len(forward.turns)} turns began.")
        self.figures = figures(self)

    def _changed(self, _place):
        self._changed_at = time.monotonic()
