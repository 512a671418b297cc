"""Running a piece of work's commands through the gate actor: checkout, setup, gates, teardown."""

import asyncio
from collections import defaultdict
from pathlib import Path

from msgspec.structs import replace

from devplane.actors.shared.checks import outcomes
from devplane.actors.shared.worktrees import workspace
from devplane.broker.endpoint import Endpoint
from devplane.schemas.errors import UserError
from devplane.schemas.messages import JoinGate, RunGate, StopGate
from devplane.schemas.work.checks import GateReport
from devplane.schemas.work.record import Work
from devplane.schemas.work.terms import Gate

SETUP_SECONDS = 1_800


class Shell:
    def __init__(self, bus: Endpoint) -> None:
        self._bus = bus
        # Git does not expect two worktrees of one repository to be added or removed at once.
        self.repositories: defaultdict[str, asyncio.Lock] = defaultdict(asyncio.Lock)

    async def join(self, work: Work) -> GateReport | None:
        """Wait for the run that this stage began. None if the gate actor has no such run."""
        return await self._bus.request(JoinGate(work.id, str(work.serial)), within=None)

    async def stop(self, work: Work) -> None:
        await self._bus.request(StopGate(work.id), within=None)

    async def attempt(
        self, work: Work, gate: Gate, environment: dict[str, str], sandbox: bool, folder: str = ""
    ) -> GateReport | None:
        """In `folder`, or else the worktree. None if the gate actor was lost meanwhile."""
        place = work.repository, work.checkout.git_dir, work.terms.withhold
        request = RunGate(
            work.id,
            folder or work.checkout.worktree,
            gate.run,
            gate.timeout,
            environment,
            sandbox,
            *place,
        )
        await self._bus.request(replace(request, key=str(work.serial)), within=None)
        return await self.join(work)

    async def run(
        self, work: Work, gate: Gate, environment: dict[str, str], sandbox: bool, folder: str = ""
    ) -> GateReport:
        """Begins again for as long as the gate actor is lost."""
        while True:
            if report := await self.attempt(work, gate, environment, sandbox, folder):
                return report

    async def check_out(self, work: Work, environment: dict[str, str]) -> None:
        Path(work.checkout.worktree).parent.mkdir(mode=0o700, exist_ok=True)
        gate = Gate([workspace.checkout_command(work)], SETUP_SECONDS)
        async with self.repositories[work.repository]:
            report = await self.run(work, gate, environment, sandbox=False, folder=work.repository)
        if report.outcome != "passed":
            raise UserError(f"git could not make the worktree: {report.results[0].output[-1000:]}")

    async def set_up(self, work: Work, environment: dict[str, str]) -> GateReport | None:
        if not work.terms.setup:
            return None
        gate = Gate([work.terms.setup], SETUP_SECONDS)
        return await self.run(work, gate, environment, sandbox=False)

    async def tear_down(self, work: Work, command: str, environment: dict[str, str]) -> None:
        gate = Gate([command], SETUP_SECONDS)
        report = await self.run(work, gate, environment, work.terms.sandbox)
        if report.outcome != "passed" and not work.checkout.forced:
            said = "\n".join(outcomes.excerpt(report))
            raise UserError(
                "teardown failed, so nothing was removed; --force goes on regardless. "
                f"{outcomes.summary(report)}\n{said}"
            )
