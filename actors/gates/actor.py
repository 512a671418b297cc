"""The gate actor: at most one run for each piece of work, whose report it keeps until asked."""

import asyncio
import contextlib
from dataclasses import dataclass

from devplane.actors.shared.checks.runner import run_commands
from devplane.actors.shared.checks.sandboxed import run_sandboxed
from devplane.actors.shared.system.children import Nursery
from devplane.broker.actor import Actor
from devplane.schemas.errors import UserError
from devplane.schemas.messages import JoinGate, RunGate, StopGate
from devplane.schemas.work.checks import GateReport


@dataclass(frozen=True)
class Run:
    key: str
    task: asyncio.Task[GateReport]


class Gates(Actor):
    async def start(self) -> None:
        self._runs: dict[str, Run] = {}
        # A piece of work runs several commands, and between them the nursery is worth keeping.
        self._holds: dict[str, contextlib.AsyncExitStack] = {}
        self.bus.serve(RunGate, self._begin)
        self.bus.serve(JoinGate, self._join)
        self.bus.serve(StopGate, self._release)

    async def _begin(self, request: RunGate) -> None:
        if request.work_id not in self._holds:
            hold = self._holds[request.work_id] = contextlib.AsyncExitStack()
            await hold.enter_async_context(Nursery.shared())
        await self._stop(request.work_id)
        running = run_sandboxed(request, self.layout) if request.sandbox else run_commands(request)
        self._runs[request.work_id] = Run(request.key, self.bus.spawn(running))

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
