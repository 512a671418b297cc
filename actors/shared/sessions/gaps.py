"""Telemetry that is sent while nothing listens is lost, so a session's usage may have gaps."""

import contextlib
import os
import time
from typing import NamedTuple

from devplane.schemas.layout import Layout
from devplane.schemas.sessions import Session

BEAT_SECONDS = 5
EXPORT_SECONDS = 10  # an exporter holds a record for a while before it sends it


class Listening(NamedTuple):
    """The last unbroken stretch in which the receiver listened."""

    since: float = 0
    until: float = 0

    @property
    def has_stopped(self) -> bool:
        return time.time() - self.until > 3 * BEAT_SECONDS


def last(home: Layout) -> Listening:
    with contextlib.suppress(OSError, ValueError):
        return Listening(float(home.listening.read_bytes()), home.listening.stat().st_mtime)
    return Listening()


def begin(home: Layout, since: float) -> None:
    """The end of the stretch before stays until `beat`, so that a crash forgets no gap."""
    until = last(home).until
    home.write(home.listening, repr(since).encode(), durable=False)
    os.utime(home.listening, (until, until))


def beat(home: Layout) -> None:
    with contextlib.suppress(OSError):
        os.utime(home.listening)


def was_spending(session: Session, at: float) -> bool:
    """Then, or at any time since."""
    is_in_turn = session.state == "working" and not session.waits
    return is_in_turn or session.busy_at > max(at - EXPORT_SECONDS, 0)
