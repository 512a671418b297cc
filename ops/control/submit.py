"""Handing new work to the daemon."""

import os
import secrets
from pathlib import Path
from typing import Any

from devplane.ops.control import client
from devplane.schemas.layout import Layout
from devplane.schemas.messages import StartWork
from devplane.schemas.work.record import Work


def as_text(argument: str) -> str:
    return os.fsencode(argument).decode("utf-8", "replace")


def submit(layout: Layout, directory: Path, title: str, **options: Any) -> Work:
    work_id = f"w-{secrets.token_hex(4)}"
    request = StartWork(
        work_id, str(directory), as_text(title), client.shell_environment(), **options
    )
    return client.ask(layout, request)
