"""What work does when its agent cannot go on: hand over, wait, start again, or stop."""

from devplane.actors.work.machine import events as on
from devplane.actors.work.machine import handoff, transitions
from devplane.actors.work.machine.transitions import Transition, after, become, enter, queue, rest
from devplane.schemas.records import Note
from devplane.schemas.work.record import Work
from devplane.schemas.work.state import Parked
from devplane.schemas.work.talk import Setback

FIRST_PARK_SECONDS, LONGEST_PARK_SECONDS = 300, 3_600
OUTAGE_SECONDS = (60, 300, 900, 1_800)  # after the driver's own quick tries
MAX_RESTARTS, MAX_LOSSES = 3, 10
INTERRUPTED = "interrupted by a restart; its worktree is kept, and `devplane work resume` goes on"
SIGNED_IN = "Its other work waits too, new work included, until you resume any of it."
UNCERTAIN = (
    "interrupted part of the way through its plan, and nothing is replayed. Review `devplane work "
    "diff {}` and the log first; `devplane work resume` then goes on from there"
)


def forgotten(work: Work) -> Work:
    """A turn has ended, or a person has stepped in."""
    return work.with_budget(outages=0, restarts=0, losses=0)


def met(work: Work, setback: Setback, now: float) -> Transition:
    agent, detail = work.step.agent, setback.detail
    match setback.cause:
        case "usage_limit":
            return _hand_over(work, f"reached its usage limit: {detail}") or _limited(
                work, setback, now
            )
        case "signed_out":
            return _hand_over(work, "is not signed in") or rest(
                work, "human", "signed_out", f"{detail}\n{SIGNED_IN}", "open"
            )
        case "outage":
            return _hand_over(work, f"cannot reach its model: {detail}") or _out(work, detail, now)
        case "lost":
            return _lost(work)
    if work.budget.restarts >= MAX_RESTARTS:
        reason = f"{agent} was started again {MAX_RESTARTS} times, to no avail: {detail}"
        return rest(_anew(work, setback), "failed", "run_failed", reason, "open")
    count = work.budget.restarts + 1
    note = Note("restart", f"{detail}; {agent} starts again ({count} of {MAX_RESTARTS})", "warn")
    return enter(_anew(work, setback).with_budget(restarts=count), "switch", note)


def _anew(work: Work, setback: Setback) -> Work:
    """Where the conversation may itself be the trouble, the next begins from the brief."""
    if work.stage == "prompt" and work.talk.occasion == "task":
        work = work.with_talk(occasion="continue")
    if work.stage == "prompt" and setback.cause in ("hung", "out_of_memory"):
        work = work.with_talk(mishap=setback.detail)  # or it would do the same again
    is_sound = setback.cause in ("out_of_memory", "killed")
    return work if is_sound else work.with_talk(continues=False, briefed=False)


def _hand_over(work: Work, trouble: str) -> Transition | None:
    heir, agent = work.terms.fallback, work.step.agent
    if heir is None or heir.name == agent:
        return None
    note = Note("handoff", f"{heir.name} takes over, since {agent} {trouble}", "warn")
    is_queued, work = work.stage == "queued", handoff.reassigned(work, heir)
    if is_queued:
        return after([note], queue(work, work.pending or "open"))
    return enter(work, "switch", note)


def _limited(work: Work, setback: Setback, now: float) -> Transition:
    parks, named = work.budget.parks, setback.retry_at or 0
    delay = min(FIRST_PARK_SECONDS * 2 ** min(parks, 10), LONGEST_PARK_SECONDS)
    reason = f"parked by {work.step.agent}'s usage limit, and resumes by itself: {setback.detail}"
    state = Parked(named if named > now else now + delay, reason, releasing=True)
    return become(work.with_budget(parks=parks + 1), state, Note("parked", reason, "warn"))


def _out(work: Work, detail: str, now: float) -> Transition:
    agent, count = work.step.agent, work.budget.outages
    if count >= len(OUTAGE_SECONDS):
        reason = f"{agent} could not reach its model in {sum(OUTAGE_SECONDS) // 60} min: {detail}"
        return rest(work, "failed", "run_failed", reason, "open")
    reason = f"parked while {agent} cannot reach its model, and resumes by itself: {detail}"
    state = Parked(now + OUTAGE_SECONDS[count], reason, releasing=True, is_limit=False)
    return become(work.with_budget(outages=count + 1), state, Note("parked", reason, "warn"))


def _lost(work: Work) -> Transition:
    """The driver died, and the agent with it."""
    if is_mid_plan(work) or work.budget.losses >= MAX_LOSSES:
        return rest(work, "failed", "interrupted", interruption(work, INTERRUPTED), "open")
    note = Note("restart", f"{work.step.agent} was lost with the driver, and starts again", "warn")
    work = work.with_talk(agent_live=False).with_budget(losses=work.budget.losses + 1)
    return after([note], transitions.prompt(work))


def is_mid_plan(work: Work) -> bool:
    return bool(work.plan.approval) and work.phase == "implement" and not work.is_plan_locked


def interruption(work: Work, reason: str) -> str:
    return UNCERTAIN.format(work.id) if is_mid_plan(work) else reason


def paused(work: Work, pause: on.Paused) -> Transition:
    """Queued work joins the work that is held up, without trying the agent itself."""
    pending = work.pending or "open"
    if pause.until is None:
        return _hand_over(work, "is not signed in") or rest(
            work, "human", "signed_out", pause.reason, pending
        )
    state = Parked(pause.until, pause.reason, pending=pending)
    return _hand_over(work, "is at its usage limit") or become(
        work, state, Note("parked", pause.reason, "warn")
    )
