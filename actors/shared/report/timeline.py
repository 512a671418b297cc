"""How a piece of work spent its time, from the labels of its events. Pure."""

from typing import Any

from devplane.schemas.work.record import Work

OVER = ""
STATE_AFTER = {
    **dict.fromkeys(("agent", "prompt", "feedback", "restart", "handoff"), "agent"),
    **dict.fromkeys(("landed", "done", "cancelled"), OVER),
    "gate": "checks",
    "parked": "parked",
    "repair": "repair",
    "queued": "landing",
    "review": "review",
    "human": "needs_you",
    "failed": "failed",
}


def spans(work: Work, marks: list[tuple[float, str]]) -> list[dict[str, Any]]:
    """`marks` has each event's time and label. A span that goes on has no `to`."""
    landed = work.landing.landed
    ask = work.landing.ask or (landed.ask if landed and landed.ask.user else None)
    changes = [(work.created_at, "waiting")] if marks else []
    for at, label in marks:
        state, before = STATE_AFTER[label], changes[-1][1]
        if state == "review" and ask and ask.at <= at:
            state = "landing"
        if state != before and (before, state) != ("repair", "agent"):
            changes.append((max(at, changes[-1][0]), state))
    ends = [at for at, _ in changes[1:]]
    return [
        {"state": state, "from": at, "to": ends[number] if number < len(ends) else None}
        for number, (at, state) in enumerate(changes)
        if state != OVER
    ]
