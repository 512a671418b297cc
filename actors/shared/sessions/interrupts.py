"""Copilot and Gemini fire no hook when a person presses Esc, but note it in their own log.

Only the end of that log is read, and nothing of it is kept.
"""

import contextlib
import json
import os
from collections.abc import Iterator
from datetime import datetime

from devplane.schemas.sessions import Session

TAIL_BYTES = 32_000
SIGNS = (b'"abort"', b'"permission.completed"', b'"Request cancelled."')


def _signs(path: str, since: float) -> Iterator[tuple[str, float]]:
    with contextlib.suppress(OSError, ValueError):
        status = os.stat(path)
        if status.st_mtime < since - 1 or not os.path.isfile(path):
            return
        with open(path, "rb") as file:
            file.seek(max(status.st_size - TAIL_BYTES, 0))
            lines = file.read(TAIL_BYTES).split(b"\n")
        for line in (line for line in lines if any(sign in line for sign in SIGNS)):
            with contextlib.suppress(ValueError, KeyError, TypeError, RecursionError):
                entry = json.loads(line)
                at = datetime.fromisoformat(entry["timestamp"]).timestamp()
                is_cancelled = (entry["type"], entry.get("content")) == (
                    "info",
                    "Request cancelled.",
                )
                if at > since:
                    yield "abort" if is_cancelled else entry["type"], at


def notice(session: Session) -> bool:
    """Returns whether that changed the session."""
    before = session.shown_state
    if session.vendor_log and session.state == "working":
        for kind, at in _signs(session.vendor_log, session.changed_at):
            if kind in ("abort", "permission.completed"):
                session.waits = []
            if kind == "abort":
                session.state, session.call, session.changed_at = "idle", None, at
    return session.shown_state != before
