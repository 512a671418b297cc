"""One consistent look at everything that the event stream carries."""

import json
import zlib
from typing import Any

from msgspec import to_builtins

from devplane.actors.board import groups, setup
from devplane.actors.board.summaries import summary
from devplane.actors.board.verdicts import Verdicts
from devplane.actors.shared.inbox.items import inbox
from devplane.actors.shared.records.database import OPEN_WORK, Reader
from devplane.actors.shared.sessions.sessions import current, session_view
from devplane.schemas.layout import Layout
from devplane.schemas.work.record import Work

MAX_CLOSED = 50
LISTED = f"""
    SELECT id, revision, (SELECT max(sequence) FROM events WHERE work_id = work.id) FROM work
    WHERE {OPEN_WORK} OR id IN (
        SELECT id FROM work WHERE phase IN ('done', 'cancelled') ORDER BY created_at DESC LIMIT ?
    ) ORDER BY created_at DESC
"""
# A second sighting of a call changes its row without adding one.
DECISIONS_MARK = """SELECT max(id), total(channels), min(id)
    FROM (SELECT id, channels FROM decisions ORDER BY id DESC LIMIT 1000)"""
SPEND_MARK = """SELECT max(hour), count(*), total(usd), total(tokens), total(interruptions)
    FROM hours WHERE hour >= (SELECT max(hour) - 1 FROM hours)"""


class Snapshots:
    def __init__(self, layout: Layout, verdicts: Verdicts) -> None:
        self._layout, self._verdicts = layout, verdicts
        self.work: dict[str, Work] = {}  # kept, since a record with its gate output is large

    def take(self, reader: Reader) -> dict[str, str]:
        """Each topic, as JSON."""
        rows = reader.rows("work", LISTED, MAX_CLOSED)
        listed = {key: self._record(reader, key, revision) for key, revision, _ in rows}
        self.work = listed
        sessions = current(reader, self._layout, [*listed.values()])
        folders = {each.project for each in sessions} | {w.repository for w in listed.values()}
        items = inbox(reader, self._layout, snoozed=True, is_stale=self._is_known_stale)
        summaries = [self._row(listed[key], sequence) for key, _, sequence in rows]
        topics = {
            "inbox": list(map(to_builtins, items)),
            "sessions": list(map(session_view, sessions)),
            "work": summaries,
            "queues": groups.queues(reader, [*listed.values()]),
            "marks": {
                "work": _mark(
                    [(w.id, w.revision, self._verdicts.known(w)) for w in listed.values()]
                ),
                "decisions": _mark([*map(tuple, reader.rows("decisions", DECISIONS_MARK))]),
                "spend": _mark([len(sessions), *map(tuple, reader.rows("watching", SPEND_MARK))]),
                "setup": _mark(setup.stamps(folders, self._layout)),
            },
        }
        return {name: json.dumps(value, separators=(",", ":")) for name, value in topics.items()}

    def _is_known_stale(self, work: Work, _: Layout) -> bool:
        return self._verdicts.known(work) is False

    def _record(self, reader: Reader, work_id: str, revision: int) -> Work:
        kept = self.work.get(work_id)
        return kept if kept and kept.revision == revision else reader.work("id = ?", work_id)[0]

    def _row(self, work: Work, sequence: int | None) -> dict[str, Any]:
        return summary(work, self._verdicts.known(work), self._layout) | {"sequence": sequence}


def _mark(facts: object) -> str:
    return f"{zlib.crc32(ascii(facts).encode()):08x}"
