"""Running one landing queue: look, store what was learned, do the next step, and again."""

import asyncio
import contextlib
import logging
import os
import time
from collections.abc import Iterable

from devplane.actors.shared import landable
from devplane.actors.shared.git.run import MORE_TRIES, KilledError
from devplane.actors.shared.records.recording import record
from devplane.actors.work.admission import landdesk, shells
from devplane.actors.work.effects.queuesteps import Steps
from devplane.actors.work.effects.shell import Shell
from devplane.actors.work.landing import advance as on
from devplane.actors.work.landing import lines, plan
from devplane.actors.work.landing.steps import Build, Check, Reject
from devplane.actors.work.machine import events
from devplane.actors.work.piece import Advance, Piece
from devplane.broker.endpoint import Endpoint
from devplane.hookclient.secrets import redact
from devplane.schemas.errors import UserError
from devplane.schemas.layout import Layout
from devplane.schemas.messages import SaveQueue, StopGate
from devplane.schemas.queue import Move, Queue
from devplane.schemas.text import well_formed
from devplane.schemas.work.landing import Landed, Wait

LOOK_SECONDS, LONGEST_RETRY_SECONDS = 2, 30

log = logging.getLogger(__name__)


class Conductor:
    def __init__(
        self,
        queue: Queue,
        pieces: dict[str, Piece],
        advance: Advance,
        bus: Endpoint,
        home: Layout,
        shell: Shell,
    ) -> None:
        self.queue, self._pieces, self._advance = queue, pieces, advance
        self._bus, self._layout, self._shell = bus, home, shell
        self.boarding = asyncio.Lock()  # held while several join, so that they make one batch
        self._woken, self._environment = asyncio.Event(), dict[str, str]()
        self._paths: dict[str, list[str]] = {}
        self._patience = 0.0  # before the next try, while it is in trouble
        self._attempted = self._failed = ""  # kinds of step
        self._retried, self._retry_after, self._retry_at = set[str](), 0.0, 0.0

    def notice(self, piece: Piece) -> None:
        """The queue runs in the environment of whoever joined it last."""
        is_new = all(each.id != piece.work.id for each in self.queue.entries)
        is_news = is_new or not self._environment  # as after a restart
        if is_news and landable.is_queued(piece.work) and piece.memory.environment:
            self._patience *= bool(self._environment)  # it may have waited for just this
            self._environment = piece.memory.environment
        self._woken.set()

    async def renew(self, pieces: list[Piece], environment: dict[str, str]) -> None:
        """A person asks, perhaps again, and may have mended the machine meanwhile."""
        self._environment, self._patience = environment, 0
        self._retried, self._retry_after = set(), 0
        await self._learn(on.Retried())
        queue, asked = self.queue, {each.work.id for each in pieces}
        judges = {key.partition(" ")[0] for key in queue.verdicts}
        paused = {each.id for each in queue.lines if each.state == "paused"}
        if any(plan.red_base(queue, each) for each in judges) and (
            asked <= paused or not queue.lines
        ):
            await self._learn(on.Doubted())
        self._woken.set()

    async def run(self) -> None:
        while True:
            self._woken.clear()
            try:
                is_idle = not await self._round_despite_kills()
            except Exception as error:
                if not isinstance(error, UserError):
                    log.exception("the queue of %s failed", self.queue.branch)
                await self._learn(on.Troubled())
                await self._stall(redact(well_formed(error) or repr(error)))
            else:
                await self._rest(LOOK_SECONDS if self.queue.entries else None, is_idle)

    async def _round_despite_kills(self) -> bool:
        """One kill is no trouble to tell a person of."""
        for _ in range(MORE_TRIES):
            with contextlib.suppress(KilledError, InterruptedError):
                return await self._round()
        return await self._round()

    def _members(self) -> list[Piece]:
        place = self.queue.repository, self.queue.branch
        here = (p for p in self._pieces.values() if landdesk.place_of(p.work) == place)
        asked = [(ask.at, p) for p in here if (ask := p.work.landing.urgent or p.work.landing.ask)]
        return [piece for _, piece in sorted(asked, key=lambda each: each[0])]

    def _steps(self, pieces: Iterable[Piece]) -> Steps:
        works = {piece.work.id: piece.work for piece in pieces}
        borrowed = (shells.of_the_daemon(each) for each in reversed(works.values()))
        environment = self._environment or next(borrowed, dict(os.environ))
        return Steps(self.queue, works, environment, self._layout, self._shell)

    async def _rest(self, seconds: float | None, is_idle: bool = True) -> None:
        with contextlib.suppress(TimeoutError):
            if is_idle:
                await asyncio.wait_for(self._woken.wait(), seconds)

    async def _stall(self, why: str) -> None:
        for piece in self._members():
            await self._tell(piece, events.Held(Wait(why)))
        self._failed = self._attempted
        self._patience = min(self._patience * 2 or LOOK_SECONDS, LONGEST_RETRY_SECONDS)
        self._woken.clear()
        is_waited_for = self.queue.moving or any(
            landable.is_queued(p.work) for p in self._members()
        )
        await self._rest(self._patience, bool(is_waited_for))

    async def _learn(self, event: on.Event) -> None:
        before, self.queue = self.queue, on.advance(self.queue, event)
        if self.queue is not before:
            await self._bus.request(SaveQueue(self.queue), within=None)

    async def _tell(self, piece: Piece, event: events.Event) -> None:
        async with piece.changing:
            await self._advance(piece, event)

    async def _look(self) -> Steps:
        async with self.boarding:
            steps = self._steps(self._members())
        if any(map(landable.is_queued, steps.works.values())):
            self._require_variables(steps)
            await self._learn(await asyncio.to_thread(steps.look, self._paths))
        elif self.queue.entries:
            await self._learn(on.Emptied())
            await self._bus.request(StopGate(self.queue.id), within=None)
            self._paths, self._patience, self._retried, self._retry_after = {}, 0, set(), 0
        steps.queue = self.queue
        return steps

    def _require_variables(self, steps: Steps) -> None:
        """After a restart, the daemon's own serve only if none is missing."""
        for work in () if self._environment else steps.works.values():
            if names := shells.lacking(work, steps.environment):
                raise UserError(
                    f"a restart lost your shell's variables, and the check may need {names}. "
                    "Run `devplane work resume --all` in a shell that has them"
                )

    async def _round(self) -> bool:
        """Returns whether there was anything to do."""
        if self.queue.moving:
            await self._move(self._steps(self._members()), self.queue.moving)
        self._attempted = "Look"
        steps = await self._look()
        step = plan.next_step(self.queue)
        self._patience *= bool(step) and self._failed != "Look"
        self._attempted = type(step).__name__
        await self._tell_waits()
        match step:
            case Build():
                await self._learn(await asyncio.to_thread(steps.build, step))
            case Check():
                await self._check(steps, step)
            case Move():
                await self._move(steps, step)
                return True
            case Reject():
                await self._reject(steps, step)
            case None if self.queue.unrunnable and time.monotonic() >= self._retry_at:
                self._retried = {*self.queue.unrunnable}
                await self._learn(on.Retried())
                return True
        self._patience *= self._failed != self._attempted
        return step is not None

    async def _tell_waits(self) -> None:
        for line in self.queue.lines:
            is_held, piece = line.state in ("waiting", "paused"), self._pieces.get(line.id)
            # While a trouble is tried again it stands, or a person would be told of it anew.
            if piece and (is_held or not (self._patience or line.id in self._retried)):
                wait = Wait(line.reason, line.state == "paused") if is_held else None
                await self._tell(piece, events.Held(wait))

    async def _check(self, steps: Steps, step: Check) -> None:
        running = asyncio.ensure_future(steps.check(step))
        running.add_done_callback(lambda _: self._woken.set())
        try:
            while not running.done():
                await self._rest(LOOK_SECONDS)
                self._woken.clear()
                if not running.done():
                    await self._look()
                    await self._tell_waits()
                    if not running.done() and not plan.is_still_wanted(self.queue, step):
                        return await self._bus.request(StopGate(self.queue.id), within=None)
        finally:
            running.cancel()
        result, earlier = running.result(), plan.known(self.queue, step.like.judge, step.tree)
        if isinstance(result, on.Unrunnable):
            self._retry_after = min(self._retry_after * 2 or LOOK_SECONDS, LONGEST_RETRY_SECONDS)
            self._retry_at = time.monotonic() + self._retry_after
            return await self._learn(result)
        self._retried -= {car.entry.id for car in step.cars}
        if result.is_green and earlier and not earlier.is_green and earlier.tries:
            tests = earlier.tests or ["check"]
            for entry in [car.entry for car in step.cars] or [step.like]:
                if piece := self._pieces.get(entry.id):
                    await self._tell(piece, events.Flaked(tests))
        await self._learn(result)

    async def _reject(self, steps: Steps, step: Reject) -> None:
        event: events.Event
        if step.cause == "red_base":
            event = events.Held(Wait(lines.red_base(self.queue, step.verdict), True))
        else:
            event = events.Rejected(await asyncio.to_thread(steps.repair_for, step))
        if piece := self._pieces.get(step.entry.id):
            piece.memory.environment = piece.memory.environment or steps.environment
            await self._tell(piece, event)

    async def _move(self, steps: Steps, step: Move) -> None:
        """No command reaches the pieces until they know whether they have landed."""
        cars = [(c, self._pieces[c.entry.id]) for c in step.cars if c.entry.id in self._pieces]
        is_recovering = self.queue.moving is not None
        async with contextlib.AsyncExitStack() as held:
            for _, piece in cars:
                await held.enter_async_context(piece.changing)
            if not is_recovering:
                if len(cars) < len(step.cars) or not all(
                    landdesk.is_as_looked_at(piece.work, car.entry) for car, piece in cars
                ):
                    return
                await self._learn(step)
            has_moved, why = await asyncio.to_thread(steps.move, step, is_recovering)
            for car, piece in cars if has_moved else ():
                piece.memory.environment = piece.memory.environment or steps.environment
                await self._arrive(piece, car.entry.commit, car.merge.commit, step)
            await self._learn(on.Settled())
        if has_moved:
            self._patience = 0
        elif why:
            await self._stall(redact(well_formed(why)))

    async def _arrive(self, piece: Piece, own: str, commit: str, step: Move) -> None:
        work = piece.work
        if ask := work.landing.urgent or work.landing.ask:  # or it was told before a restart
            tree, commands = step.cars[-1].merge.tree, step.cars[-1].entry.commands
            commands = commands if step.old != step.new else []
            landed = Landed(own, commit, ask, time.time(), commands, tree, step.is_green)
            await record(self._bus, self._layout, landdesk.log_row(work, landed))
            await self._advance(piece, events.Arrived(landed))
