"""What the experiments and the agent say of a piece of work, as JSON."""

from typing import Any

from msgspec import to_builtins

from devplane.schemas.work.record import Work


def holds_view(work: Work) -> dict[str, Any]:
    holding, wait = work.holding, work.landing.wait
    is_held = work.attention == "held"
    return {
        "held": to_builtins(holding.holds) if is_held else [],
        "explanation": holding.explanation or None,
        "accepted_changes": to_builtins(holding.accepted),
        "experiments_not_run": holding.untried,
        "blocked": work.blocked or None,
        "was_blocked": work.unanswered or None,
        "last_words": work.talk.last_words or None,
        "base_red": work.is_red_like_its_base or bool(wait and wait.is_base_red),
        "flaky": work.checks.flaky,
    }
