"""The next thing to happen to work that waits."""

from devplane.actors.shared import landable, moves
from devplane.actors.work.machine import events as on
from devplane.actors.work.scheduler import pauses, slots
from devplane.schemas.work.record import Work


def next_order(everything: list[Work], now: float, most_alive: int) -> tuple[Work, on.Event] | None:
    """All that is due wakes before any starts, so that the oldest is first again."""
    for work in everything:
        if work.stage == "parked" and (work.wake_at or 0) <= now:
            return work, on.Finished(work.serial, None)
    holders = pauses.holders(everything, now)
    for work in everything:
        holder = holders.get(work.step.agent)
        if holder and moves.waits_for_agent(work):
            return work, on.Paused(work.serial, holder.wake_at, holder.reason)
    if chosen := slots.next_to_start(everything, most_alive):
        is_new = chosen.stage == "queued"
        return chosen, on.Finished(chosen.serial, None) if is_new else on.Readmitted()
    return None


def must_stay_awake(everything: list[Work]) -> bool:
    """Whether anything will happen with no person's help. A sleeping machine wakes no park."""
    is_asking = any(each.questions for each in everything)
    return any(
        each.stage == "parked" or (landable.is_going_on(each) and not each.questions)
        for each in everything
        if not (is_asking and each.stage == "queued")
    )
