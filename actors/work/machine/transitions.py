"""What the state machine's transitions are made of."""

from msgspec.structs import replace

from devplane.actors.shared.system.text import counted, some_of
from devplane.schemas.records import Note
from devplane.schemas.work.budget import Bounds, Usage, passed_bound
from devplane.schemas.work.record import Work
from devplane.schemas.work.state import (
    Attention,
    Chore,
    Ended,
    EndedPhase,
    Pending,
    Queued,
    Resting,
    RestingPhase,
    Running,
    RunningStage,
    State,
)

Transition = tuple[Work, list[Note]]
MAX_FLAKY = 50


def become(work: Work, state: State, *notes: Note) -> Transition:
    """Begins a new stage, so that whatever the last one has still to say is ignored."""
    work = replace(work, state=state, serial=work.serial + 1)
    # A turn carries the messages that are waiting as it begins.
    mail = [replace(each, is_carried=work.stage == "prompt") for each in work.talk.mail]
    return work.with_talk(mail=[] if work.removed else mail), list(notes)


def enter(work: Work, stage: RunningStage, *notes: Note) -> Transition:
    return become(work, Running(stage), *notes)


def queue(work: Work, pending: Pending) -> Transition:
    """Everything that runs an agent first waits for a slot."""
    return become(work, Queued(pending))


def set_chore(work: Work, chore: Chore | None, *notes: Note) -> Transition:
    assert isinstance(work.state, Resting | Ended)
    return become(work, replace(work.state, chore=chore), *notes)


def after(notes: list[Note], transition: Transition) -> Transition:
    return transition[0], notes + transition[1]


def rest(
    work: Work,
    phase: RestingPhase,
    attention: Attention,
    reason: str,
    pending: Pending | None = None,
) -> Transition:
    """Stop, release the agent, and leave the next move to a person."""
    good = attention in ("ready_for_review", "human_step") and work.is_green
    note = Note(phase, reason, "good" if good else "bad" if phase == "failed" else "warn")
    return _stop(work, Resting(phase, attention, reason, pending, "release"), note)


def end(
    work: Work,
    phase: EndedPhase,
    reason: str,
    pending: Pending | None = None,
    removed: bool = False,
) -> Transition:
    note = Note(phase, reason, "good" if phase == "done" else "warn")
    work = work.with_landing(ask=None)
    return _stop(work, Ended(phase, reason, pending, "release", removed), note)


def _stop(work: Work, state: Resting | Ended, note: Note) -> Transition:
    work = work.with_checks(only_verifying=None, next_gates=[], repaired=False)
    return become(work.with_landing(wait=None, urgent=None, is_updating=False), state, note)


def resumes_at(work: Work) -> Pending | None:
    """Where work that is stopped now is taken up again. A finished turn is not paid for twice."""
    if not isinstance(work.state, Running):
        return work.pending
    if work.stage in ("prepare", "merge"):
        return "prepare" if work.stage == "prepare" else "merge"
    return "open" if work.phase == "implement" or is_verifying_unreviewed(work) else "snapshot"


def is_verifying_unreviewed(work: Work) -> bool:
    """Whether `work verify` runs at a review that has not passed, whose silence means nothing."""
    return work.step.findings is not None and work.checks.only_verifying not in (None, "review")


def prompt(work: Work) -> Transition:
    """Give the agent a turn, if the budget allows one."""
    if work.step.human:  # a gate failed, or a person wrote, while it waited here
        if work.author_cursor is None:
            return begin_step(work, work.pipeline.cursor)
        return prompt(back_to_author(work))
    if work.is_plan_locked and not work.step.plan and not work.plan.approval:
        return await_approval(work)
    used = spent(work)
    if bound := passed_bound(replace(used, turns=used.turns + 1), work.terms.bounds):
        return over_budget(work, bound, "open")
    if work.step.plan and not work.plan.fingerprint:
        return enter(work, "survey")
    return enter(work, turn_stage(work) if work.talk.agent_live else "open")


def deliver_messages(work: Work) -> Transition:
    return prompt(work.with_talk(occasion="message"))


def turn_stage(work: Work) -> RunningStage:
    """The first turn after a plan must use its approval up."""
    return "unlock" if work.is_plan_locked and not work.step.plan else "prompt"


