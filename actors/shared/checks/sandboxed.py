"""Running a gate on a disposable copy, in a sandbox that has just proved itself."""

import asyncio
import contextlib
import json
import os
import re
import shutil
from functools import partial
from pathlib import Path

from msgspec.structs import replace

from devplane.actors.shared.checks.hearing.ears import Ears
from devplane.actors.shared.checks.runner import run_commands
from devplane.actors.shared.checks.walled import Walled
from devplane.actors.shared.projects.repository import load_machine_file
from devplane.actors.shared.sandbox import (
    caches,
    copy,
    evidence,
    inventory,
    screening,
    toolchains,
    venvs,
)
from devplane.actors.shared.sandbox.backends import Backend
from devplane.actors.shared.sandbox.dependencies import dependency_mounts, editable
from devplane.actors.shared.sandbox.history import private_git
from devplane.actors.shared.sandbox.probe import proven_backend
from devplane.actors.shared.sandbox.scratch import scratch_folder
from devplane.actors.shared.sandbox.walls import (
    HOME,
    STATE,
    SYSTEM,
    WORK_VARIABLES,
    InvalidError,
    Mount,
    UnavailableError,
    Walls,
    merged,
    outside_mounts,
    private_folders,
    search_path,
)
from devplane.hookclient.engine.paths import inside
from devplane.hookclient.secrets import redact
from devplane.schemas.errors import UserError
from devplane.schemas.layout import Layout
from devplane.schemas.messages import RunGate
from devplane.schemas.work.checks import CommandResult, GateReport

NOT_FOUND = re.compile(
    r"""(?:^|[ :'\u2018])([\w./+-]{1,300})['\u2019]?: (?:(?:command )?not found|No such file)""",
    re.MULTILINE,
)


async def run_sandboxed(gate: RunGate, home: Layout, fresh: Walled | None = None) -> GateReport:
    """`fresh` is given if the gate's directory is a fresh checkout, and not a working tree."""
    run = _Run(gate, home, fresh)
    of_worktree = await asyncio.to_thread(fresh.fingerprint) if fresh else ""
    try:
        report = await run.report()
    except (UserError, OSError) as error:
        is_invalid = isinstance(error, InvalidError) or (
            isinstance(error, OSError) and bool(run.backend)
        )
        report = GateReport(
            "invalid" if is_invalid else "unavailable", run.results, redact(str(error))
        )
    report = replace(report, backend=run.backend, withheld=run.withheld[:200])
    if not (gate.listening and gate.listening.is_trial):
        origin, kept = fresh.origin if fresh else gate, replace(report, tests=None)
        await asyncio.to_thread(evidence.keep, origin, kept, of_worktree or run.fingerprint, home)
    return report


