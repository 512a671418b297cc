"""What needs a person, derived from the records so that an item clears by itself."""

from collections.abc import Callable

from devplane.actors.shared.health import last_examination
from devplane.actors.shared.inbox import snoozes
from devplane.actors.shared.inbox.daemon import machine_items
from devplane.actors.shared.inbox.sessions import session_items
from devplane.actors.shared.inbox.suggestions import suggestion_items
from devplane.actors.shared.inbox.work import rests_on_a_pass, work_items
from devplane.actors.shared.records.database import OPEN_WORK, Reader
from devplane.actors.shared.sessions import sessions
from devplane.schemas.layout import Layout
from devplane.schemas.records import InboxItem
from devplane.schemas.work.record import Work

LEVELS = ("critical", "high", "normal")


def inbox(
    reader: Reader,
    home: Layout,
    *,
    examine: bool = False,
    snoozed: bool = False,
    is_stale: Callable[[Work, Layout], bool] | None = None,
    open_work: list[Work] | None = None,
) -> list[InboxItem]:
    """Most urgent first. With `examine`, a hook or rule file that has changed is tried first.

    `is_stale` is put to each piece of verified work. It changes an item's words, never its id.
    """
    open_work = reader.work(OPEN_WORK) if open_work is None else open_work
    listed = sessions.current(reader, home, open_work)
    if examine and home.root.is_dir():
        last_examination.refresh(home, listed)
    examined = last_examination.kept(home)
    items = [InboxItem(**each) for each in examined["items"]] + machine_items(home)
    unfinished = [work for work in open_work if work.phase not in ("done", "cancelled")]
    stale = {w.id for w in unfinished if is_stale and rests_on_a_pass(w) and is_stale(w, home)}
    items += work_items(unfinished, stale, examined.get("publishing"))
    items += suggestion_items(open_work)
    driven = {work.id for work in open_work if work.active}
    for session in listed:
        limits = examined["limits"].get(session.project) or examined["limits"].get("", {})
        items += session_items(session, limits, session.work_id in driven, home)
    items = [each for each in snoozes.marked(items, home) if snoozed or not each.snoozed_until]
    return sorted(items, key=lambda item: (LEVELS.index(item.level), item.at))
