"""Handing new work to the daemon."""

import os
import secrets
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from devplane.ops.control import client
from devplane.schemas.layout import Layout
from devplane.schemas.messages import Assignment, StartGroup, StartWork
from devplane.schemas.work.record import Work

GROUP_SECONDS = 300


def as_text(argument: str) -> str:
    return os.fsencode(argument).decode("utf-8", "replace")


def new_id() -> str:
    return f"w-{secrets.token_hex(4)}"


def submit(layout: Layout, directory: Path, title: str, **options: Any) -> Work:
    request = StartWork(
        new_id(), str(directory), as_text(title), client.shell_environment(), **options
    )
    return client.ask(layout, request)


def group(
    layout: Layout,
    assignments: list[Assignment],
    agents: Sequence[str],
    options: dict[str, Any],
    **of_run: Any,
) -> None:
    common = StartWork(new_id(), str(Path.cwd()), "", client.shell_environment(), **options)
    client.ask(layout, StartGroup(common, [*agents] or [""], assignments, **of_run), GROUP_SECONDS)
