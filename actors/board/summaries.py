"""Work as the board shows it. Nothing here runs git, so a long list is cheap."""

from dataclasses import asdict
from typing import Any

from devplane.schemas.work import Work

APPROVABLE = ("human_step", "review_exhausted", "ready_for_review")
RETRIED = ("gate_failed", "run_failed", "review_exhausted")
MAX_TEXT = 300


def summary(work: Work) -> dict[str, Any]:
    counted = next((asdict(each.spec) for each in reversed(work.attempts) if each.spec), {})
    return progress(work) | {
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
        "cost_usd": work.usage.usd,
        "spec": {"path": work.terms.spec, **counted} if work.terms.spec else None,
    }


def verdict(work: Work, verified: bool | None) -> dict[str, bool | None]:
    """As `work_view` has it. None until the worktree has been looked at."""
    was_green = bool(work.verified_tree and work.commit)
    return {"verified": verified, "stale": was_green and verified is False and not work.active}


def progress(work: Work) -> dict[str, Any]:
    return {
        "revision": work.revision,
        "serial": work.serial,
        "attention": work.attention,
        "waiting": len(work.questions),
        "unsent_messages": work.messages,
        "keeps_transcript": work.terms.keep_transcript,
        "pipeline": _pipeline(work),
        "budget": _budget(work),
        "actions": _actions(work),
    }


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


def _actions(work: Work) -> list[str]:
    """What is worth offering. The work actor still has the last word on each."""
    if work.removed or work.attention == "worktree_lost":
        return []
    at_rest = work.stage == "idle"
    can_go_on = not work.active and (bool(work.pending) or work.attention == "review_exhausted")
    offered = {
        "approve": at_rest and work.attention in APPROVABLE,
        "retry": can_go_on and work.attention in RETRIED,
        "resume": can_go_on and work.attention not in RETRIED,
        "verify": at_rest and work.prepared and bool(work.terms.gates),
        "cancel": not at_rest and work.stage not in ("release", "remove"),
        "say": work.prepared or not at_rest,
    }
    return [verb for verb, is_offered in offered.items() if is_offered]
