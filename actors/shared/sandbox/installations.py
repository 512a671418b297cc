"""What must be readable for a program to run, and no more of what lies beside it."""

import contextlib
import os
from pathlib import Path

from devplane.actors.shared.sandbox.walls import Mount, hops
from devplane.hookclient.engine.paths import inside
from devplane.hookclient.system import user_home

PYTHON = "lib/python3*/os.py"
# What marks a folder as one toolchain's own.
MARKS = (PYTHON, "pyvenv.cfg", "include/node", "lib/rustlib", "pkg/tool", "lib/libjli.*")
# Not `etc`, nor its loose files: npmrc, pip.conf and .condarc hold logins.
CODE = "bin sbin lib lib64 libexec include pyvenv.cfg share Python Resources".split()
OF_GO = "pkg src api VERSION go.env".split()
OF_JAVA = "conf jmods release".split()
NOT_OF_CONDA = ("etc", "conda-meta", "pkgs", "envs", "condarc", "var")
SHARED = (".local", ".cargo")  # many programs install here, and keep their data here too


def needs(program: str) -> list[Mount]:
    """For a program, or any other file that a command names."""
    mounts = []
    with contextlib.suppress(OSError, ValueError):
        if os.path.isabs(program) and os.path.isfile(program):
            for hop in dict.fromkeys([*hops(Path(program)), Path(program).resolve()]):
                mounts += _around(hop)
    return mounts


def _around(path: Path) -> list[Mount]:
    if packages := [each for each in path.parents if each.name == "node_modules"]:
        return parts(packages[-1].parent, ["node_modules"])
    if path.parent.name in ("bin", "condabin") and (whole := installation(path.parents[1])):
        return whole
    if path.is_symlink():  # a script finds its own files from where it really is
        return [Mount(os.path.realpath(path), str(path), is_link=True)]
    return [Mount(os.path.realpath(path), str(path))]


def installation(prefix: Path) -> list[Mount]:
    """The code of the toolchain that is installed there, if one is."""
    if prefix.name in SHARED or prefix in (Path(user_home()), Path("/")):
        return []
    if (prefix / "conda-meta").is_dir():
        names = [n for n in os.listdir(prefix) if n[0] != "." and n not in NOT_OF_CONDA]
        return parts(prefix, [name for name in names if (prefix / name).is_dir()])
    if not any(any(prefix.glob(mark)) for mark in MARKS):
        return []
    more = OF_GO * (prefix / "pkg/tool").is_dir() + OF_JAVA * (prefix / "release").is_file()
    return parts(prefix, CODE + more)


def parts(folder: Path, names: list[str]) -> list[Mount]:
    """Under its own path and its real one. A link that leads out of it brings nothing."""
    top = os.path.realpath(folder)
    found = {name: os.path.realpath(folder / name) for name in names}
    return [
        Mount(real, f"{place}/{name}")
        for name, real in found.items()
        if os.path.exists(real) and inside(real, top) and real != top
        for place in dict.fromkeys([top, str(folder)])
    ]
