"""What needs a person, derived from the records so that an item clears by itself."""

from devplane.actors.database import Reader
from devplane.schemas.records import InboxItem, Level, Work

LEVELS = ("critical", "high", "normal")


def inbox(reader: Reader) -> list[InboxItem]:
    open_work = reader.work("phase NOT IN ('done', 'cancelled')")
    items = [item for work in open_work for item in _items(work)]
    return sorted(items, key=lambda item: (LEVELS.index(item.level), item.at))


def _items(work: Work) -> list[InboxItem]:
    if work.active:
        return [
            InboxItem(
                each.id,
                "permission",
                "high",
                each.at,
                f"{each.tool}: {each.subject}",
                each.reason,
                f"devplane decide {each.id} allow|deny",
                work.id,
            )
            for each in work.questions
        ]
    red = bool(work.attempts) and work.attempts[-1].report.outcome != "passed"
    kind = "ready_for_review" if work.phase == "review" else "gate_failed" if red else "run_failed"
    show = f"devplane work show {work.id}"
    level: Level = "normal" if work.phase == "review" else "high"
    return [
        InboxItem(work.id, kind, level, work.created_at, work.title, work.reason, show, work.id)
    ]
