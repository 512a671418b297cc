"""How a plan is made, approved and voided.

No agent step after the plan's gets a turn until an approval has been used: `transitions.prompt`
and the `unlock` stage are the only ways to one.
"""

from msgspec.structs import replace

from devplane.actors.shared import moves
from devplane.actors.shared.plans.approval import require_approvable, require_same_tree
from devplane.actors.work.machine import events as on
from devplane.actors.work.machine import (
    transitions,
)
from devplane.actors.work.machine.transitions import (
    Transition,
    after,
    await_approval,
    enter,
    queue,
    rest,
)
from devplane.schemas.errors import UserError
from devplane.schemas.plans import Approval, Draft, Surveyed
from devplane.schemas.records import Note
from devplane.schemas.work.record import Work


def surveyed(work: Work, seen: Surveyed) -> Transition:
    return transitions.prompt(work.with_plan(tree=seen.tree, fingerprint=seen.fingerprint))


def planned(work: Work, result: on.Planned) -> Transition:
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
    return after(
        notes, transitions.deliver_messages(work) if work.talk.mail else await_approval(work)
    )


def _with(work: Work, draft: Draft) -> Transition:
    is_new = draft.revision.sha256 != work.plan.sha256
    revisions = work.plan.revisions + [draft.revision] * is_new
    work = work.with_plan(
        revisions=revisions, steps=draft.steps, open_questions=draft.open_questions, approval=None
    )
    text = f"revision {len(revisions)}, {draft.revision.sha256[:12]}" + ", unchanged" * (not is_new)
    return work, [Note("plan", text)]


def edited(work: Work, event: on.PlanEdited) -> Transition:
    moves.require(work, "edit_plan")
    if event.base != work.plan.sha256:
        raise UserError(
            f"the plan changed meanwhile, and is now revision {len(work.plan.revisions)}. Your "
            f"text is kept: devplane plan show {work.id} --revision {event.draft.revision.sha256}"
        )
    voided = "the plan was edited" if work.plan.approval else ""
    work, notes = _with(work, event.draft)
    return after(notes, await_approval(work, voided))


def revise(work: Work) -> Transition:
    """The agent is not running, so whatever has changed in the worktree is a person's doing."""
    work, _ = await_approval(work)
    return queue(work.with_plan(fingerprint="").with_talk(occasion="message"), "open")


def approved(work: Work, event: on.PlanApproved) -> Transition:
    require_approvable(work, event.sha256)
    require_same_tree(work, event.seen)
    approval = Approval(event.sha256, work.checkout.worktree, event.seen.fingerprint, event.at)
    note = Note("approved", f"a person approved plan {event.sha256[:12]}", "good")
    return after([note], transitions.release_step(work.with_plan(approval=approval)))


def unlocked(work: Work, seen: Surveyed) -> Transition:
    """The implementing agent is open, and has not been prompted yet."""
    approval = work.plan.approval
    bound = approval and (approval.sha256, approval.worktree, approval.fingerprint)
    if not approval or bound != (work.plan.sha256, work.checkout.worktree, seen.fingerprint):
        return await_approval(work, f"the worktree changed ({seen.changed})")
    return enter(work.with_plan(approval=replace(approval, used=True)), "prompt")