def await_approval(work: Work, voided_because: str = "") -> Transition:
    """Back to the planning step, with no approval."""
    plan, cursor = work.plan, work.plan_cursor or 0
    work = work.with_talk(continues=work.talk.continues and cursor == work.pipeline.cursor)
    work = work.with_plan(approval=None).with_pipeline(cursor=cursor)
    questions = len(plan.open_questions)
    reason = f"plan revision {len(plan.revisions)} " + (
        f"has {counted(questions, 'open question')}" if questions else "waits for your approval"
    )
    voided = f"; its approval is void, because {voided_because}" if voided_because else ""
    return rest(work, "human", "plan_ready", reason + voided)


def back_to_author(work: Work) -> Work:
    """The work at its latest step that changes things."""
    author = work.author_cursor
    assert author is not None
    since = work.terms.steps[author + 1 : work.pipeline.cursor + 1]
    same_conversation = work.talk.continues and all(step.human for step in since)
    return _at_step(work, author).with_talk(continues=same_conversation)


def _at_step(work: Work, cursor: int) -> Work:
    """Coming to the planning step, or back to it, needs a new plan and a new approval."""
    work = work.with_pipeline(cursor=cursor)
    return work.with_plan(fingerprint="", approval=None, checkpoints={}) if work.step.plan else work


def begin_step(work: Work, cursor: int) -> Transition:
    steps = work.terms.steps
    if cursor >= len(steps):
        return rest(work, "review", "ready_for_review", verdict(work))
    work = _at_step(work, cursor).with_pipeline(rounds=0)
    if work.step.human:
        return rest(work, "human", "human_step", f"{work.step.name} waits for you; {verdict(work)}")
    work = work.with_talk(continues=False, briefed=False, occasion="task").with_checks(gate="")
    notes = [Note("step", f"{work.step.name} ({cursor + 1} of {len(steps)})")] if steps[1:] else []
    return after(notes, enter(work, "switch") if work.talk.agent_live else prompt(work))


def release_step(work: Work) -> Transition:
    """A person lets the work past its step. It holds no slot, so the next agent waits for one."""
    moved, notes = begin_step(work, work.pipeline.cursor + 1)
    return after(notes, queue(moved, "open")) if moved.phase == "implement" else (moved, notes)


def flaked(work: Work, tests: list[str]) -> Transition:
    flaky = list(dict.fromkeys([*work.checks.flaky, *tests]))[-MAX_FLAKY:]
    note = Note("flaky", f"{some_of(tests)} failed, then passed on the same tree", "warn")
    return work.with_checks(flaky=flaky), [note] * bool(tests)


def verdict(work: Work) -> str:
    if work.is_green:
        unchanged = "" if work.checks.changed else ", but the agent changed nothing"
        return f"the checks passed on exactly the tree that was committed{unchanged}"
    if not work.terms.gates:
        return "unverified: there is no gate to run"
    if red := work.red_gates(work.checks.tree):
        return f"unverified: {', '.join(red)} failed on this tree"
    return "unverified: no check has passed on this tree"


def spent(work: Work) -> Usage:
    """Since a person last renewed the budget."""
    total, forgiven = work.usage, work.budget.forgiven
    usd = None if total.usd is None else total.usd - (forgiven.usd or 0)
    return Usage(total.turns - forgiven.turns, total.seconds - forgiven.seconds, usd)


def ceiling(work: Work) -> Bounds:
    """The work's bounds, less what has been spent outside its current conversation."""
    bounds, total, own = work.terms.bounds, spent(work), work.talk.conversations[-1].usage
    return Bounds(
        None if bounds.max_turns is None else bounds.max_turns - total.turns + own.turns,
        None if bounds.max_runtime is None else bounds.max_runtime - total.seconds + own.seconds,
        None if bounds.usd is None else bounds.usd - (total.usd or 0) + (own.usd or 0),
    )


def over_budget(work: Work, bound: str, pending: Pending) -> Transition:
    bounds = work.terms.bounds
    limits = {
        "max_turns": f"max_turns ({bounds.max_turns})",
        "max_runtime": f"max_runtime ({bounds.max_runtime or 0:g} s)",
        "usd": f"{work.terms.usd_key} (${bounds.usd or 0:g})",
    }
    return rest(work, "human", "cost_spike", f"it reached the budget's {limits[bound]}", pending)
