"""Work as the board shows it. Nothing here runs git, so a long list is cheap."""

from typing import Any

from msgspec import to_builtins

from devplane.actors.shared import landable, moves
from devplane.actors.shared.git.trees import is_stale
from devplane.actors.shared.projects.github_optin import may_push
from devplane.actors.shared.views.work import group_view, links, messages_view
from devplane.actors.shared.worktrees import kept
from devplane.schemas.layout import Layout
from devplane.schemas.work.record import Work

IN_A_TERMINAL: tuple[moves.Move, ...] = (
    "land",
    "apply",
    "finish",
    "handoff",
)  # as commands to copy
MAX_TEXT = 300


def summary(work: Work, verified: bool | None, home: Layout) -> dict[str, Any]:
    """`verified` is None until the worktree has been looked at."""
    return progress(work, home) | {
        "id": work.id,
        "title": work.title[:MAX_TEXT],
        "kind": work.kind,
        "agent": work.agent,
        "repository": work.repository,
        "worktree": work.checkout.worktree,
        "created_at": work.created_at,
        "phase": work.phase,
        "reason": work.reason[:MAX_TEXT],
        "active": work.active,
        "queued": work.stage == "queued",
        "parked_until": work.wake_at,
        "stalled": work.stalled,
        "flags": list(map(to_builtins, work.checks.flags)),
        "held": to_builtins(work.holding.holds) if work.attention == "held" else [],
        "changed_files": len(work.checks.changed),
        "cost_usd": work.usage.usd,
        "landed_at": work.landing.landed.at if work.landing.landed else None,
        "base_branch": work.checkout.base_branch,
        "messages": [
            each | {"text": each["text"] and each["text"][:MAX_TEXT]}
            for each in messages_view(work)
        ],
        **links(work),
        **group_view(work),
        "verified": verified,
        "stale": is_stale(work, verified),
    }


def progress(work: Work, home: Layout) -> dict[str, Any]:
    return {
        "revision": work.revision,
        "serial": work.serial,
        "attention": work.attention,
        "outcome": work.outcome,
        "standing": _standing(work),
        "holdup": _holdup(work)[:MAX_TEXT] or None,
        "next": moves.next_move(work),
        "awaits_others": work.awaits_others,
        "in_queue": landable.is_queued(work),
        "waiting": len(work.questions),
        "unsent_messages": sum(not each.is_carried for each in work.talk.mail),
        "interrupted": work.interrupted,
        "refused": to_builtins(work.talk.refused),
        "unpublished": _is_unpublished(work),
        "keeps_transcript": work.terms.keep_transcript,
        "pipeline": _pipeline(work),
        "budget": _budget(work),
        "actions": _actions(work, home),
        "outcome_actions": _outcome_actions(work, home),
        "terminal_actions": [move for move in IN_A_TERMINAL if not moves.refusal(work, move)],
    }


def _standing(work: Work) -> str:
    if work.questions or work.stalled or work.landing.wait:
        return "person"
    if work.phase in ("done", "cancelled") and not landable.is_queued(work):
        return "closed"
    is_stuck = work.awaits_others and not work.active
    return "going" if landable.is_under_way(work) and not is_stuck else "person"


def _holdup(work: Work) -> str:
    """What keeps it from landing, where its own reason does not say."""
    why = landable.why_not(work)
    return "" if why == work.reason else why


def _is_unpublished(work: Work) -> bool:
    """Whether what GitHub says of its pull request is about some earlier round."""
    if work.pull is None:
        return False
    if work.pull.state == "merged":
        return work.pull.landed != work.checks.commit
    return work.pull.described != work.checks.commit or not (
        work.reviewable or work.phase == "done"
    )


def _pipeline(work: Work) -> list[dict[str, Any]]:
    steps = work.terms.steps
    is_through = work.phase in ("review", "done") and work.step is steps[-1]
    here = "failed" if work.phase == "failed" else "running" if work.active else "waiting"

    def state(index: int) -> str:
        if is_through or index < work.pipeline.cursor:
            return "done"
        return here if index == work.pipeline.cursor and work.stage != "queued" else "ahead"

    return [
        {"name": s.name, "human": s.human, "agent": s.agent, "gate": s.gate, "state": state(index)}
        for index, s in enumerate(steps)
    ]


def _budget(work: Work) -> dict[str, dict[str, float | None]]:
    """A renewal raises the limit by what had been spent."""
    used, bounds, forgiven = work.usage, work.terms.bounds, work.budget.forgiven

    def meter(
        amount: float | None, bound: float | None, renewed: float | None
    ) -> dict[str, float | None]:
        return {"used": amount, "limit": None if bound is None else bound + (renewed or 0)}

    return {
        "turns": meter(used.turns, bounds.max_turns, forgiven.turns),
        "seconds": meter(round(used.seconds, 1), bounds.max_runtime, forgiven.seconds),
        "usd": meter(used.usd, bounds.usd, forgiven.usd),
    }


def _outcome_actions(work: Work, home: Layout) -> list[str]:
    """Of the moves that settle what becomes of it, those that it allows."""
    is_due, pull = work.landing.is_due, work.pull
    is_in = work.outcome == "landed" or bool(
        pull and pull.state == "merged" and not _is_unpublished(work)
    )
    is_for_github = bool(pull and pull.state == "open")
    may_finish = not work.removed and work.stage == "idle" and not moves.refusal(work, "finish")
    may_land = (
        work.stage == "idle"
        and bool(work.checks.changed)
        and not moves.refusal_to_land_as_it_is(work)
    )
    allowed = {
        "land": may_land and not (is_in or is_for_github or landable.is_queued(work) or is_due),
        "unqueue": is_due,
        "finish": may_finish and is_in,
        "discard": may_finish and not (is_in or is_due),
        "restore": not moves.refusal(work, "restore") and kept.exists(work, home),
    }
    return [move for move, is_allowed in allowed.items() if is_allowed]


def _actions(work: Work, home: Layout) -> list[str]:
    """Of the moves that it allows, those that are worth a button."""
    following = moves.next_move(work)
    if work.removed or work.attention == "worktree_lost":
        return []
    is_published = work.reviewable and work.terms.pull_request and work.pull is not None
    was_turned_down = work.pull is not None and work.pull.state == "closed"
    may_give_up = work.phase != "cancelled" and (was_turned_down or not work.reviewable)
    worth: dict[moves.Move, bool] = {
        "approve": not landable.is_queued(work),
        "retry": following == "retry"
        or work.attention == "review_exhausted"
        or (is_published and may_push(work.repository, home)),
        "resume": following in ("resume", "wait"),
        "verify": True,
        "cancel": may_give_up if work.stage == "idle" else work.stage != "release",
        "say": True,
    }
    return [move for move, is_worth in worth.items() if is_worth and not moves.refusal(work, move)]
