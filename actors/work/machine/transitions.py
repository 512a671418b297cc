"""The moves that the state machine's transitions are made of. Pure."""

from dataclasses import replace

from devplane.schemas.records import Note
from devplane.schemas.work import Bounds, Phase, Stage, Usage, Work, passed_bound

Move = tuple[Work, list[Note]]

PHASE_OF: dict[Stage, Phase] = {
    "prepare": "ready",
    "switch": "implement",
    "survey": "implement",
    "open": "implement",
    "unlock": "implement",
    "prompt": "implement",
    "snapshot": "verify",
    "gate": "verify",
    "commit": "verify",
}


def enter(work: Work, stage: Stage, *notes: Note) -> Move:
    if stage in PHASE_OF:
        work = replace(work, phase=PHASE_OF[stage], reason="", attention="", pending=None)
    work = replace(work, stage=stage, serial=work.serial + 1, questions=[], stalled=False)
    return work, list(notes)


def after(notes: list[Note], move: Move) -> Move:
    return move[0], notes + move[1]


def rest(
    work: Work, phase: Phase, attention: str, reason: str, pending: Stage | None = None
) -> Move:
    """Stop, release the agent, and leave the next move to a person."""
    good = phase == "done" or (attention in ("ready_for_review", "human_step") and work.is_green)
    note = Note(phase, reason, "good" if good else "bad" if phase == "failed" else "warn")
    work = replace(work, phase=phase, attention=attention, reason=reason, pending=pending)
    return enter(replace(work, wake_at=None, only_verifying=None, next_gates=[]), "release", note)


def resumes_at(work: Work) -> Stage | None:
    """Where work that is stopped now is taken up again. A finished turn is not paid for twice."""
    if work.stage not in PHASE_OF:
        return work.pending
    if work.phase == "ready":
        return "prepare"
    return "open" if work.phase == "implement" or is_verifying_unreviewed(work) else "snapshot"


def is_verifying_unreviewed(work: Work) -> bool:
    """Whether `work verify` runs at a review that has not passed, whose silence means nothing."""
    return work.step.findings is not None and work.only_verifying not in (None, "review")


def queue(work: Work, pending: Stage) -> Move:
    """Everything that runs an agent first waits for a slot."""
    work = replace(work, phase="ready", reason="", attention="", pending=pending, wake_at=None)
    return enter(work, "queued")


def prompt(work: Work) -> Move:
    """Give the agent a turn, if the budget allows one."""
    if work.step.human:  # a check failed, or a person wrote, while it waited here
        rewound = back_to_author(work)
        return prompt(rewound) if rewound else begin_step(work, work.cursor)
    if work.is_plan_locked and not work.step.plan and not work.plan.approval:
        return await_approval(work)
    used = spent(work)
    if bound := passed_bound(replace(used, turns=used.turns + 1), work.terms.bounds):
        return over_budget(work, bound, "open")
    if work.step.plan and not work.plan.fingerprint:
        return enter(work, "survey")
    return enter(work, turn_stage(work) if work.agent_live else "open")


def turn_stage(work: Work) -> Stage:
    """The first turn after a plan must use its approval up."""
    return "unlock" if work.is_plan_locked and not work.step.plan else "prompt"


def await_approval(work: Work, voided_because: str = "") -> Move:
    """Back to the planning step, with no approval."""
    plan, cursor = replace(work.plan, approval=None), work.plan_cursor or 0
    work = replace(
        work, plan=plan, continues=work.continues and cursor == work.cursor, cursor=cursor
    )
    questions = len(plan.open_questions)
    reason = f"plan revision {len(plan.revisions)} " + (
        f"has {questions} open question{'s' * (questions > 1)}"
        if questions
        else "waits for your approval"
    )
    voided = f"; its approval is void, because {voided_because}" if voided_because else ""
    return rest(work, "human", "plan_ready", reason + voided)


def back_to_author(work: Work) -> Work | None:
    """The work at its latest step that changes things, if it has reached one."""
    steps = work.terms.steps[: work.cursor + 1]
    authors = [at for at, step in enumerate(steps) if not step.human and not step.findings]
    if not authors:
        return None
    same_conversation = work.continues and all(step.human for step in steps[authors[-1] + 1 :])
    return replace(_at_step(work, authors[-1]), continues=same_conversation)


def _at_step(work: Work, cursor: int) -> Work:
    """Coming to the planning step, or back to it, needs a new plan and a new approval."""
    work = replace(work, cursor=cursor)
    if work.step.plan:
        work = replace(work, plan=replace(work.plan, fingerprint="", approval=None, checkpoints={}))
    return work


def begin_step(work: Work, cursor: int) -> Move:
    steps = work.terms.steps
    if cursor >= len(steps):
        return rest(work, "review", "ready_for_review", verdict(work))
    work = replace(_at_step(work, cursor), rounds=0)
    if work.step.human:
        return rest(work, "human", "human_step", f"{work.step.name} waits for you; {verdict(work)}")
    work = replace(work, continues=False, briefed=False, occasion="task", gate="")
    notes = [Note("step", f"{work.step.name} ({cursor + 1} of {len(steps)})")] if steps[1:] else []
    return after(notes, enter(work, "switch") if work.agent_live else prompt(work))


def release_step(work: Work) -> Move:
    """A person lets the work past its step. It holds no slot, so the next agent waits for one."""
    moved, notes = begin_step(work, work.cursor + 1)
    return after(notes, queue(moved, "open")) if moved.phase == "implement" else (moved, notes)


def red_gates(work: Work, tree: str = "") -> list[str]:
    """The gates that must pass and last did not: on `tree`, or on whichever they last saw."""
    latest = {each.gate: each.green for each in work.attempts if tree in ("", each.tree)}
    return [
        name
        for name, gate in work.terms.gates.items()
        if gate.expect == "pass" and latest.get(name) is False
    ]


def verdict(work: Work) -> str:
    if work.is_green:
        unchanged = "" if work.changed else ", but the agent changed nothing"
        return f"the checks passed on exactly the tree that was committed{unchanged}"
    if not work.terms.gates:
        return "unverified: there is no gate to run"
    if red := red_gates(work, work.tree):
        return f"unverified: {', '.join(red)} failed on this tree"
    return "unverified: no check has passed on this tree"


def spent(work: Work) -> Usage:
    """Since a person last renewed the budget."""
    total, forgiven = work.usage, work.forgiven
    usd = None if total.usd is None else total.usd - (forgiven.usd or 0)
    return Usage(total.turns - forgiven.turns, total.seconds - forgiven.seconds, usd)


def ceiling(work: Work) -> Bounds:
    """The work's bounds, less what has been spent outside its current conversation."""
    bounds, total, own = work.terms.bounds, spent(work), work.conversations[-1].usage
    return Bounds(
        None if bounds.max_turns is None else bounds.max_turns - total.turns + own.turns,
        None if bounds.max_runtime is None else bounds.max_runtime - total.seconds + own.seconds,
        None if bounds.usd is None else bounds.usd - (total.usd or 0) + (own.usd or 0),
    )


def over_budget(work: Work, bound: str, pending: Stage) -> Move:
    bounds = work.terms.bounds
    limits = {
        "max_turns": f"max_turns ({bounds.max_turns})",
        "max_runtime": f"max_runtime ({bounds.max_runtime or 0:g} s)",
        "usd": f"{work.terms.usd_key} (${bounds.usd or 0:g})",
    }
    return rest(work, "human", "cost_spike", f"it reached the budget's {limits[bound]}", pending)
