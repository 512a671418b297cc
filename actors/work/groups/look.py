"""One look at all the work that belongs to a group, which gives the events that are due."""

from collections import defaultdict
from collections.abc import Iterator

from devplane.actors.work.groups import needs, rivals
from devplane.actors.work.machine import events as on
from devplane.schemas.work.group import Run
from devplane.schemas.work.record import Work

Due = tuple[str, on.OfGroup]
UNCOUNTED = "{} reports no cost, so --budget-usd cannot bound its run. Run it again with --until"


def look(works: dict[str, Work], now: float) -> list[Due]:
    """`works` has each grouped piece, those that it names, and the rest of its run."""
    live = sorted((each for each in works.values() if not each.removed), key=lambda w: w.created_at)
    contests = {
        each.group.rivalry.ids[0]: each.group.rivalry.ids for each in live if each.group.rivalry.ids
    }
    moves = [*_past_bounds(works, live, now)]
    for ids in contests.values():
        moves += rivals.due([works[each] for each in ids if each in works])
    # A wait says that nothing more is due, and so it comes only when that is true.
    return moves or list(_waits(dict(works), live))


def _waits(works: dict[str, Work], live: list[Work]) -> Iterator[Due]:
    for work in live:
        group = work.group
        found = needs.standing(work, works)
        if not found.wait and group.rivalry.ids:
            wait = rivals.wait_of(
                work, [works[each] for each in group.rivalry.ids if each in works]
            )
            found = on.Stands(found.needs, found.stack, wait)
        if found != on.Stands(group.needs, group.stack, group.wait):
            works[work.id] = work.with_group(needs=found.needs, wait=found.wait)
            yield work.id, found


def _past_bounds(works: dict[str, Work], live: list[Work], now: float) -> Iterator[Due]:
    spent, counted, silent = defaultdict[str, float](float), set(), set()
    for work in works.values():
        if work.group.run and work.group.run.budget_usd:
            spent[work.group.run.id] += work.usage.usd or 0
            if work.usage.usd is not None:
                counted.add((work.group.run.id, work.agent))
            elif work.usage.turns and work.checks.tree:  # a whole turn is over
                silent.add((work.group.run.id, work.agent))
    for work in live:
        run = work.group.run
        # A gate and a landing cost no money, and to stop one would waste what is paid for.
        if run and not work.group.is_unbounded and work.phase in ("ready", "implement"):
            if why := _bound_of(run, spent[run.id], now):
                yield work.id, on.Halted(why)
            elif not run.until and (run.id, work.agent) in silent - counted:
                yield work.id, on.Halted(UNCOUNTED.format(work.agent))


def _bound_of(run: Run, spent: float, now: float) -> str:
    if run.budget_usd and spent >= run.budget_usd:
        return f"its run reached --budget-usd (${run.budget_usd:g})"
    return "its run reached the time of --until" if run.until and now >= run.until else ""
