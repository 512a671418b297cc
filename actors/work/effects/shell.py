"""Running a piece of work's commands through the gate actor: checkout, setup, gates, teardown."""

import asyncio
import contextlib
import secrets
from collections import defaultdict
from functools import partial
from pathlib import Path

from msgspec.structs import replace

from devplane.actors.shared.checks import outcomes
from devplane.actors.shared.checks.runner import SETUP_SECONDS
from devplane.actors.shared.git.run import scrubbed
from devplane.actors.shared.worktrees import workspace
from devplane.actors.work.admission.ports import PORT_BLOCK
from devplane.actors.work.effects.gateslots import GateSlots
from devplane.actors.work.effects.results import Results
from devplane.actors.work.effects.starting import landed_part
from devplane.broker.endpoint import Endpoint
from devplane.schemas.errors import UserError
from devplane.schemas.layout import Layout
from devplane.schemas.messages import AddNotes, CheckCommit, JoinGate, Listening, RunGate, StopGate
from devplane.schemas.records import Note
from devplane.schemas.work.checks import GateReport
from devplane.schemas.work.record import Work
from devplane.schemas.work.terms import Gate

WAITING = "for other gates to end; its time limit has not begun"


def variables_for(work: Work, given: dict[str, str]) -> dict[str, str]:
    return scrubbed(given) | {
        "DEVPLANE_WORK_ID": work.id,
        "DEVPLANE_PORT_BASE": str(work.checkout.port_base),
        "DEVPLANE_PORT_COUNT": str(PORT_BLOCK),
    }


class Shell:
    def __init__(self, bus: Endpoint, home: Layout) -> None:
        self.home = home
        self._bus, self.results, self._slots = bus, Results(), GateSlots(home)
        # Git does not expect two worktrees of one repository to be added or removed at once.
        self.repositories: defaultdict[str, asyncio.Lock] = defaultdict(asyncio.Lock)

    async def join(self, work: Work, key: str = "") -> GateReport | None:
        """Wait for the run that this stage began. None if the gate actor has no such run."""
        async with self._slots.taken(None):
            return await self._bus.request(JoinGate(work.id, key or str(work.serial)), within=None)

    async def tell(self, work: Work, label: str, text: str) -> None:
        """Progress, which is not worth waiting long for."""
        with contextlib.suppress(UserError):
            notes = [Note(label, text, "quiet")]
            await self._bus.request(AddNotes(secrets.token_hex(8), work.id, notes), 2)

    async def stop(self, work: Work) -> None:
        await self._bus.request(StopGate(work.id), within=None)

    def _request(
        self, work: Work, gate: Gate, environment: dict[str, str], sandbox: bool
    ) -> RunGate:
        place = work.repository, work.checkout.git_dir, work.terms.withhold
        command = work.id, work.checkout.worktree, gate.run, gate.timeout, environment, sandbox
        return RunGate(*command, *place, key=str(work.serial))

    async def _until_reported(self, work: Work, request: RunGate | CheckCommit) -> GateReport:
        """Begins again for as long as the gate actor is lost."""
        key = (request.gate if isinstance(request, CheckCommit) else request).key
        while True:
            await self._bus.request(request, within=None)
            if report := await self._bus.request(JoinGate(work.id, key), within=None):
                return report

    async def run(
        self, work: Work, gate: Gate, environment: dict[str, str], sandbox: bool, folder: str = ""
    ) -> GateReport:
        """In `folder`, or else the worktree."""
        request = self._request(work, gate, environment, sandbox)
        return await self._until_reported(
            work, replace(request, directory=folder or request.directory)
        )

    async def check(
        self,
        work: Work,
        gate: Gate,
        commit: str,
        environment: dict[str, str],
        runs_hook: bool,
        key: str = "",
        listening: Listening | None = None,
    ) -> GateReport:
        """On a fresh checkout of the commit."""
        terms, place = work.terms, work.checkout
        run = self._request(work, gate, environment, terms.sandbox_gates)
        landed = await asyncio.to_thread(landed_part, work, environment) if terms.sandbox else ""
        request = CheckCommit(
            replace(run, key=key or run.key, listening=listening),
            commit,
            place.branch,
            place.base_commit,
            terms.setup,
            terms.include,
            runs_hook,
            is_confined=terms.sandbox,
            hosts=terms.hosts,
            landed=landed,
        )
        async with self._slots.taken(partial(self.tell, work, "waiting", WAITING)):
            report = await self._until_reported(work, request)
            is_stopped_early = report.blocked_by and report.outcome == "failed"
            if terms.unattended and is_stopped_early and not report.altered:
                # Setup and hooks fail by chance too, and nobody is there to try them again.
                again = replace(request.gate, key=f"{request.gate.key} again")
                report = await self._until_reported(work, replace(request, gate=again))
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
        around = workspace.surroundings(work, environment)
        mapped = await asyncio.to_thread(around.variables)
        gate = Gate(around.commands([work.terms.setup]), SETUP_SECONDS)
        return await self.run(work, gate, mapped, sandbox=False)

    async def tear_down(self, work: Work, command: str, environment: dict[str, str]) -> None:
        gate = Gate([command], SETUP_SECONDS)
        if not work.terms.sandbox:
            environment = await asyncio.to_thread(
                workspace.surroundings(work, environment).variables
            )
        report = await self.run(work, gate, environment, work.terms.sandbox)
        if report.outcome != "passed" and not work.checkout.forced:
            said = "\n".join(outcomes.excerpt(report))
            raise UserError(
                "teardown failed, so nothing was removed; --force goes on regardless. "
                f"{outcomes.summary(report)}\n{said}"
            )
