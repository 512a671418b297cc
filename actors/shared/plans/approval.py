"""What an approval is bound to: one revision, and the tree that it was made for. Pure."""

from devplane.actors.shared import moves
from devplane.schemas.errors import UserError
from devplane.schemas.plans import Surveyed
from devplane.schemas.work.record import Work


def require_approvable(work: Work, sha256: str) -> None:
    moves.require(work, "approve_plan")
    if sha256 != work.plan.sha256:
        raise UserError(
            "the plan changed while you were reading it, so nothing was approved. Read it again: "
            f"devplane plan show {work.id}"
        )


def require_same_tree(work: Work, seen: Surveyed) -> None:
    if seen.fingerprint != work.plan.fingerprint:
        raise UserError(
            f"the worktree has changed since the plan was made ({seen.changed}). Undo that, or "
            f'have it planned again: devplane plan revise {work.id} "…"'
        )
