"""What a piece of work may spend, and what it has."""

from msgspec import Struct


class Usage(Struct, frozen=True):
    turns: int = 0
    seconds: float = 0
    usd: float | None = None  # None until the agent reports a cost


class Bounds(Struct, frozen=True):
    """None is no bound."""

    max_turns: int | None = None
    max_runtime: float | None = None
    usd: float | None = None


class Budget(Struct, frozen=True):
    gate_seconds: float = 0
    critics_usd: float = 0
    forgiven: Usage = Usage()  # spent before a person last renewed the budget
    # Each since the last turn that ended.
    parks: int = 0  # by a usage limit
    outages: int = 0
    restarts: int = 0  # of an agent that was at fault
    losses: int = 0  # of the driver


def passed_bound(usage: Usage, bounds: Bounds) -> str:
    """The first bound that `usage` is past: turns, then runtime, then dollars."""
    if bounds.max_turns is not None and usage.turns > bounds.max_turns:
        return "max_turns"
    if bounds.max_runtime is not None and usage.seconds > bounds.max_runtime:
        return "max_runtime"
    return "usd" if bounds.usd is not None and (usage.usd or 0) > bounds.usd else ""
