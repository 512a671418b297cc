"""Several agents on one task: trying each on the others' tests, and landing exactly one."""

from devplane.actors.shared import landable, ranking
from devplane.actors.work.machine import events as on
from devplane.schemas.work.group import Entrant, GroupWait
from devplane.schemas.work.record import Work


def contenders(rivals: list[Work]) -> list[Work]:
    return [each for each in rivals if not each.group.rivalry.lost_to and not each.removed]


def due(rivals: list[Work]) -> list[tuple[str, on.OfGroup]]:
    left = contenders(rivals)
    events: list[tuple[str, on.OfGroup]] = [
        (each.id, on.Discarded())
        for each in rivals
        if each.group.rivalry.lost_to and not each.group.rivalry.was_discarded
        if each.stage == "idle" and not each.removed
    ]
    if winner := next((each for each in rivals if each.outcome == "landed"), None):
        return events + [(each.id, on.Lost(winner.id)) for each in left if each is not winner]
    if any(each.stage != "idle" or each.landing.urgent for each in left):
        return events
    chosen = next((each for each in left if each.landing.ask), None)
    if chosen and (landable.is_queued(chosen) or chosen.group.needs):
        return events
    return events + (_crossings(left) if not chosen else []) or _pick(rivals, left, chosen)


def _crossings(left: list[Work]) -> list[tuple[str, on.OfGroup]]:
    green = [each for each in left if each.reviewable or each.attention == "held"]
    entrants = {each.id: Entrant(each.checks.commit, each.checkout.base_commit) for each in green}
    return [
        (each.id, on.ToCross(entrants))
        for each in green
        if green[1:] and "check" in each.terms.gates and each.group.rivalry.entrants != entrants
    ]


def _pick(
    rivals: list[Work], left: list[Work], stopped: Work | None
) -> list[tuple[str, on.OfGroup]]:
    """The next best takes the place of one that could not land."""
    if not all(each.group.rivalry.ask for each in rivals):  # a person took one out of the queue
        return []
    for best in ranking.ranked(left):
        ask = best.group.rivalry.ask
        is_fit = best.attention == "ready_for_review" and best is not stopped
        if ask and is_fit and not landable.holdup(best, ask):
            return [(stopped.id, on.PassedOver())] if stopped else [(best.id, on.Picked())]
    return []


def wait_of(work: Work, rivals: list[Work]) -> GroupWait | None:
    """So that it is not shown to a person, or taken for finished, before all is decided."""
    rivalry = work.group.rivalry
    if rivalry.lost_to:
        return None if rivalry.was_discarded else GroupWait(f"it lost to {rivalry.lost_to}")
    others = [each for each in rivals if each.id != work.id and not each.group.rivalry.lost_to]
    if work.landing.ask or work.outcome == "landed":
        return None
    if chosen := next((each for each in others if each.landing.ask), None):
        is_stuck = not (chosen.active or (landable.is_queued(chosen) and not chosen.landing.wait))
        return GroupWait(f"its rival {chosen.id} is to land", is_stuck)
    is_open = any(each.stage != "idle" and not each.removed for each in (work, *others))
    return GroupWait("it waits for its rivals") if others and is_open else None
