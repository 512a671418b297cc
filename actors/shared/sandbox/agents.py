"""The walls around a driven agent: its worktree, a scratch home, its own login, and the proxy."""

import asyncio
import os
import shutil
import sys
from dataclasses import dataclass, field
from pathlib import Path

from devplane.actors.shared.git import nested
from devplane.actors.shared.projects.repository import load_machine_file
from devplane.actors.shared.sandbox import (
    caches,
    fetching,
    hardlinks,
    homes,
    installations,
    logins,
    providers,
    rotation,
    screening,
    toolchains,
)
from devplane.actors.shared.sandbox.backends import Backend
from devplane.actors.shared.sandbox.history import private_git
from devplane.actors.shared.sandbox.inventory import inert_git
from devplane.actors.shared.sandbox.network import registries
from devplane.actors.shared.sandbox.network.allowed import OnRefusal
from devplane.actors.shared.sandbox.network.wayout import WayOut
from devplane.actors.shared.sandbox.probe import proven_backend
from devplane.actors.shared.sandbox.walls import (
    WORK_VARIABLES,
    Mount,
    Walls,
    outside_mounts,
    private_folders,
    search_path,
)
from devplane.schemas.config import Sandbox
from devplane.schemas.layout import Layout
from devplane.schemas.messages import Layer
from devplane.schemas.work.record import Work

ALWAYS = "LANG LC_ALL TZ TERM VIRTUAL_ENV POETRY_VIRTUALENVS_IN_PROJECT".split()
# A look for a newer release of the tool itself would be listed as a refusal, though none is wanted.
NO_NEWS = {
    "PIP_DISABLE_PIP_VERSION_CHECK": "1",
    **{f"{tool}_config_update_notifier": "false" for tool in ("npm", "pnpm")},
}
ROTATION_SECONDS = 3


@dataclass
class Command:
    argv: list[str]
    given: dict[str, str] = field(repr=False)  # the person's environment
    mapped: dict[str, str] = field(repr=False)  # the same, leading into the worktree
    added: dict[str, str] = field(repr=False)  # what the driver sets
    helper: str = ""  # its hook
    layer: Layer | None = None


def usual_variables(mapped: dict[str, str], settings: Sandbox) -> dict[str, str]:
    """Of whatever runs behind the proxy."""
    names = [*ALWAYS, *WORK_VARIABLES, *settings.agent_env]
    own = {name: mapped[name] for name in names if name in mapped}
    return {"UV_LINK_MODE": "copy"} | NO_NEWS | registries.variables(mapped) | own


