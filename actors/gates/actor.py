"""The gate actor: at most one run for each piece of work."""

import asyncio

from devplane.actors.gates.runner import run_commands
from devplane.actors.gates.sandboxed import run_sandboxed
from devplane.broker.actor import Actor
from devplane.schemas.errors import UserError
from devplane.schemas.messages import RunGate, StopGate
from devplane.schemas.work import GateReport


class Gates(Actor):
    async def start(self) -> None:
        self._runs: dict[str, asyncio.Task[GateReport]] = {}
        self.bus.serve(RunGate, self._run)
        self.bus.serve(StopGate, lambda request: self._stop(request.work_id))

    async def _run(self, request: RunGate) -> GateReport:
        await self._stop(request.work_id)
        running = run_sandboxed(request, self.layout) if request.sandbox else run_commands(request)
        task = self._runs[request.work_id] = self.bus.spawn(running)
        await asyncio.wait([task])
        if self._runs.get(request.work_id) is task:
            del self._runs[request.work_id]
        if task.cancelled():
            raise UserError("the gate was stopped")
        return task.result()

    async def _stop(self, work_id: str) -> None:
        if task := self._runs.get(work_id):
            task.cancel()
            await asyncio.wait([task])
