"""What the record of a piece of work says of where it stands."""

import contextlib
import os
from collections import Counter

from devplane.actors.shared import landable, moves
from devplane.actors.shared.briefs.sieve import Sieve
from devplane.actors.shared.checks import outcomes
from devplane.actors.shared.git.trees import Worktree
from devplane.actors.shared.plans.fingerprints import without_void_approval
from devplane.schemas.briefs import Brief
from devplane.schemas.errors import UserError
from devplane.schemas.layout import Layout
from devplane.schemas.work.checks import Attempt
from devplane.schemas.work.record import Work

MAX_PATHS, MAX_ATTEMPTS, MAX_STEPS = 40, 8, 20
# What a person must do, by the next move and by why it is due.
FOR_A_PERSON = {
    ("decide", ""): "A person must allow or deny a call that waits in the inbox.",
    ("read_plan", "plan_ready"): "A person must read and approve the plan.",
    ("approve", "human_step"): "A person must approve the current step.",
    ("approve", "review_exhausted"): "A person must decide on the reviewer's remaining findings.",
    ("review", "ready_for_review"): "A person should review the change, then merge it.",
    ("resume", "cost_spike"): "A person must renew the budget; then carry on with the task.",
    ("resume", "signed_out"): "A person must sign the agent in; then carry on with the task.",
    ("retry", "landing_failed"): "A person must send it back, to be fitted to its base branch.",
    ("compare", "ready_for_review"): "A person should compare it with its rivals, and pick one.",
    ("weigh", "held"): "A person must accept its change to the checks, or send it back.",
    ("answer", "blocked"): "A person must answer what the agent says that it is blocked by.",
    ("finish", "worktree_lost"): "The worktree is gone. Start again from what its branch holds.",
}
# An agent's own words can be in these reasons, so only the kind of trouble is told.
STOPPED = {
    "run_failed": "the run failed before its checks",
    "interrupted": "the run was interrupted",
    "worktree_lost": "its worktree vanished",
}


def describe(work: Work, sieve: Sieve, home: Layout) -> Brief:
    tree, changed = _as_it_is(work, home)
    brief = Brief("work", work.id, work.repository, f"{work.phase}, at the step {work.step.name}")
    brief.goal = sieve.text("goal", work.title, 2_000) or None
    if without_void_approval(work, home).plan.approval:
        steps = [step.text for step in work.plan.steps]
        brief.plan = sieve.lines("plan", steps, MAX_STEPS)
    elif work.plan.revisions:
        sieve.note("plan", "it is not approved")
    brief.changed_paths = sieve.paths(changed, MAX_PATHS)
    red = [each for each in reversed(work.checks.attempts) if not each.green]
    repeats = Counter(_told(each, work) for each in red)  # so that one does not crowd out the rest
    told = [line + f" ({times} times)" * (times > 1) for line, times in repeats.items()]
    brief.failed_attempts = sieve.lines("failures", told, MAX_ATTEMPTS)
    brief.last_failure = _last_failure(work, red[0] if red else None, sieve) or None
    if findings := sieve.text("findings", work.pipeline.findings, 2_000):
        brief.notes.append(f"A reviewer reported: {findings}")
    is_current = bool(work.checks.attempts) and work.checks.attempts[-1].tree == tree
    if work.checks.attempts and not is_current:
        brief.notes.append("The files have changed since a check last ran.")
    brief.next_action = _next_action(work, is_current)
    brief.confidence = 0.3 + 0.3 * bool(brief.goal) + 0.1 * bool(brief.plan)
    brief.confidence += 0.1 * bool(work.checks.attempts) + 0.2 * is_current
    return brief


def _as_it_is(work: Work, home: Layout) -> tuple[str, list[str]]:
    """After a crash the worktree holds more than the record knows."""
    with contextlib.suppress(UserError, OSError):
        if work.checkout.prepared and not work.removed:
            worktree = Worktree(work, home, dict(os.environ))
            tree = worktree.snapshot(work.checkout.leftovers)
            return tree, list(worktree.changes(work.checkout.base_commit, tree))
    return work.checks.tree, work.checks.changed


def _told(attempt: Attempt, work: Work) -> str:
    must_fail = outcomes.had_to_fail(attempt, work)
    on_tree = f" on tree {attempt.tree[:10]}" * bool(attempt.tree)
    return f"{attempt.gate}{on_tree}: {outcomes.summary(attempt.report, must_fail)}"


def _last_failure(work: Work, red: Attempt | None, sieve: Sieve) -> str:
    if work.wake_at:
        why = "reached its usage limit" if moves.is_paused(work) else "could not reach its model"
        return sieve.text("failures", f"{work.step.agent} {why}")
    if work.attention in STOPPED:
        return sieve.text("failures", STOPPED[work.attention])
    if red is None or not (told := sieve.text("failures", _told(red, work))):
        return ""
    since = next(each for each in reversed(work.checks.attempts) if each.gate == red.gate)
    output = sieve.text("output", "\n".join(outcomes.excerpt(red.report)), 1_500)
    return "\n".join(filter(None, [told + " (it has passed since)" * since.green, output]))


def is_over(work: Work) -> bool:
    return work.phase == "done" or work.removed


def _next_action(work: Work, is_current: bool) -> str:
    if is_over(work):
        return "Nothing: the work is over."
    is_stale = (
        work.attention == "ready_for_review" and bool(work.checks.attempts) and not is_current
    )
    move = moves.next_move(work, is_stale)
    if work.phase == "cancelled":
        may = "take it up again" if move == "resume" else "tidy it up"
        return f"A person cancelled it, and may {may}: {moves.command_for(work, move)}"
    if work.wake_at:
        what = "usage limit" if moves.is_paused(work) else "outage"
        return f"Wait for the {what} to pass, or have a person hand it to another agent."
    if landable.is_queued(work):
        return "Nothing: it is in the landing queue."
    if move == "verify":
        return f"Run the checks again: {moves.command_for(work, move)}"
    return FOR_A_PERSON.get((move, work.attention)) or _for_an_agent(work)


def _for_an_agent(work: Work) -> str:
    if work.step.plan or work.step.findings:
        return "Write the plan." if work.step.plan else "Review the change."
    if work.pipeline.findings:
        return "Deal with the reviewer's findings."
    if (attempts := work.checks.attempts) and not attempts[-1].green:
        return f"Run the gate `{attempts[-1].gate}`, and deal with the cause of its failure."
    return f"Look at the changed files, then carry on with the step {work.step.name}."
