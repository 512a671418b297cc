"""The gate actor: at most one run for each piece of work, whose report it keeps until asked."""

import asyncio
import contextlib
import secrets
from dataclasses import dataclass
from functools import partial

from devplane.actors.shared.checks.ofcommit import check_commit
from devplane.actors.shared.checks.pool import Pool
from devplane.actors.shared.checks.runner import run_commands
from devplane.actors.shared.checks.sandboxed import run_sandboxed
from devplane.actors.shared.system.children import Nursery
from devplane.broker.actor import Actor
from devplane.hookclient.secrets import redact
from devplane.schemas.errors import UserError
from devplane.schemas.messages import (
    AddNotes,
    CheckCommit,
    JoinGate,
    ReportRefusal,
    RunGate,
    StopGate,
)
from devplane.schemas.records import Note
from devplane.schemas.work.checks import GateReport
from devplane.schemas.work.talk import Refusal

TRIM_SECONDS, IDLE_TRIM_SECONDS = 60, 3_600


@dataclass(frozen=True)
class Run:
    key: str
    task: asyncio.Task[GateReport]


class Gates(Actor):
    async def start(self) -> None:
        self._runs: dict[str, Run] = {}
        # A piece of work runs several commands, and between them the nursery is worth keeping.
        self._holds: dict[str, contextlib.AsyncExitStack] = {}
        self._pool, self._was_used = Pool(self.layout), asyncio.Event()
        self.bus.keep_running(self._keep_trimming, TRIM_SECONDS)
        self.bus.serve(RunGate, self._begin)
        self.bus.serve(CheckCommit, self._begin_check)
        self.bus.serve(JoinGate, self._join)
        self.bus.serve(StopGate, self._release)

    async def _begin(self, request: RunGate) -> None:
        await self._make_way(request.work_id)
        running = run_sandboxed(request, self.layout) if request.sandbox else run_commands(request)
        self._runs[request.work_id] = Run(request.key, self.bus.spawn(running))

    async def _begin_check(self, request: CheckCommit) -> None:
        await self._make_way(request.gate.work_id)
        self._runs[request.gate.work_id] = Run(
            request.gate.key, self.bus.spawn(self._check(request))
        )

    async def _make_way(self, work_id: str) -> None:
        if work_id not in self._holds:
            hold = self._holds[work_id] = contextlib.AsyncExitStack()
            await hold.enter_async_context(Nursery.shared())
        await self._stop(work_id)

    async def _check(self, request: CheckCommit) -> GateReport:
        gate = request.gate

        async def tell(label: str, text: str) -> None:
            notes = [Note(label, redact(text), "quiet")]
            with contextlib.suppress(UserError):
                await self.bus.request(AddNotes(secrets.token_hex(8), gate.work_id, notes), 2)

        async def report(refusal: Refusal) -> None:
            with contextlib.suppress(UserError):
                await self.bus.request(ReportRefusal(gate.work_id, refusal))

        with self._pool.lease((gate.repository, request.is_confined), gate.work_id) as folder:
            try:
                return await check_commit(
                    request, folder, self.layout, partial(tell, "setup"), report
                )
            except OSError as error:
                raise UserError(f"a fresh checkout could not be made: {error}") from None
            finally:
                self._was_used.set()

    async def _keep_trimming(self) -> None:
        while True:
            self._was_used.clear()
            await self._pool.trim()
            with contextlib.suppress(TimeoutError):
                await asyncio.wait_for(self._was_used.wait(), IDLE_TRIM_SECONDS)
            await asyncio.sleep(TRIM_SECONDS)

    async def _join(self, request: JoinGate) -> GateReport | None:
        run = self._runs.get(request.work_id)
        if run is None or run.key != request.key:
            return None
        await asyncio.wait([run.task])
        if run.task.cancelled():
            raise UserError("the gate was stopped")
        return run.task.result()

    async def _release(self, request: StopGate) -> None:
        await self._stop(request.work_id)
        if hold := self._holds.pop(request.work_id, None):
            await hold.aclose()

    async def _stop(self, work_id: str) -> None:
        while run := self._runs.get(work_id):
            if not run.task.cancelling():  # a second time would cut its clean-up short
                run.task.cancel()
            await asyncio.wait([run.task])
            if self._runs.get(work_id) is run:
                del self._runs[work_id]
