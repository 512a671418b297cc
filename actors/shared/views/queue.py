"""The landing queues, and a piece of work's way through one, as JSON."""

from typing import Any

from devplane.actors.shared import landable
from devplane.schemas.queue import Line, Queue
from devplane.schemas.work.landing import Repair
from devplane.schemas.work.record import Work


def queue_view(queues: list[Queue], open_work: list[Work]) -> list[dict[str, Any]]:
    """In the order of landing, branch by branch. Those that are with their agents come last."""
    lines = {line.id: (at, line) for queue in queues for at, line in enumerate(queue.lines)}
    inside = [w for w in open_work if landable.is_queued(w) or landable.is_repairing(w)]

    def order(work: Work) -> tuple[object, ...]:
        place = lines[work.id][0] if work.id in lines else len(lines)
        return work.repository, work.checkout.base_branch, place, work.created_at

    return [
        {"id": work.id, "state": line.state, "reason": line.reason, "title": work.title}
        | {"repository": work.repository, "base_branch": work.checkout.base_branch}
        for work in sorted(inside, key=order)
        for line in [_line(work, lines[work.id][1] if work.id in lines else None)]
    ]


def _line(work: Work, stored: Line | None) -> Line:
    if not landable.is_queued(work) and (repair := work.landing.mending):
        return Line(work.id, "repairing", landable.trouble_of(work, repair))
    if wait := work.landing.wait:
        return Line(work.id, "paused" if wait.is_base_red else "waiting", wait.reason)
    return stored or Line(work.id, "queued")


def landing_view(work: Work) -> dict[str, Any]:
    landing = work.landing
    landed = landing.landed if work.outcome == "landed" else None
    check = landed and {"commands": landed.commands, "tree": landed.tree, "passed": landed.is_green}
    return {
        "outcome": work.outcome,
        "landed_commit": (landed and landed.commit) or None,
        "landed": landed
        and {
            "by": landed.ask.user or None,
            "means": landed.ask.means,
            "at": landed.at or None,
            "forced": landed.ask.is_forced,
            "check": check if landed.commands else None,
        },
        "in_queue": landable.is_queued(work),
        "conflicts": landing.conflicts,
        "repairs": list(map(repair_view, landing.repairs)),
    }


def repair_view(repair: Repair) -> dict[str, Any]:
    names = "cause", "conflicts", "others", "before", "onto"
    return {name: getattr(repair, name) for name in names} | {"after": repair.after or None}
