"""Repositories inside a sandboxed agent's worktree, whose settings git would run on the host."""

import contextlib
import json
import os
from pathlib import Path

from devplane.actors.shared.system.stamps import read_cache, stamp
from devplane.hookclient.system import read_file
from devplane.schemas.layout import Layout
from devplane.schemas.work.record import Work


def _found(work: Work) -> dict[str, int]:
    return {
        f"{folder}/{name}": stamp(f"{folder}/{name}")
        for folder, inner, names in os.walk(work.checkout.worktree)
        for name in inner + names
        if name.lower() == ".git" and folder != work.checkout.worktree
    }


def note(work: Work, home: Layout) -> None:
    """Those that setup made, before any agent has run."""
    home.write(home.work(work.id) / "nested.json", json.dumps(_found(work)).encode())


def known(work: Work, home: Layout) -> dict[str, int]:
    return read_cache(home.work(work.id) / "nested.json")


def out_of_reach(folder: Path, work: Work) -> str:
    """A submodule's git folder, if that is where no sandboxed agent can write."""
    with contextlib.suppress(OSError, ValueError):
        pointer = os.fsdecode(read_file(f"{folder}/.git") or b"").removeprefix("gitdir: ")
        found = Path(os.path.realpath(folder / pointer.rstrip("\r\n")))
        if found.is_relative_to(Path(os.path.realpath(work.checkout.git_dir), "modules")):
            return str(found)
    return ""


def planted(work: Work, home: Layout) -> list[str]:
    before = known(work, home)
    return [path for path, now in _found(work).items() if before.get(path) != now]
