"""What a sandbox needs in order to work on a fresh checkout."""

import asyncio
import contextlib
import os
import shutil
from pathlib import Path

from msgspec.structs import replace

from devplane.actors.shared.checks.checkout import FreshCheckout
from devplane.actors.shared.checks.runner import run_commands
from devplane.actors.shared.checks.stock import Stock
from devplane.actors.shared.projects.repository import load_machine_file
from devplane.actors.shared.sandbox import (
    caches,
    dependencies,
    inventory,
    screening,
    toolchains,
)
from devplane.actors.shared.sandbox.backends import Backend
from devplane.actors.shared.sandbox.history import private_git
from devplane.actors.shared.sandbox.network.allowed import OnRefusal
from devplane.actors.shared.sandbox.probe import proven_backend
from devplane.actors.shared.sandbox.scratch import scratch_folder
from devplane.actors.shared.sandbox.toolchains import Toolchains
from devplane.actors.shared.sandbox.walls import (
    SYSTEM,
    Mount,
    UnavailableError,
    Walls,
    merged,
    outside_mounts,
    private_folders,
    search_path,
)
from devplane.actors.shared.system import folders
from devplane.hookclient.engine.paths import inside
from devplane.schemas.errors import UserError
from devplane.schemas.layout import Layout
from devplane.schemas.messages import RunGate
from devplane.schemas.work.checks import GateReport
from devplane.schemas.work.talk import Refusal


