"""Virtual environments that a sandboxed gate cannot use, since their Python is outside it.

The shell would pass over one and take the system's `python3`, whose result says nothing about the
code. So a stand-in takes its place, which fails and leaves a mark.
"""

import os
import shlex
import shutil
from dataclasses import dataclass
from pathlib import Path

from devplane.actors.shared.sandbox.walls import SYSTEM, Mount, hops
from devplane.hookclient.engine.paths import inside


@dataclass(frozen=True)
class Unusable:
    venv: Path
    needs: list[str]  # the folders to mount
    places: list[str]  # where its Python is looked for and is not


def unusable(venvs: list[Path], mounts: list[Mount]) -> list[Unusable]:
    visible = [*SYSTEM, "/etc/alternatives", *(each.target for each in mounts)]

    def is_hidden(path: Path) -> bool:
        return not any(inside(str(path), top) for top in visible)

    found = []
    for venv in dict.fromkeys(venvs):
        pythons = [each for each in sorted(venv.glob("bin/python*")) if shutil.which(each)]
        places = [next(filter(is_hidden, hops(each)), None) for each in pythons]
        if any(places):
            homes = [venv, *(_installation(hop) for hop in hops(pythons[0]))]
            needs = [str(each) for each in dict.fromkeys(homes) if is_hidden(each)]
            found.append(Unusable(venv, needs, [str(each) for each in places if each]))
    return found


def on_path(search_path: str) -> list[Path]:
    folders = [Path(os.path.normpath(each)) for each in search_path.split(":") if each[:1] == "/"]
    return [each.parent for each in folders if os.path.isfile(each.parent / "pyvenv.cfg")]


def _installation(program: Path) -> Path:
    return program.parents[1] if program.parent.name == "bin" else program.parent


def stand_ins(found: Unusable, script: Path, mark: str) -> list[Mount]:
    """`mark` is the file that it makes, as it is named inside."""
    said = shlex.quote(f"{found.venv}: its Python is outside the sandbox")
    script.write_bytes(os.fsencode(f"#!/bin/sh\n: > {mark}\necho {said} >&2\nexit 127\n"))
    script.chmod(0o755)
    return [Mount(str(script), place) for place in dict.fromkeys(found.places)]
