"""How a plan is made, approved and voided. Pure.

No agent step after the plan's gets a turn until an approval has been used: `moves.prompt` and the
`unlock` stage are the only ways to one.
"""

from dataclasses import replace

from devplane.actors.shared.plans.fingerprints import require_same_tree
from devplane.actors.work.machine import events as on
from devplane.actors.work.machine import transitions
from devplane.actors.work.machine.transitions import Move, after, await_approval, enter, queue, rest
from devplane.schemas.errors import UserError
from devplane.schemas.plans import Approval, Draft
from devplane.schemas.records import Note
from devplane.schemas.work import Work

MAX_REVISIONS = 200


def surveyed(work: Work, seen: on.Surveyed) -> Move:
    return transitions.prompt(
        replace(work, plan=replace(work.plan, tree=seen.tree, fingerprint=seen.fingerprint))
    )


def planned(work: Work, result: on.Planned) -> Move:
    """The planner's turn has ended."""
    if result.changed:
        reason = (
            f"the worktree changed during planning ({result.changed}), so no plan was taken. Undo "
            "that and retry, or cancel the work"
        )
        return rest(work, "failed", "run_failed", reason, "open")
    if result.draft is None:
        return rest(
            work, "failed", "run_failed", f"the agent gave no plan: {result.problem}", "open"
        )
    work, notes = _with(work, result.draft)
    if work.messages:
        return after(notes, transitions.prompt(replace(work, occasion="message", messages=0)))
    return after(notes, await_approval(work))


def _with(work: Work, draft: Draft) -> Move:
    plan, is_new = work.plan, draft.revision.sha256 != work.plan.sha256
    revisions = plan.revisions + [draft.revision] * is_new
    plan = replace(
        plan, revisions=revisions, steps=draft.steps, open_questions=draft.open_questions
    )
    text = f"revision {len(revisions)}, {draft.revision.sha256[:12]}" + ", unchanged" * (not is_new)
    return replace(work, plan=replace(plan, approval=None)), [Note("plan", text)]


def require_changeable(work: Work) -> None:
    """A plan can be changed until the run that it was approved for begins."""
    if work.removed or not work.plan.revisions or work.attention == "worktree_lost":
        raise UserError(f"{work.id} has no plan to act on. See `devplane work show {work.id}`.")
    if not work.is_plan_locked:
        raise UserError(f"{work.id} has begun to carry its plan out. Steer it with `devplane say`.")
    if work.step.plan and work.stage not in ("idle", "release"):
        raise UserError(
            f"{work.id} is still planning. Wait with `devplane work show {work.id} --wait`."
        )
    if work.step.plan and work.phase == "failed":
        raise UserError(
            f"{work.id} failed while planning: {work.reason}\nRun `devplane work retry {work.id}`."
        )
    if len(work.plan.revisions) >= MAX_REVISIONS:
        raise UserError(f"a plan may have {MAX_REVISIONS} revisions. Start new work.")


def edited(work: Work, event: on.PlanEdited) -> Move:
    require_changeable(work)
    if work.phase == "cancelled":
        raise UserError(f"{work.id} is cancelled. Run `devplane work resume {work.id}` first.")
    if event.base != work.plan.sha256:
        raise UserError(
            f"the plan changed meanwhile, and is now revision {len(work.plan.revisions)}. Your "
            f"text is kept: devplane plan show {work.id} --revision {event.draft.revision.sha256}"
        )
    voided = "the plan was edited" if work.plan.approval else ""
    work, notes = _with(work, event.draft)
    return after(notes, await_approval(work, voided))


def revise(work: Work) -> Move:
    """The agent is not running, so whatever has changed in the worktree is a person's doing."""
    require_changeable(work)
    if work.active:
        raise UserError(f"{work.id} is about to start. Run `devplane work cancel {work.id}` first.")
    work, _ = await_approval(work)
    work = replace(work, plan=replace(work.plan, fingerprint=""), occasion="message", messages=0)
    return queue(work, "open")


def require_approvable(work: Work, sha256: str) -> None:
    if work.attention != "plan_ready" or work.stage != "idle":
        state = "is already approved" if work.plan.approval else "is not waiting for approval"
        raise UserError(f"the plan of {work.id} {state}. See `devplane work show {work.id}`.")
    if sha256 != work.plan.sha256:
        raise UserError(
            "the plan changed while you were reading it, so nothing was approved. Read it again: "
            f"devplane plan show {work.id}"
        )
    if questions := work.plan.open_questions:
        raise UserError(
            f"the plan has open questions, such as: {questions[0]}\nSettle them with "
            f'`devplane plan answer {work.id} "…"` or `devplane plan edit {work.id}`.'
        )


def approved(work: Work, event: on.PlanApproved) -> Move:
    require_approvable(work, event.sha256)
    require_same_tree(work, event.seen)
    approval = Approval(event.sha256, work.worktree, event.seen.fingerprint, event.at)
    note = Note("approved", f"a person approved plan {event.sha256[:12]}", "good")
    work = replace(work, plan=replace(work.plan, approval=approval))
    return after([note], transitions.release_step(work))


def unlocked(work: Work, seen: on.Surveyed) -> Move:
    """The implementing agent is open, and has not been prompted yet."""
    approval = work.plan.approval
    bound = approval and (approval.sha256, approval.worktree, approval.fingerprint)
    if not approval or bound != (work.plan.sha256, work.worktree, seen.fingerprint):
        return await_approval(work, f"the worktree changed ({seen.changed})")
    return enter(
        replace(work, plan=replace(work.plan, approval=replace(approval, used=True))), "prompt"
    )
