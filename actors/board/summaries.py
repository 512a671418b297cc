"""Work as the board shows it. Nothing here runs git, so a long list is cheap."""

from dataclasses import asdict
from typing import Any

from devplane.actors.shared.git.trees import is_stale
from devplane.actors.shared.projects.github_optin import may_push
from devplane.actors.shared.views.work import links
from devplane.schemas.layout import Layout
from devplane.schemas.work import Work

APPROVABLE = ("human_step", "review_exhausted", "ready_for_review")
RETRIED = ("gate_failed", "run_failed", "review_exhausted")
MAX_TEXT = 300


def summary(work: Work, verified: bool | None, home: Layout) -> dict[str, Any]:
    """`verified` is None until the worktree has been looked at."""
    return progress(work, home) | {
        "id": work.id,
        "title": work.title[:MAX_TEXT],
        "kind": work.kind,
        "agent": work.agent,
        "repository": work.repository,
        "worktree": work.worktree,
        "created_at": work.created_at,
        "phase": work.phase,
        "reason": work.reason[:MAX_TEXT],
        "active": work.active,
        "queued": work.stage == "queued",
        "parked_until": work.wake_at,
        "stalled": work.stalled,
        "flags": list(map(asdict, work.flags)),
        "changed_files": len(work.changed),
        "cost_usd": work.usage.usd,
        **links(work),
        "verified": verified,
        "stale": is_stale(work, verified),
    }


def progress(work: Work, home: Layout) -> dict[str, Any]:
    return {
        "revision": work.revision,
        "serial": work.serial,
        "attention": work.attention,
        "waiting": len(work.questions),
        "unsent_messages": work.messages,
        "unpublished": _is_unpublished(work),
        "keeps_transcript": work.terms.keep_transcript,
        "pipeline": _pipeline(work),
        "budget": _budget(work),
        "actions": _actions(work, home),
    }


def _is_unpublished(work: Work) -> bool:
    """Whether what GitHub says of its pull request is about some earlier round."""
    if work.pull is None:
        return False
    if work.pull.state == "merged":
        return work.pull.landed != work.commit
    return work.pull.described != work.commit or not (work.reviewable or work.phase == "done")


def _pipeline(work: Work) -> list[dict[str, Any]]:
    steps = work.terms.steps
    is_through = work.phase in ("review", "done") and work.step is steps[-1]
    here = "failed" if work.phase == "failed" else "running" if work.active else "waiting"

    def state(index: int) -> str:
        if is_through or index < work.cursor:
            return "done"
        return here if index == work.cursor and work.stage != "queued" else "ahead"

    return [
        {"name": s.name, "human": s.human, "agent": s.agent, "gate": s.gate, "state": state(index)}
        for index, s in enumerate(steps)
    ]


def _budget(work: Work) -> dict[str, dict[str, float | None]]:
    """A renewal raises the limit by what had been spent."""
    used, bounds, forgiven = work.usage, work.terms.bounds, work.forgiven

    def meter(
        amount: float | None, bound: float | None, renewed: float | None
    ) -> dict[str, float | None]:
        return {"used": amount, "limit": None if bound is None else bound + (renewed or 0)}

    return {
        "turns": meter(used.turns, bounds.max_turns, forgiven.turns),
        "seconds": meter(round(used.seconds, 1), bounds.max_runtime, forgiven.seconds),
        "usd": meter(used.usd, bounds.usd, forgiven.usd),
    }


def _actions(work: Work, home: Layout) -> list[str]:
    """What is worth offering. The work actor still has the last word on each."""
    if work.removed or work.attention == "worktree_lost":
        return []
    at_rest = work.stage == "idle"
    is_cancelled, waits_on_plan = work.phase == "cancelled", work.attention == "plan_ready"
    # Cancelled work that has a plan goes back to waiting on it.
    has_more = bool(work.pending) or (
        is_cancelled and work.is_plan_locked and bool(work.plan.revisions)
    )
    can_go_on = not (work.active or waits_on_plan) and (
        has_more or work.attention == "review_exhausted"
    )
    is_published = at_rest and work.reviewable and work.terms.pull_request and bool(work.pull)
    is_followed = is_published and may_push(work.repository, home)
    is_refused = work.pull is not None and work.pull.state == "closed"
    can_give_up = not is_cancelled and work.phase != "done" and (is_refused or not work.reviewable)
    offered = {
        "approve": at_rest and work.attention in APPROVABLE,
        "retry": is_followed or (can_go_on and work.attention in RETRIED),
        "resume": can_go_on and work.attention not in RETRIED,
        "verify": at_rest and work.prepared and bool(work.terms.gates) and not work.is_plan_locked,
        "cancel": can_give_up if at_rest else work.stage not in ("release", "remove"),
        "say": work.prepared or not at_rest,
    }
    return [verb for verb, is_offered in offered.items() if is_offered]