class Walled:
    def __init__(self, checkout: FreshCheckout, stock: Stock | None = None) -> None:
        self._stock = stock
        self.checkout, self.origin = checkout, checkout.request.gate
        self.shows_hooks = False
        self.alterations: tuple[list[str], str] = [], ""

    def history(self, folder: Path, objects_at: str = "") -> list[Mount]:
        own = inventory.inert_git(self.origin.directory, self.origin.git_dir)
        if mounts := private_git(own, folder, objects_at):
            (folder / "HEAD").write_text(f"{self.checkout.request.commit}\n")
            shutil.copyfile(self.checkout.index, folder / "index")
        return mounts

    def layer(self, outside: list[Mount]) -> list[Mount]:
        """The work's Python layer and the virtual environment beneath it, both read-only."""
        python, layer = self.checkout.surroundings.python, str(self.checkout.surroundings.layer)
        if python is None:
            return []
        visible = [*SYSTEM, *(each.target for each in outside)]
        if not python.venv and not any(inside(python.executable, top) for top in visible):
            return []  # the system's Python serves, as it would with no layer
        return [Mount(each, each) for each in (python.venv, layer) if each]

    def tools(self, outside: list[Mount], place: str, scratch: Path, remaps: bool) -> list[Mount]:
        """For a copy that is seen inside as `place`."""
        mounts = self.layer(outside)
        if mounts and remaps:
            layer, root = self.checkout.surroundings.layer, str(self.checkout.tree)
            (own := scratch / "layer").mkdir()
            mounts += dependencies.editable(root, layer, str(layer), place, own)
        if self.shows_hooks:
            # Husky's hook runs a script in the folder above its own.
            hooks = self.checkout.hooks
            shown = str(hooks.parent if hooks.name == "_" else hooks)
            mounts.append(Mount(shown, shown))
        return mounts

    def search_path(self, given: str, place: str, seen: list[Mount]) -> str:
        """Folders of the checkout become those of the copy, and what is not shown is left out."""
        tree, room, kept = str(self.checkout.tree), str(self.checkout.room), []
        for folder in given.split(":"):
            if not inside(folder, room) or any(inside(folder, each.target) for each in seen):
                kept.append(folder)
            elif inside(folder, tree):
                kept.append(place + folder.removeprefix(tree))
        return ":".join(kept)

    def credentials(self) -> list[Path]:
        python = self.checkout.surroundings.python
        return screening.credentials_in(Path(python.venv)) if python and python.venv else []

    def take_alterations(self, found: inventory.Inventory, copy: Path) -> None:
        """The copy kept each file's size, time and leave to run."""

        def mark(status: os.stat_result) -> object:
            return status.st_size, status.st_mtime_ns, status.st_mode & 0o170100

        touched = []
        for path in found.tracked & found.files.keys():
            was = found.files[path]
            try:
                is_same = os.path.islink(f"{found.root}/{path}") and (copy / path).is_symlink()
                is_same = is_same or mark(os.lstat(copy / path)) == mark(was)
            except OSError:
                is_same = False
            touched += [path] * (not is_same)
        record = self.checkout.record
        own = [path for path in touched if record and path in record.entries]  # not a submodule's
        self.alterations = self.checkout.alterations(copy, own)

    def fingerprint(self) -> str:
        """Evidence goes stale with the worktree, which is what a person would edit."""
        with contextlib.suppress(OSError, UserError):
            gate = self.origin
            return inventory.take(gate.directory, gate.git_dir, gate.withhold).fingerprint
        return ""

    @property
    def setups_home(self) -> Path:
        """It outlasts a sandboxed setup, since cargo and Go keep dependencies there."""
        return self.checkout.room / "home"

    def home_to_lend(self) -> Path | None:
        record = self.checkout.record
        return self.setups_home if record and record.was_confined else None

    def toolchains(self, home: Layout) -> Toolchains:
        origin, python = self.origin, self.checkout.surroundings.python
        venvs = toolchains.venvs_in(origin.repository, str(self.checkout.tree))
        found = toolchains.find(origin.environment, home, [origin.repository], venvs)
        return (
            found.with_python(python.executable, python.sites * (not python.venv))
            if python
            else found
        )

    async def set_up(self, run: RunGate, home: Layout, on_refusal: OnRefusal) -> GateReport:
        """In place, within walls like those of the agent that wrote it, and behind the proxy."""
        from devplane.actors.shared.sandbox.network.wayout import WayOut  # an idle daemon has none

        settings, given = load_machine_file(home).sandbox, self.origin.environment
        try:
            backend = await asyncio.to_thread(proven_backend, settings, given, home, for_agent=True)
            narrowing = self.checkout.request.hosts
            way = WayOut(home, narrowing, given, backend.has_own_loopback, on_refusal)
            async with contextlib.AsyncExitStack() as stack:
                scratch = stack.enter_context(scratch_folder())
                stack.push_async_callback(way.close)
                walls = await asyncio.to_thread(self._walls, run, home, backend, scratch)
                prefix = await asyncio.to_thread(way.fit, walls, scratch)
                walls.environment |= settings.env
                way.open()
                report = await run_commands(
                    run, lambda argv: backend.command(walls, [*prefix, *argv], scratch)
                )
        except UnavailableError as error:
            return GateReport("unavailable", [], str(error))
        await asyncio.to_thread(folders.remove_within, self.checkout.room, "home/stock")
        return replace(
            _with_refusals(report, list(way.proxy.refused.values())), backend=backend.name
        )

    def _walls(self, run: RunGate, home: Layout, backend: Backend, scratch: Path) -> Walls:
        from devplane.actors.shared.sandbox.agents import usual_variables

        tree, hidden, own_home = (
            run.directory,
            private_folders(home, run.repository),
            self.setups_home,
        )
        tools = self.toolchains(home)
        outside = merged(tools.mounts, outside_mounts(backend.settings, hidden), hidden)
        layer = self.layer(outside)
        mounts = [*outside, *layer[:-1], *(Mount(m.source, m.target, True) for m in layer[-1:])]
        mounts += [Mount(tree, tree, True), *self.history(git := scratch / "git")]
        is_own = backend.remaps and git.is_dir()
        mounts.append(Mount(str(git) if is_own else f"{tree}/.git", f"{tree}/.git", is_own))
        if backend.remaps:
            mounts += screening.covers(self.credentials(), layer, scratch)
        variables = tools.variables | usual_variables(run.environment, backend.settings)
        variables["PATH"] = search_path(run.environment.get("PATH", ""), mounts)
        variables |= {"HOME": str(own_home)} | ({} if backend.remaps else {"TMPDIR": str(own_home)})
        if toolchains.uses_pnpm(tree):
            variables |= caches.pnpm_store(f"{own_home}/pnpm-store")
        folders.remove(own_home)
        own_home.mkdir()
        if self._stock:
            variables |= self._stock.lend(own_home / "stock")
        walls = Walls(tree, [*mounts, Mount(str(own_home), str(own_home), True)], variables, hidden)
        walls.withheld = list(map(str, self.credentials())) * (not backend.remaps)
        caches.lend(walls, tree, own_home, self.origin.environment)
        return walls


def _with_refusals(report: GateReport, refused: list[Refusal]) -> GateReport:
    """Package managers seldom repeat why a proxy turned them away."""
    lines = [f"{each.subject} was refused: {each.reason}" for each in refused]
    if report.outcome == "passed" or not lines:
        return report
    *earlier, last = report.results
    last = replace(last, output="\n".join([last.output, *lines]), failures=lines + last.failures)
    return replace(report, results=[*earlier, last])