class _Run:
    def __init__(self, gate: RunGate, home: Layout, fresh: Walled | None) -> None:
        self.gate, self.home, self.fresh = gate, home, fresh
        self.backend = self.fingerprint = ""
        self.withheld: list[str] = []
        self.results: list[CommandResult] = []
        self.unusable: dict[Path, venvs.Unusable] = {}  # by the mark that its stand-in leaves

    def _take(self) -> inventory.Inventory:
        return inventory.take(self.gate.directory, self.gate.git_dir, self.gate.withhold)

    async def report(self) -> GateReport:
        gate, settings = self.gate, load_machine_file(self.home).sandbox
        given = (self.fresh.origin if self.fresh else gate).environment  # no PATH into the commit
        backend = await asyncio.to_thread(proven_backend, settings, given, self.home)
        self.backend, before = backend.name, await asyncio.to_thread(self._take)
        self.fingerprint = before.fingerprint
        stack = contextlib.ExitStack()
        scratch = stack.enter_context(scratch_folder())
        try:
            walls = await asyncio.to_thread(self._build, backend, before, scratch)
            if ears := await asyncio.to_thread(self._listen, backend, walls, scratch):
                stack.callback(ears.close)
            try:
                report = await run_commands(
                    gate, lambda argv: backend.command(walls, argv, scratch), ears
                )
            finally:
                await asyncio.to_thread(backend.clean_up, scratch)
            self.results = report.results
            tried = await asyncio.to_thread(self._tried)
            if self.fresh:
                await asyncio.to_thread(self.fresh.take_alterations, before, scratch / "tree")
        finally:
            await asyncio.to_thread(stack.close)  # removing a large copy would stall the heartbeat
        if (await asyncio.to_thread(self._take)).fingerprint != before.fingerprint:
            raise InvalidError(
                f"{gate.directory} changed while the checks ran, so they say nothing about it. "
                "Run them again."
            )
        if report.outcome == "failed":
            if tried:
                raise self._unseen(str(tried[0].venv), tried[0].needs[-1], tried[0].needs)
            self._require_tools(report, walls)
        return report

    def _build(self, backend: Backend, found: inventory.Inventory, scratch: Path) -> Walls:
        gate, tree, own_home = self.gate, scratch / "tree", scratch / "home"
        hidden = private_folders(self.home, gate.directory, gate.repository or gate.directory)
        if inside(hidden[HOME], gate.directory) or inside(hidden[STATE], gate.directory):
            raise InvalidError(
                f"{gate.directory} holds your home folder or Devplane's state, so it is not "
                "copied. Run this in a project's own folder."
            )
        tools = self._toolchains(backend, found)
        outside = merged(tools.mounts, outside_mounts(backend.settings, hidden), hidden)
        place = f"/sandbox/{Path(gate.directory).name}" if backend.remaps else str(tree)
        home_at = "/sandbox/.home" if backend.remaps else str(own_home)
        self.withheld = copy.make(found, tree)
        own_home.mkdir()
        mounts = [*outside, Mount(str(tree), place, True), Mount(str(own_home), home_at, True)]
        history = self.fresh.history if self.fresh else partial(private_git, found.git)
        mounts += history(tree / ".git", "/sandbox/.history" * backend.remaps)
        needed = dependency_mounts(found, tree, place, scratch)
        secrets = [
            path
            for each in found.dependencies
            for path in screening.credentials_in(Path(found.root, each))
        ]
        self.withheld = sorted(
            self.withheld + [f"{p.relative_to(found.root)}{'/' * p.is_dir()}" for p in secrets]
        )
        if self.fresh:
            needed += self.fresh.tools(outside, place, scratch, backend.remaps)
            secrets += self.fresh.credentials()
        for number, python in enumerate([] if self.fresh else tools.pythons()):
            if (python / "pyvenv.cfg").is_file():
                secrets += screening.credentials_in(python)
            if backend.remaps:
                (own := scratch / f"python-{number}").mkdir()
                needed += editable(found.root, python, str(python), place, own)
        given, seen = gate.environment.get("PATH", ""), outside + needed
        if self.fresh:
            given = self.fresh.search_path(given, place, seen)
        if backend.remaps:
            needed += screening.covers(secrets, seen, scratch)
            needed += self._stand_ins(found, given, seen, scratch, home_at)
            # A virtual environment that is not mounted keeps its place, for its stand-in.
            seen += [Mount("/dev/null", str(each.venv)) for each in self.unusable.values()]
        path = search_path(given, [*seen, Mount(str(tree), place, True)])
        variables = {"PATH": path, "HOME": home_at, "LANG": "C.UTF-8", "TERM": "dumb"}
        variables["TMPDIR"] = "/tmp" if backend.remaps else home_at
        names = (*WORK_VARIABLES, "POETRY_VIRTUALENVS_IN_PROJECT")
        variables |= {name: gate.environment[name] for name in names if name in gate.environment}
        active = gate.environment.get("VIRTUAL_ENV", "")
        active = self.fresh.search_path(active, place, seen) if self.fresh else active
        if active and f"{active}/bin" in path.split(":"):  # Poetry goes by this, and not by PATH
            variables["VIRTUAL_ENV"] = active
        within = f"{place}/{gate.subfolder}".rstrip("/")
        variables |= tools.variables | toolchains.settled(found.root) | backend.settings.env
        walls = Walls(within, mounts + needed, variables, hidden, withheld=list(map(str, secrets)))
        if not backend.has_own_tools:
            setups = self.fresh.home_to_lend() if self.fresh else None
            caches.lend(walls, found.root, own_home, gate.environment, setups)
        return walls

    def _toolchains(self, backend: Backend, found: inventory.Inventory) -> toolchains.Toolchains:
        if backend.has_own_tools:
            return toolchains.Toolchains()
        if self.fresh:
            return self.fresh.toolchains(self.home)
        own = [Path(found.root, each) for each in found.dependencies]
        trees = [found.root, self.gate.repository or found.root]
        return toolchains.find(self.gate.environment, self.home, trees, own)

    def _listen(self, backend: Backend, walls: Walls, scratch: Path) -> Ears | None:
        if not (wish := self.gate.listening):
            return None
        folder = scratch / "ears"
        at = "/sandbox/.ears" if backend.remaps else str(folder)
        ears = Ears(wish, folder, at, scratch / "tree", walls.directory)
        walls.mounts.append(Mount(str(folder), at, True))
        walls.environment = ears.variables(walls.environment, self.gate.commands)
        return ears

    def _stand_ins(
        self,
        found: inventory.Inventory,
        search: str,
        seen: list[Mount],
        scratch: Path,
        home_at: str,
    ) -> list[Mount]:
        own = [Path(found.root, each) for each in found.dependencies]
        active, mounts = venvs.on_path(search), []
        for number, each in enumerate(venvs.unusable(active + own, seen)):
            name = f".stand-in-{number}"
            self.unusable[scratch / "home" / name] = each
            mounts += venvs.stand_ins(each, scratch / name, f"{home_at}/{name}")
        return mounts

    def _tried(self) -> list[venvs.Unusable]:
        return [each for mark, each in self.unusable.items() if os.path.lexists(mark)]

    def _unseen(self, who: str, what: str, folders: list[str]) -> UnavailableError:
        hidden = f"the sandbox cannot see {what}" + (f", which {who} needs" if who != what else "")
        return UnavailableError(
            f"{hidden}. If you trust it, add mounts = "
            f"{json.dumps(folders, ensure_ascii=False)} under [sandbox] in "
            f"{self.home.machine_policy}."
        )

    def _require_tools(self, report: GateReport, walls: Walls) -> None:
        """A tool that is on this machine but not in the sandbox is no fault of the code's."""
        visible = [*SYSTEM, *(each.source for each in walls.mounts), self.gate.directory]
        last = report.results[-1]
        for name in NOT_FOUND.findall(last.output) if last.exit_code in (126, 127) else ():
            beside = shutil.which(os.path.join(self.gate.directory, name)) if "/" in name else None
            program = beside or shutil.which(name, path=self.gate.environment.get("PATH"))
            for each in self.unusable.values():
                if program and inside(program, str(each.venv)):
                    raise self._unseen(name, each.needs[-1], each.needs)
            if program and Path(program).with_name("activate").exists():  # in a virtual environment
                program = str(Path(program).with_name("python"))
            real = Path(os.path.realpath(program or "/usr"))
            if not any(inside(str(real), top) for top in visible):
                folder = real.parents[1] if real.parent.name in ("bin", "shims") else real.parent
                raise self._unseen(name, str(real), [str(folder)])
