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

BLIND_ROSTER_SECONDS = 3
JOURNAL_SECONDS, FILING_SECONDS = 0.15, 3


def settle_interrupted(home: Layout) -> None:
    """If work lost its daemon or its worktree, or its base has moved, have that recorded."""
    with reading(home.database) as reader:
        open_work = reader.work("active OR NOT removed")
    is_going_on = any(work.stage != "idle" or landable.is_queued(work) for work in open_work)
    stranded = is_going_on and not locks.is_held(home.supervisor_lock)
    compared = read_cache(home.compared)
    has_moved = any(moved.mark(work) not in ("", compared.get(work.id)) for work in open_work)
    if stranded or has_moved or any(map(has_vanished, open_work)):
        from devplane.ops.control import client
        from devplane.schemas.messages import SweepWork

        client.ask(home, SweepWork())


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


def catch_up(home: Layout) -> None:
    """For the lists of what is happening now, which must also answer when an actor is down."""
    actors = (
        read_cache(home.status).get("actors", []) if locks.is_held(home.supervisor_lock) else []
    )
    if all(
        each["state"] in ("running", "starting")
        for each in actors
        if each["name"] in ("broker", "store", "work")
    ):
        file_pending(home, FILING_SECONDS if actors else 60)
        settle_interrupted(home)
    roster.refresh(home, BLIND_ROSTER_SECONDS)
