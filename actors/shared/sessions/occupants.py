"""Who is still at work in a folder that is about to be removed."""

import contextlib
import os
from collections.abc import Iterator
from typing import Any

import psutil

from devplane.actors.shared.records.database import reading
from devplane.actors.shared.sessions import sessions
from devplane.hookclient.engine.paths import inside
from devplane.schemas.errors import UserError
from devplane.schemas.layout import Layout

# These only wait for a person, and hold nothing.
IDLE = frozenset("sh bash zsh fish dash ksh tcsh nu tmux screen sudo login less".split())


def require_unoccupied(folder: str, caller: int, home: Layout) -> None:
    for who in (*_sessions(folder, home), *_programs(folder, caller)):
        raise UserError(f"{who} is still running in {folder}. End it first, or add --force.")


def running_in(folder: str) -> Iterator[dict[str, Any]]:
    for pid in psutil.pids():
        with contextlib.suppress(psutil.Error):
            if inside((process := psutil.Process(pid)).cwd(), folder):
                yield process.as_dict(["pid", "name", "status", "create_time"])


def _sessions(folder: str, home: Layout) -> Iterator[str]:
    with reading(home.database) as reader:
        for each in sessions.current(reader, home, []):
            is_live = each.state not in ("ended", "lost") and not each.work_id
            places = filter(None, [each.cwd, each.call.cwd if each.call else ""])
            if is_live and any(inside(os.path.realpath(place), folder) for place in places):
                yield f"the {each.vendor} session {each.id[:8]}"


def _programs(folder: str, caller: int) -> Iterator[str]:
    """Other than the command that asks, what started it, and the rest of its pipeline."""
    own, since = set[int](), float("inf")
    with contextlib.suppress(psutil.Error):
        if caller:
            asker = psutil.Process(caller)
            own, since = {each.pid for each in asker.parents()}, asker.create_time()
    for each in running_in(folder):
        name = each["name"].partition(":")[0]
        if each["pid"] not in own and each["create_time"] < since and name not in IDLE:
            yield f"{name} (process {each['pid']})"
