"""What its run, the work that it comes after, and its rivals do to a piece of work."""

from msgspec.structs import replace

from devplane.actors.work.machine import events as on
from devplane.actors.work.machine import landing, transitions
from devplane.actors.work.machine.transitions import Transition, end, rest, set_chore
from devplane.schemas.records import Note
from devplane.schemas.work.record import Work
from devplane.schemas.work.state import Ended, Resting


def hear(work: Work, event: on.OfGroup) -> Transition:
    """Each was worked out a moment ago, and changes nothing if it no longer fits."""
    is_idle, rivalry = work.stage == "idle" and not work.removed, work.group.rivalry
    match event:
        case on.Stands(needs, stack, wait):
            is_news = wait and wait.is_stuck and wait != work.group.wait
            notes = [Note("waits", wait.reason, "warn")] if wait and is_news else []
            stack = work.group.stack if work.checkout.git_dir else stack
            return work.with_group(needs=needs, stack=stack, wait=wait), notes
        case on.Relinked(needs) if not work.checkout.git_dir and work.stage != "prepare":
            return work.with_group(after=needs, needs=needs, wait=on.UNKNOWN if needs else None), []
        case on.Rejoined(run):
            return work.with_group(run=run, is_unbounded=False), []
        case on.Halted(why) if work.phase in ("ready", "implement"):
            return _halted(work.with_group(is_unbounded=True), why)
        case on.CalledOff(why) if not isinstance(work.state, Ended):
            work = landing.withdrawn(work).with_rivalry(ask=None)
            is_for_a_person = isinstance(work.state, Resting) and work.phase != "failed"
            return (work, []) if is_for_a_person else _cancelled(work, why)
        case on.ToCross(entrants) if is_idle and isinstance(work.state, Resting):
            return set_chore(work.with_rivalry(entrants=entrants, crossings={}), "cross")
        case on.Picked() if not work.landing.ask and not work.removed:
            return _picked(work)
        case on.PassedOver():
            note = Note("landing", "the next best of its rivals takes its place", "warn")
            return landing.withdrawn(work), [note]
        case on.Lost(winner) if not rivalry.lost_to and work.outcome != "landed":
            work = landing.withdrawn(work.with_rivalry(lost_to=winner))
            why = f"its rival {winner} was picked"
            if isinstance(work.state, Resting | Ended):
                return work, [Note("lost", why)]
            return _cancelled(work, why)
        case on.Discarded() if is_idle and not rivalry.was_discarded:
            return set_chore(
                work.with_rivalry(was_discarded=True).with_checkout(forced=True), "remove"
            )
    return work, []


def _has_not_begun(work: Work) -> bool:
    return not work.checkout.git_dir and work.stage == "queued" and not work.serial


def _cancelled(work: Work, why: str) -> Transition:
    """Work that never began has nothing to keep."""
    return end(work, "cancelled", why, transitions.resumes_at(work), removed=_has_not_begun(work))


def _halted(work: Work, why: str) -> Transition:
    if _has_not_begun(work):
        return _cancelled(work, f"it never began, since {why}")
    return rest(work, "human", "cost_spike", why, transitions.resumes_at(work))


def _picked(work: Work) -> Transition:
    rivalry = work.group.rivalry
    work = replace(work, terms=replace(work.terms, pull_request=rivalry.publishes))
    ask = None if isinstance(work.state, Ended) else rivalry.ask
    work = work.with_rivalry(was_picked=True, lost_to="").with_landing(ask=ask)
    return work, [Note("picked", "it is picked from among its rivals", "good")]
