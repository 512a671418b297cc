"""Keeping each session's record, and its totals by the hour, within one transaction."""

import json
import time
from collections.abc import Iterable

import aiosqlite
from msgspec import convert, to_builtins

from devplane.actors.shared.records.database import Reader
from devplane.actors.shared.sessions import gaps
from devplane.actors.shared.sessions.liveness import settle
from devplane.actors.store import lifecycle
from devplane.schemas.observations import Measure, Observation
from devplane.schemas.records import Sighting
from devplane.schemas.sessions import Session, Tally
from devplane.schemas.work.record import Work

AMONG = "IN (SELECT value FROM json_each(?))"
ADD_TO_HOUR = """
    INSERT INTO hours VALUES (?, ?, ?, ?, ?, ?) ON CONFLICT DO UPDATE SET
        turns = turns + excluded.turns, tokens = tokens + excluded.tokens,
        usd = coalesce(usd + excluded.usd, usd, excluded.usd),
        interruptions = interruptions + excluded.interruptions
"""


class Sessions:
    def __init__(self, database: aiosqlite.Connection, committed: Reader) -> None:
        """Records are read through `committed`, since none is written until `save`."""
        self._database, self._committed = database, committed
        self.touched: dict[str, Session] = {}
        self._before: dict[str, tuple[Tally, int]] = {}
        self._interruptions: list[tuple[str, float]] = []

    def load(self, where: str, *values: object) -> None:
        query = f"SELECT record FROM sessions WHERE {where}"
        for (record,) in self._committed.rows("watching", query, *values):
            session = convert(json.loads(record), Session)
            self.touched[session.id] = session
            self._before[session.id] = session.tally, session.tokens

    def _load_each(self, ids: Iterable[str]) -> None:
        if missing := set(ids) - self.touched.keys():
            self.load(f"id {AMONG}", json.dumps(list(missing)))

    def _get(self, session_id: str, vendor: str, at: float) -> Session:
        if session_id not in self.touched:
            self.touched[session_id] = Session(session_id, vendor, at, at)
        return self.touched[session_id]

    def follow(self, reports: list[Sighting | Observation], heard_since: float = 0) -> None:
        """Each report is new. The telemetry of one from before `heard_since` has been lost."""
        reports = sorted((each for each in reports if each.session), key=lambda each: each.at)
        self._load_each(each.session for each in reports)
        for seen in reports:
            session = self._get(seen.session, seen.vendor, seen.at)
            if session.updated_at > time.time():
                lifecycle.rewind(session, min(seen.at, time.time()))
            if getattr(seen, "kind", "") not in ("started", "ended") or session.state == "working":
                session.busy_at = max(session.busy_at, seen.at)
                session.has_gap |= seen.at < heard_since
            waits = list(session.waits)
            if isinstance(seen, Observation):
                lifecycle.observe(session, seen)
            else:
                lifecycle.sight(session, seen)
            asked = not session.work_id and any(each not in waits for each in session.waits)
            if asked or (isinstance(seen, Sighting) and seen.channel == "person" and seen.work_id):
                self._interruptions.append((session.id, seen.at))

    def note_gap(self, start: float, end: float) -> None:
        is_whole = "json_extract(record, '$.has_gap') IS NOT 1"
        recent = "state = 'working' OR updated_at > ?"
        self.load(f"({recent}) AND {is_whole}", start - gaps.EXPORT_SECONDS)
        for session in self.touched.values():
            session.has_gap |= session.started_at < end and gaps.was_spending(session, start)

    def answer(self, answers: list[Observation]) -> None:
        """An exporter says that a prompt has been answered. A repeat changes nothing."""
        self._load_each(each.session for each in answers)
        for seen in answers:
            if seen.session in self.touched:
                lifecycle.observe(self.touched[seen.session], seen)

    async def is_new(self, seen: Observation) -> bool:
        query = "INSERT OR IGNORE INTO observations VALUES (?, ?, ?, ?)"
        cursor = await self._database.execute(query, (seen.id, seen.at, seen.session, seen.kind))
        return bool(cursor.rowcount)

    async def count(self, measures: list[Measure], heard_since: float = 0) -> None:
        query = f"SELECT id, turns, input, output, cached, usd FROM measures WHERE id {AMONG}"
        rows = await self._database.execute_fetchall(query, (json.dumps([m.id for m in measures]),))
        known, fresh, now = {row[0]: tuple(row[1:]) for row in rows}, [], time.time()
        self._load_each(each.session for each in measures)
        for each in measures:
            turns, inputs, outputs, cached, usd = known.get(each.id, (0, 0, 0, 0, None))
            grown = (
                max(turns, each.turns),
                max(inputs, each.input),
                max(outputs, each.output),
                max(cached, each.cached),
                usd if each.usd is None else max(usd or 0, each.usd),
            )
            if grown == known.get(each.id):
                continue
            known[each.id] = grown
            fresh.append((each.id, now, *grown))
            session = self._get(each.session, each.vendor, each.at)
            if not session.reports_turns:  # no hook says what it did while nothing listened
                session.has_gap |= 0 < session.busy_at < heard_since < each.at
            session.busy_at = max(session.busy_at, each.at)
            session.updated_at = max(session.updated_at, each.at)
            session.model = each.model or session.model
            if each.source not in session.tallies:
                session.tallies[each.source] = Tally()
            tally = session.tallies[each.source]
            tally.turns += grown[0] - turns
            tally.input += grown[1] - inputs
            tally.output += grown[2] - outputs
            tally.cached += grown[3] - cached
            if grown[4] is not None:
                tally.usd = (tally.usd or 0) + grown[4] - (usd or 0)
        await self._database.executemany(
            "INSERT OR REPLACE INTO measures VALUES (?, ?, ?, ?, ?, ?, ?)", fresh
        )

    def adopt(self, work: Work) -> None:
        """A driven conversation is a session too, and its cost one more view of the same."""
        if not work.talk.conversations:
            return
        conversation, now = work.talk.conversations[-1], time.time()
        self._load_each([conversation.id])
        session = self._get(conversation.id, conversation.agent, now)
        session.vendor, session.work_id = conversation.agent, work.id
        session.project, session.cwd = work.repository, work.checkout.worktree
        if work.active:  # the work's own record says what it is doing, for as long as it is
            session.updated_at, session.state, session.waits = now, "ended", []
        session.tallies["acp"] = Tally(usd=conversation.usage.usd)

    def bury(self) -> None:
        """Keep only the sessions whose process has gone."""
        self.touched = {key: each for key, each in self.touched.items() if settle(each)}

    async def save(self) -> None:
        hours = [(int(at // 3600), key, 0, 0, None, 1) for key, at in self._interruptions]
        for key, session in self.touched.items():
            (before, counted), after = self._before.get(key, (Tally(), 0)), session.tally
            if (tokens := session.tokens - counted) or after != before:
                usd = None if after.usd is None else after.usd - (before.usd or 0)
                hour = int(session.updated_at // 3600)
                hours.append((hour, key, after.turns - before.turns, tokens, usd, 0))  # type: ignore[arg-type]
        if hours:
            await self._database.executemany(ADD_TO_HOUR, hours)
        if self.touched:
            await self._database.executemany(
                "INSERT OR REPLACE INTO sessions VALUES (?, ?, ?, ?)",
                [
                    (key, each.shown_state, each.updated_at, json.dumps(to_builtins(each)))
                    for key, each in self.touched.items()
                ],
            )
