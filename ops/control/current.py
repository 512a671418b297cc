"""Bringing the records up to date before a command reads them."""

import time

from devplane.actors.shared import landable
from devplane.actors.shared.git import moved
from devplane.actors.shared.git.vanished import has_vanished
from devplane.actors.shared.records.database import reading
from devplane.actors.shared.records.pending import is_waiting
from devplane.actors.shared.sessions import roster
from devplane.actors.shared.system.stamps import read_cache
from devplane.broker import locks
from devplane.ops import output
from devplane.schemas.errors import UserError
from devplane.schemas.layout import Layout
from devplane.schemas.work.record import Work

BLIND_ROSTER_SECONDS = 3
JOURNAL_SECONDS, FILING_SECONDS = 0.15, 3


def settle_interrupted(home: Layout) -> None:
    """If work lost its daemon or its worktree, or its base has moved, have that recorded."""
    with reading(home.database) as reader:
        unfinished = reader.work("active OR NOT removed")
    _sweep(home, unfinished)


def current_work(home: Layout) -> list[Work]:
    """Open and recent work, settled. A list does not read what ended long ago."""
    with reading(home.database) as reader:
        works = reader.current_work()
    if not _sweep(home, [each for each in works if each.active or not each.removed]):
        return works
    with reading(home.database) as reader:
        return reader.current_work()


def _sweep(home: Layout, open_work: list[Work]) -> bool:
    """Returns whether that was needed."""
    is_going_on = any(work.stage != "idle" or landable.is_queued(work) for work in open_work)
    stranded = is_going_on and not locks.is_held(home.supervisor_lock)
    compared, refs = read_cache(home.compared), dict[str, str]()
    has_moved = any(moved.mark(work, refs) not in ("", compared.get(work.id)) for work in open_work)
    if stranded or has_moved or any(map(has_vanished, open_work)):
        from devplane.ops.control import client
        from devplane.schemas.messages import SweepWork

        client.ask(home, SweepWork())
        return True
    return False


def file_pending(home: Layout, patience: float = 60) -> None:
    """File what the hooks have recorded, which starts the daemon if there is any."""

    def in_journal() -> bytes:
        return home.journal.read_bytes()[-200:] if home.journal.exists() else b""

    # The broker files its journal within moments, and waiting is quicker than asking.
    latest, deadline = in_journal(), time.monotonic() + JOURNAL_SECONDS
    while latest and latest in home.journal.read_bytes() and time.monotonic() < deadline:
        time.sleep(0.005)
    if not is_waiting(home.root) and time.monotonic() < deadline:
        return
    from devplane.ops.control import client
    from devplane.schemas.messages import FilePending

    try:
        client.ask(home, FilePending(), patience)
    except UserError as error:
        with reading(home.database):  # if it is damaged, that is said once, as the error
            pass
        output.warn(f"some decisions are not filed yet, because {error}")


def catch_up(home: Layout) -> list[Work] | None:
    """For the lists of what is happening now, which must also answer when an actor is down.

    Returns the open work, if it had to read that.
    """
    open_work = None
    actors = (
        read_cache(home.status).get("actors", []) if locks.is_held(home.supervisor_lock) else []
    )
    if all(
        each["state"] in ("running", "starting")
        for each in actors
        if each["name"] in ("broker", "store", "work")
    ):
        file_pending(home, FILING_SECONDS if actors else 60)
        open_work = [each for each in current_work(home) if each.is_open]
    roster.refresh(home, BLIND_ROSTER_SECONDS)
    return open_work
