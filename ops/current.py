"""Making sure that the database is not read as running when nothing is."""

from devplane.actors.database import reading
from devplane.actors.trees import has_vanished
from devplane.broker import locks
from devplane.schemas.layout import Layout


def settle_interrupted(home: Layout) -> None:
    """If work lost its daemon or its worktree, have the daemon record what became of it."""
    with reading(home.database) as reader:
        open_work = reader.work("active OR phase NOT IN ('done', 'cancelled')")
    stranded = any(work.stage != "idle" for work in open_work) and not locks.is_held(
        home.supervisor_lock
    )
    if stranded or any(map(has_vanished, open_work)):
        from devplane.ops import client
        from devplane.schemas.messages import SweepWork

        client.ask(home, SweepWork())
