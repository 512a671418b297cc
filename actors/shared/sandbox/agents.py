"""The walls around a driven agent: its worktree, a scratch home, its own login, and the network."""

import contextlib
import os
import shutil
import sys
from pathlib import Path

from devplane.actors.shared.git import nested
from devplane.actors.shared.projects.repository import load_machine_file
from devplane.actors.shared.sandbox import logins
from devplane.actors.shared.sandbox.history import private_git
from devplane.actors.shared.sandbox.inventory import inert_git
from devplane.actors.shared.sandbox.probe import proven_backend
from devplane.actors.shared.sandbox.walls import (
    STATE,
    SYSTEM,
    WORK_VARIABLES,
    Mount,
    Walls,
    hops,
    outside_mounts,
    private_folders,
    search_path,
)
from devplane.hookclient.engine.paths import inside
from devplane.schemas import stores
from devplane.schemas.layout import Layout
from devplane.schemas.work.record import Work

ALWAYS = (
    "LANG LC_ALL TZ TERM HTTP_PROXY HTTPS_PROXY NO_PROXY ALL_PROXY http_proxy https_proxy "
    "no_proxy all_proxy"
).split()
FORGETFUL = "forgetful"  # beside a scratch home that is emptied whenever its agent ends
NPX_CACHE = ".npm"


def confine(
    work: Work,
    argv: list[str],
    given: dict[str, str],
    added: dict[str, str],
    helper: str,
    home: Layout,
) -> tuple[list[str], dict[str, str]]:
    """`given` is the user's environment, `added` what the driver sets, and `helper` its hook."""
    settings, folder, agent = load_machine_file(home).sandbox, home.work(work.id), work.step.agent
    backend = proven_backend(settings, given, home, for_agent=True)
    hidden, own_home = private_folders(home, work.repository), folder / "home"
    home.make_folder(own_home)
    if not work.terms.keep_transcript:
        home.write(folder / FORGETFUL, b"")
    names = [*ALWAYS, *WORK_VARIABLES, *settings.agent_env, *logins.lend(agent, given, own_home)]
    program = shutil.which(argv[0], path=given.get("PATH")) or argv[0]
    programs = [program, *argv[1:], shutil.which("node", path=given.get("PATH")) or ""]
    programs += [sys.executable, helper] if helper else []
    needed = [
        Mount(path, path)
        for path in dict.fromkeys(path for each in programs for path in _needs(each, hidden))
    ]
    outside = outside_mounts(settings, hidden) + needed
    mounts = [*outside, Mount(str(folder), str(folder)), Mount(str(own_home), str(own_home), True)]
    mounts += [Mount(work.checkout.worktree, work.checkout.worktree, True)]
    mounts += _git(
        work.checkout.worktree, work.checkout.git_dir, folder / "git", home, backend.remaps
    )
    for number, path in enumerate(nested.known(work, home)):
        if os.path.isfile(path) and os.path.realpath(path) == path:  # a submodule
            mounts += _git(os.path.dirname(path), "", folder / f"git{number}", home, backend.remaps)
        elif os.path.isdir(path) and os.path.realpath(path) == path:
            mounts.append(Mount(path, path))
    variables = {name: given[name] for name in names if name in given} | added | settings.env
    variables |= {
        "HOME": str(own_home),
        "SHELL": shutil.which("bash", path=os.defpath) or "/bin/sh",
    }
    variables |= {
        "PATH": search_path(
            given.get("PATH", ""),
            [*outside, Mount(work.checkout.worktree, work.checkout.worktree, True)],
        )
    }
    variables |= {} if backend.remaps else {"TMPDIR": str(own_home), "GIT_DIR": str(folder / "git")}
    return backend.command(
        Walls(work.checkout.worktree, mounts, variables, hidden, network=True),
        [program, *argv[1:]],
        folder,
    )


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


def _needs(argument: str, hidden: list[str]) -> list[str]:
    """What must be readable for a program or a script that an agent's command names."""
    found, named = [], Path(argument)
    with contextlib.suppress(OSError, ValueError):
        for path in hops(named) if named.is_absolute() and named.is_file() else ():
            packages = [each for each in path.parents if each.name == "node_modules"]
            beside = (
                [path.parents[1] / name for name in ("bin", "lib", "lib64", "pyvenv.cfg")]
                if path.parent.name == "bin"
                else []
            )
            found += packages[-1:] or [each for each in beside if each.exists()] or [path]
    return [
        str(each)
        for each in found
        if not any(inside(str(each), top) for top in SYSTEM)
        and not any(inside(private, os.path.realpath(each)) for private in hidden)
        and not inside(os.path.realpath(each), hidden[STATE])
    ]


def take_back_login(work: Work, home: Layout) -> None:
    """Under `keep = false`, the agent's own record of the conversation goes too."""
    _clear(home.work(work.id))


def clear_after_crash(home: Layout) -> None:
    """For a driver that is starting, and so has no agent. Each died with the one before."""
    for own_home in home.root.glob("work/*/home"):
        if own_home.resolve() == home.root.resolve() / own_home.relative_to(home.root):
            _clear(own_home.parent)


def _clear(folder: Path) -> None:
    names = list(logins.FILES)
    with contextlib.suppress(OSError):
        (folder / "home").chmod(0o700)  # the agent may have locked it
        if (folder / FORGETFUL).exists():
            names = [name for name in os.listdir(folder / "home") if name != NPX_CACHE]
    for name in names:
        with contextlib.suppress(OSError, RecursionError):
            stores.remove_beneath(str(folder), f"home/{name}")
