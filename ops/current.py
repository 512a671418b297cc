"""Making sure that the database is not read as running when nothing is."""

from devplane.actors.database import reading
from devplane.broker import locks
from devplane.schemas.layout import Layout


def settle_interrupted(home: Layout) -> None:
    """If the daemon died with work in hand, start it, so that it records what became of that."""
    if locks.is_held(home.supervisor_lock):
        return
    with reading(home.database) as reader:
        active = reader.work("active")
    if active:
        from devplane.ops import control

        control.start(home)
