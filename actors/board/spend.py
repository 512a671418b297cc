"""Cost and interruptions over time. A cost that was never reported is unknown, not zero."""

import bisect
import datetime
import time
from collections import defaultdict
from dataclasses import dataclass, field
from typing import Any

from devplane.actors.shared.records.database import Reader

HOUR = 3_600
HOURS = "SELECT hour, session, turns, tokens, usd, interruptions FROM hours WHERE hour >= ?"
SESSIONS = """
    SELECT id, updated_at, json_extract(record, '$.vendor'),
        coalesce(nullif(json_extract(record, '$.project'), ''), json_extract(record, '$.cwd'), ''),
        EXISTS (
            SELECT 1 FROM json_each(record, '$.tallies')
            WHERE json_extract(value, '$.usd') IS NOT NULL
        ),
        json_extract(record, '$.has_gap') AND json_extract(record, '$.work_id') = ''
    FROM sessions WHERE updated_at >= ?
"""


@dataclass
class Sum:
    usd: float | None = None
    turns: int = 0
    tokens: int = 0
    interruptions: int = 0
    sessions: set[str] = field(default_factory=set)

    def add(self, other: "Sum") -> None:
        if other.usd is not None:
            self.usd = (self.usd or 0) + other.usd
        self.turns += other.turns
        self.tokens += other.tokens
        self.interruptions += other.interruptions
        self.sessions |= other.sessions

    def view(self, priced: set[str]) -> dict[str, Any]:
        return {
            "usd": None if self.usd is None else round(self.usd, 6),
            "turns": self.turns,
            "tokens": self.tokens,
            "interruptions": self.interruptions,
            "sessions": len(self.sessions),
            "unknown": len(self.sessions - priced),
        }


def bucket_starts(days: int) -> list[float]:
    """The last 24 hours, or this machine's calendar days."""
    if days == 1:
        return [(time.time() // HOUR - back) * HOUR for back in range(23, -1, -1)]
    today = datetime.datetime.combine(datetime.date.today(), datetime.time())
    return [(today - datetime.timedelta(back)).timestamp() for back in range(days - 1, -1, -1)]


def over(reader: Reader, days: int) -> dict[str, Any]:
    starts = bucket_starts(days)
    sessions = reader.rows("watching", SESSIONS, starts[0])
    owners = {key: (project, vendor) for key, _, vendor, project, *_ in sessions}
    priced = {key for key, *_, has_cost, _ in sessions if has_cost}
    parts: defaultdict[tuple[int, str, str], Sum] = defaultdict(Sum)

    def add(at: float, session: str, amount: Sum) -> None:
        bucket = max(bisect.bisect_right(starts, at) - 1, 0)
        parts[bucket, *owners.get(session, ("", ""))].add(amount)

    counted = set()
    for hour, key, turns, tokens, usd, asked in reader.rows("watching", HOURS, starts[0] // HOUR):
        add(hour * HOUR, key, Sum(usd, turns, tokens, asked, {key}))
        counted.add(key)
        if usd is not None:
            priced.add(key)
    for key, at, *_ in sessions:
        if key not in counted:  # it reported nothing at all, and still cost something
            add(at, key, Sum(sessions={key}))
    priced -= {key for key, *_, is_partial in sessions if is_partial}
    total = Sum()
    for part in parts.values():
        total.add(part)
    return {
        "unit": "hour" if days == 1 else "day",
        "starts": starts,
        "total": total.view(priced),
        "by_project": _groups([(b, p, s) for (b, p, _), s in parts.items()], len(starts), priced),
        "by_agent": _groups([(b, v, s) for (b, _, v), s in parts.items()], len(starts), priced),
    }


def _groups(parts: list[tuple[int, str, Sum]], size: int, priced: set[str]) -> list[dict[str, Any]]:
    totals: defaultdict[str, Sum] = defaultdict(Sum)
    series: defaultdict[str, list[Sum]] = defaultdict(lambda: [Sum() for _ in range(size)])
    for bucket, name, amount in parts:
        totals[name].add(amount)
        series[name][bucket].add(amount)
    names = sorted(totals, key=lambda n: (-(totals[n].usd or 0), -totals[n].interruptions, n))
    return [
        {"name": name, **totals[name].view(priced)}
        | {"series": [each.view(priced) for each in series[name]]}
        for name in names
    ]
