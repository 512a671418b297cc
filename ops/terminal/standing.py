"""Where a piece of work stands, in a word or two, each with its tone."""

from devplane.actors.shared import landable
from devplane.schemas.work.record import Work

PHASE_TONES = {
    "review": "good",
    "done": "good",
    "failed": "bad",
    "human": "warn",
    "cancelled": "quiet",
    "landed": "good",
    "closed": "plain",
    "discarded": "quiet",
}


def name(item: Work) -> str:
    """A person knows a run's work by its task, and a command takes its id."""
    return f"{item.group.task.id} {item.id}" if item.group.task else item.id


def phase(item: Work) -> tuple[str, str]:
    state = "waiting" if item.questions else "stalled" if item.stalled else ""
    if item.awaits_others:
        return ("waits", "quiet" if item.active else "warn")
    state = state or (item.stage if item.stage in ("queued", "parked") else "")
    if item.outcome:
        return (item.outcome, PHASE_TONES[item.outcome])
    if item.interrupted or item.attention in ("held", "blocked", "signed_out"):
        return (item.attention.replace("_", " "), "warn")
    if landable.is_queued(item):
        return ("cannot land", "warn") if item.landing.wait else ("landing", "accent")
    if not state and item.step.plan and item.phase == "implement":
        return ("planning", "plain")
    return (state, "warn") if state else (item.phase, PHASE_TONES.get(item.phase, "plain"))


def verdict(item: Work, verified: bool | None) -> tuple[str, str]:
    """`verified` is None if its checks passed, and its worktree has not been compared."""
    if verified is False:
        was_verified = item.checks.verified_tree and item.checks.commit and not item.active
        return ("stale", "warn") if was_verified else ("unverified", "quiet")
    word = "verified" if verified else "passed"
    if not item.checks.changed:
        return (f"{word}, no changes", "warn")
    if item.checks.flags:
        return (f"{word}, flagged", "warn")
    return (word, "good" if verified else "plain")
