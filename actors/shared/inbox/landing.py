"""Inbox items for landing: a queue that waits for a person, and work that collides."""

from collections import defaultdict
from collections.abc import Iterator

from msgspec.structs import replace

from devplane.actors.shared import landable, moves
from devplane.actors.shared.inbox.workitem import work_item
from devplane.actors.shared.system.text import some_of
from devplane.schemas.records import InboxItem
from devplane.schemas.work.record import Work

GOES_ON = {
    True: "Landing goes on once a commit or a piece of work makes it green. If the machine was at "
    "fault, `devplane work land --all` tries it again.",
    False: "Landing then goes on by itself.",
}


def waits(open_work: list[Work]) -> Iterator[InboxItem]:
    """One for each cause, however many pieces it holds up."""
    causes = defaultdict[tuple[str, str, bool], list[Work]](list)
    for work in reversed(open_work):
        if wait := work.landing.wait:
            causes[work.repository, wait.reason, wait.is_base_red].append(work)
    for (_, reason, is_base_red), held in causes.items():
        first, kind = held[0], "base_red" if is_base_red else "landing_waits"
        detail = f"{reason.rstrip('.')}. {GOES_ON[is_base_red]}"
        item = work_item(first, kind, detail, "devplane work queue", f"l-{first.id[2:]}")
        title = (
            f"{some_of([each.id for each in held], 3)} cannot land on {first.checkout.base_branch}"
        )
        yield replace(item, title=title, occurrence=reason)


def conflicts(open_work: list[Work]) -> Iterator[InboxItem]:
    """For each piece that conflicts with its base, or changes a file which an earlier one does."""
    first: dict[tuple[str, str], Work] = {}
    for work in (each for each in reversed(open_work) if not each.removed):
        shared: defaultdict[str, list[str]] = defaultdict(list)
        for path in work.checks.changed:
            if (
                other := first.setdefault((work.repository, path), work)
            ) is not work and not _are_akin(work, other):
                shared[other.id].append(path)
        parts = [f"{other} also changes {', '.join(paths[:5])}" for other, paths in shared.items()]
        move: moves.Next = "review"
        if paths := work.landing.conflicts:
            parts.insert(0, f"it conflicts with {work.checkout.base_branch} in {some_of(paths)}")
            move = "review" if moves.refusal(work, "update") else "update"
        # The queue has those repaired, and says so if it cannot.
        is_in_hand = work.landing.ask and (work.stage != "idle" or landable.is_queued(work))
        if parts and not is_in_hand:
            detail, command = "; ".join(parts), moves.command_for(work, move)
            item = work_item(work, "conflict", detail, command, f"c-{work.id[2:]}")
            yield replace(item, occurrence=detail)


def _are_akin(work: Work, earlier: Work) -> bool:
    """Rivals never both land, and work of a run that is stacked holds what is beneath it."""
    runs = work.group.run, earlier.group.run
    is_above = bool(work.group.stack) and runs[0] is not None and runs[0] == runs[1]
    is_after = any(earlier.id in each.ids for each in work.group.after)
    return earlier.id in work.group.rivalry.ids or is_after or is_above
