"""Which agents are paused. The work that met a usage limit or a lapsed login says so itself."""

from devplane.actors.shared import moves
from devplane.schemas.work.record import Work


def holders(everything: list[Work], now: float) -> dict[str, Work]:
    """For each paused agent, the work whose pause lasts longest."""
    paused = [
        w for w in everything if moves.is_paused(w) and (w.wake_at is None or w.wake_at > now)
    ]
    paused.sort(key=lambda each: each.wake_at or float("inf"))
    return {each.step.agent: each for each in paused}


def companions(everything: list[Work], agent: str) -> list[Work]:
    return [each for each in everything if moves.is_paused(each) and each.step.agent == agent]


def next_waking(everything: list[Work]) -> float | None:
    return min((each.wake_at or 0 for each in everything if each.stage == "parked"), default=None)