class Confinement:
    """One run of one agent."""

    def __init__(self, work: Work, home: Layout, on_refusal: OnRefusal) -> None:
        self._work, self._home, self._on_refusal = work, home, on_refusal
        self._folder, self._own_home = home.work(work.id), home.work(work.id) / "home"
        self._way: WayOut | None = None
        self._syncing: asyncio.Task[None] | None = None

    async def begin(self, command: Command) -> tuple[list[str], dict[str, str]]:
        """What to start, and the environment to start it with."""
        agent = self._work.step.agent
        command.argv = await fetching.fetched(agent, command.argv, command.given)
        building = asyncio.ensure_future(asyncio.to_thread(self._build, command))
        try:
            built = await asyncio.shield(building)
        finally:  # a thread cannot be stopped, and must not lend a login after `end`
            await asyncio.wait([building])
        assert self._way
        self._way.open()
        self._syncing = asyncio.create_task(self._keep_syncing())
        return built

    async def _keep_syncing(self) -> None:
        while True:
            await asyncio.sleep(ROTATION_SECONDS)
            await asyncio.to_thread(rotation.keep_in_step, self._folder, self._home)

    async def end(self) -> None:
        """Once the agent has gone. Under `keep = false`, its own record of the talk goes too."""
        if self._syncing:
            self._syncing.cancel()
        if self._way:
            await self._way.close()
        await asyncio.to_thread(homes.clear, self._folder, self._home)

    def _build(self, command: Command) -> tuple[list[str], dict[str, str]]:
        work, home, given = self._work, self._home, command.given
        settings = load_machine_file(home).sandbox
        backend = proven_backend(settings, given, home, for_agent=True)
        home.make_folder(self._own_home)
        if not work.terms.keep_transcript:
            home.write(self._folder / homes.FORGETFUL, b"")
        way = WayOut(home, work.terms.hosts, given, backend.has_own_loopback, self._on_refusal)
        self._way, walls = way, self._walls(command, backend)
        walls.environment |= self._lend(command, way)
        prefix = way.fit(walls, self._folder)
        walls.environment |= settings.env
        return backend.command(walls, [*prefix, *command.argv], self._folder)

    def _lend(self, command: Command, way: WayOut) -> dict[str, str]:
        agent = self._work.step.agent
        loan = logins.gather(agent, command.given)
        loan.variables |= command.added
        providers.connect(agent, loan, command.given, way)
        loan.write(self._own_home)
        rotation.begin(loan, self._folder, self._home)
        return loan.variables

    def _walls(self, command: Command, backend: Backend) -> Walls:
        work, home, given, own_home = self._work, self._home, command.given, self._own_home
        root, hidden = work.checkout.worktree, private_folders(home, work.repository)
        program = shutil.which(command.argv[0], path=given.get("PATH")) or command.argv[0]
        command.argv = [program, *command.argv[1:]]
        named = command.argv + [sys.executable, command.helper] * bool(command.helper)
        layer = command.layer or Layer("", "", "", [])
        tools = toolchains.find(
            given, home, [work.repository], toolchains.venvs_in(work.repository, root)
        )
        tools = tools.with_python(layer.python, layer.sites * (not layer.venv))
        writable = [Mount(each, each, True) for each in (layer.folder, root) if each]
        for each in writable:
            hardlinks.sever(each.source)
        variables = tools.variables | usual_variables(command.mapped, backend.settings)
        if not backend.settings.hosts:  # else any edit of pyproject.toml would break `uv run`
            variables["UV_NO_SYNC"] = "1"
        walls = Walls(root, outside_mounts(backend.settings, hidden), variables, hidden)
        needed = [mount for each in named for mount in installations.needs(each)]
        walls.show(tools.mounts + [each for each in needed if not self._is_devplanes(each)])
        walls.mounts += self._beneath_the_layer(layer.venv, walls, backend) + writable
        variables["PATH"] = search_path(
            ":".join(e.get("PATH", "") for e in (command.mapped, given)), walls.mounts
        )
        variables |= {"HOME": str(own_home), "SHELL": shutil.which("bash", path=os.defpath) or "sh"}
        walls.mounts += [Mount(str(self._folder), str(self._folder))]
        walls.mounts += [Mount(str(own_home), str(own_home), True), *self._gits(backend.remaps)]
        caches.lend(walls, root, own_home, given)
        if toolchains.uses_pnpm(root):
            home.make_folder(store := self._folder / "pnpm-store")
            caches.stand_in_for_pnpm(walls, given, store, backend.remaps)
        if not backend.remaps:
            variables |= dict.fromkeys(("TMPDIR", "CLAUDE_CODE_TMPDIR"), str(own_home))
            variables["GIT_DIR"] = str(self._folder / "git")
        return walls

    def _is_devplanes(self, mount: Mount) -> bool:
        """Its state, or a place where an agent could have left a link."""
        places = self._home.root.resolve(), self._home.worktrees.resolve()
        paths = Path(mount.source), Path(mount.target)
        return any(path.is_relative_to(place) for path in paths for place in places)

    def _beneath_the_layer(self, venv: str, walls: Walls, backend: Backend) -> list[Mount]:
        if not venv:
            return []
        mounts, secrets = [Mount(venv, venv)], screening.credentials_in(Path(venv))
        walls.withheld += map(str, secrets)
        self._home.remove(covers := self._folder / "covers")
        self._home.make_folder(covers)
        return mounts + screening.covers(secrets, mounts, covers) * backend.remaps

    def _gits(self, remaps: bool) -> list[Mount]:
        place, folder, home = self._work.checkout, self._folder, self._home
        mounts = _git(place.worktree, place.git_dir, folder / "git", home, remaps)
        for number, path in enumerate(nested.known(self._work, home)):
            if os.path.isfile(path) and os.path.realpath(path) == path:  # a submodule
                mounts += _git(os.path.dirname(path), "", folder / f"git{number}", home, remaps)
            elif os.path.isdir(path) and os.path.realpath(path) == path:
                mounts.append(Mount(path, path))
        return mounts


def _git(root: str, git_dir: str, private: Path, home: Layout, remaps: bool) -> list[Mount]:
    """Git works inside, on a folder of its own that nothing outside ever reads."""
    pointer, marker = private.with_name(f"{private.name}-pointer"), f"{root}/.git"
    home.remove(private)
    home.make_folder(private)
    history = private_git(inert_git(root, git_dir), private)
    home.write(pointer, os.fsencode(f"gitdir: {private}\n"))
    return [
        *history,
        Mount(str(private), str(private), True),
        Mount(str(pointer) if remaps else marker, marker),
    ]
