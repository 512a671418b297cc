"""The store actor: every change is committed before it is acknowledged or announced."""

import asyncio
import contextlib
import itertools
import json
import logging
import os
import sqlite3
import time
from collections.abc import AsyncIterator

import aiosqlite
from msgspec import to_builtins

from devplane.actors.shared.briefs import memory
from devplane.actors.shared.inbox import snoozes
from devplane.actors.shared.projects import datapolicy
from devplane.actors.shared.projects.repository import load_machine_file
from devplane.actors.shared.records import pending
from devplane.actors.shared.records.database import MIGRATIONS, OF_RUN, Reader, reading
from devplane.actors.shared.rules.prompts import advise_on
from devplane.actors.shared.sessions import gaps
from devplane.actors.shared.sessions.liveness import LIVE
from devplane.actors.shared.survivors import Survivor
from devplane.actors.shared.worktrees import kept
from devplane.actors.store import retention, scrubbing
from devplane.actors.store.consent import Consent
from devplane.actors.store.decisions import file_sighting, is_new
from devplane.actors.store.sessions import Sessions
from devplane.hookclient.engine.datapolicy import ACTION, EXPORT, OBSERVE, REMOTE, STORE
from devplane.hookclient.secrets import redact
from devplane.schemas import messages
from devplane.schemas.errors import UserError
from devplane.schemas.observations import Observation, read_lines
from devplane.schemas.queue import Queue
from devplane.schemas.records import Note, Sighting
from devplane.schemas.work.record import Work

PENDING_CHECK_SECONDS, PRUNE_SECONDS = 2.0, 3_600
BATCH = 200

WORK_COLUMNS = ("id", "revision", "created_at", "phase", "active", "removed", "session")
SAVE_WORK = """
    INSERT INTO work
    VALUES (:id, :revision, :created_at, :phase, :active, :removed, :session, :record)
    ON CONFLICT (id) DO UPDATE SET revision = :revision, phase = :phase, active = :active,
        removed = :removed, session = :session, record = :record
    WHERE revision < :revision
"""
NOTE_CHANGE = "INSERT OR REPLACE INTO work_changes VALUES (?, ?)"
SAVE_QUEUE = """
    INSERT INTO queues VALUES (?1, ?2, ?3)
    ON CONFLICT (id) DO UPDATE SET revision = ?2, record = ?3 WHERE revision < ?2
"""

log = logging.getLogger(__name__)


class Store(Survivor):
    async def start(self) -> None:
        self._writing, self._filing = asyncio.Lock(), asyncio.Lock()
        self._sequence, self._news = 0, set[str]()
        self._logged: set[str] = set()
        await self._open()
        self.bus.serve(
            messages.RecordSightings, lambda m: self._record(m.sightings, m.observations, False)
        )
        self.bus.serve(messages.RecordMeasures, self._count)
        self.bus.serve(messages.RecordGap, self._note_gap)
        self.bus.serve(messages.FilePending, self._catch_up)
        self.bus.serve(messages.AddNotes, self._add_notes)
        self.bus.serve(messages.SaveWork, self._save_work)
        self.bus.serve(messages.LoadWork, self._load_work)
        self.bus.serve(messages.SaveQueue, self._save_queue)
        self.bus.serve(messages.LoadQueues, self._load_queues)
        self.bus.serve(messages.ReadProgress, self._progress)
        self.bus.keep_running(self._keep_filing)
        self.bus.keep_running(self._keep_pruning)
        self.bus.keep_running(self._scrub)

    async def stop(self) -> None:
        self._reader.connection.close()
        await self._database.close()

    async def _open(self) -> None:
        path = self.layout.database
        with reading(path) as reader:  # refuses a newer or damaged file before anything is written
            applied = reader.migrations
        try:
            os.close(self.layout.open(path, os.O_RDWR))
        except OSError as error:
            raise UserError(f"{path} cannot be used: {error.strerror}") from None
        self._database = await aiosqlite.connect(path, isolation_level="IMMEDIATE")
        await self._database.executescript(
            """PRAGMA journal_mode = WAL; PRAGMA synchronous = NORMAL; PRAGMA secure_delete = FAST;
            CREATE TABLE IF NOT EXISTS migrations (name TEXT PRIMARY KEY)"""
        )
        for name, script in MIGRATIONS.items():
            if name not in applied:
                await self._database.executescript(
                    f"BEGIN; {script} INSERT INTO migrations VALUES ('{name}'); COMMIT;"
                )
        # For single records. It sees only what is committed, and is quicker than a thread.
        self._reader = Reader(sqlite3.connect(f"{path.as_uri()}?mode=ro", uri=True), [*MIGRATIONS])

    @contextlib.asynccontextmanager
    async def _transaction(self, of_queue: bool = False) -> AsyncIterator[Sessions]:
        async with self._writing:
            self._news.clear()
            before, sessions = self._database.total_changes, Sessions(self._database, self._reader)
            try:
                yield sessions
                await sessions.save()
                await self._database.commit()
            except BaseException:
                self._logged.clear()
                await self._database.rollback()
                raise
            if self._database.total_changes != before:
                self.bus.publish(messages.Committed(self._sequence, list(self._news), of_queue))

    def _consent(self) -> Consent:
        return Consent(self._database, self.layout, self._logged)

    async def _add_note(self, work_id: str, note: Note) -> None:
        query = "INSERT INTO events (at, work_id, label, text, tone) VALUES (?, ?, ?, ?, ?)"
        cursor = await self._database.execute(
            query, (time.time(), work_id, note.label, redact(note.text), note.tone)
        )
        self._sequence = cursor.lastrowid or 0
        self._news.add(work_id)

    async def _add_notes(self, message: messages.AddNotes) -> None:
        async with self._transaction():
            if await is_new(self._database, message.id):
                query = "SELECT json_extract(record, '$.repository') FROM work WHERE id = ?"
                consent = self._consent()
                for (project,) in self._reader.rows("work", query, message.work_id):
                    for note in await consent.notes(project, message.notes):
                        await self._add_note(message.work_id, note)

    async def _record(
        self, sightings: list[Sighting], observations: list[Observation], late: bool
    ) -> None:
        async with self._transaction() as sessions:
            fresh: list[Sighting | Observation] = []
            for sighting in sightings:
                if await is_new(self._database, sighting.id):
                    fresh.append(sighting)
                    if news := await file_sighting(self._database, sighting, late):
                        await self._add_note(*news)
            fresh += [each for each in observations if await sessions.is_new(each)]
            await self._log_routine(fresh)
            watched = [each for each in fresh if not getattr(each, "unwatched", False)]
            sessions.follow(watched, gaps.last(self.layout).since if late else 0)
            for session in sessions.touched.values():
                for wait in session.waits:
                    if wait.tool and not (wait.advice or wait.is_question or session.work_id):
                        wait.advice = await asyncio.to_thread(advise_on, wait, session, self.layout)

    async def _log_routine(self, fresh: list[Sighting | Observation]) -> None:
        """The edge has judged these already. It logs only denials, to spare the hook."""
        consent = self._consent()
        for project in {each.project for each in fresh if each.session}:
            await consent.allows(project, OBSERVE, "events")
            await consent.allows(project, STORE, "events")
        for project in {e.project for e in fresh if getattr(e, "channel", "") == "github"}:
            await consent.allows(project, EXPORT, "GitHub", REMOTE, grant=datapolicy.OPTED_IN)

    async def _count(self, message: messages.RecordMeasures) -> None:
        async with self._transaction() as sessions:
            measures = await self._consent().measures(message.measures)
            await sessions.count(measures, gaps.last(self.layout).since)
            sessions.answer(message.answers)

    async def _note_gap(self, gap: messages.RecordGap) -> None:
        async with self._transaction() as sessions:
            sessions.note_gap(gap.start, gap.end)

    async def _catch_up(self, _: messages.FilePending) -> None:
        if self.layout.journal.exists():
            await self._record(*read_lines(self.layout.journal.read_bytes().split(b"\n")), False)
        await self._file_pending()

    async def _file_pending(self) -> None:
        """A crash half way is harmless: the file is read again, and known ids are skipped."""
        async with self._filing:
            for _ in range(2):  # one left from before, then the current one
                if not pending.is_waiting(self.layout.root):
                    return
                claimed = pending.claim(self.layout.root)
                with claimed.open("rb") as lines:
                    while batch := list(itertools.islice(lines, BATCH)):
                        await self._record(*read_lines(batch), late=True)
                await self._database.execute_fetchall("PRAGMA wal_checkpoint")  # onto the disk
                claimed.unlink()

    async def _keep_filing(self) -> None:
        while True:
            try:
                await self._file_pending()
                async with self._transaction() as sessions:
                    sessions.load(LIVE)
                    sessions.bury()
            except (OSError, sqlite3.Error) as error:
                log.error("the pending decisions could not be filed, and are kept: %s", error)
            await asyncio.sleep(PENDING_CHECK_SECONDS)

    async def _scrub(self) -> None:
        if not await scrubbing.is_due(self._database):
            return
        await self._set("secure_delete = ON")  # so that no freed page keeps the old text
        for table, column in scrubbing.COLUMNS:
            row = -1
            while row:
                async with self._transaction():
                    row = await scrubbing.step(self._database, table, column, row)
        await self._set(f"user_version = {scrubbing.GENERATION}")
        await self._set("secure_delete = FAST")
        await self._set("wal_checkpoint")

    async def _set(self, pragma: str) -> None:
        async with self._writing:
            await self._database.execute_fetchall(f"PRAGMA {pragma}")

    async def _keep_pruning(self) -> None:
        now = time.time()
        while True:
            before, now = now, time.time()
            try:
                await self._prune(min(before, now))  # a clock that leaps ahead for a while is moot
            except (OSError, sqlite3.Error, UserError) as error:
                log.error("nothing was pruned: %s", error)
            await asyncio.sleep(PRUNE_SECONDS)

    async def _prune(self, now: float) -> None:
        self._logged.clear()
        snoozes.forget_expired(self.layout)
        memory.stored(self.layout)  # which erases what has expired
        self.layout.remove(self.layout.root / "cache/logged")
        days = load_machine_file(self.layout).retention.days
        await asyncio.to_thread(kept.expire, self.layout, days)
        for statement in retention.STATEMENTS if days else ():
            pruned, cutoff = retention.STEP, {"cutoff": now - days * 86_400}
            while pruned == retention.STEP:
                async with self._transaction():
                    pruned = (await self._database.execute(statement, cutoff)).rowcount

    async def _save_work(self, message: messages.SaveWork) -> None:
        consent = self._consent()
        work = consent.work(message.work)
        columns = {name: getattr(work, name) for name in WORK_COLUMNS}
        columns["record"] = json.dumps(to_builtins(work))
        async with self._transaction() as sessions:
            self._news.add(work.id)
            cursor = await self._database.execute(SAVE_WORK, columns)
            if cursor.rowcount:
                await self._database.execute(NOTE_CHANGE, (work.id, time.time()))
                sessions.adopt(work)
                if not work.revision:
                    await consent.allows(work.repository, ACTION, work.id, grant=datapolicy.STARTED)
                for note in await consent.notes(work.repository, message.notes):
                    await self._add_note(work.id, note)

    async def _save_queue(self, message: messages.SaveQueue) -> None:
        queue = self._consent().queue(message.queue)
        async with self._transaction(of_queue=True):
            values = queue.id, queue.revision, json.dumps(to_builtins(queue))
            await self._database.execute(SAVE_QUEUE, values)
        if queue.moving:  # git is about to act on it, so it must outlast a power cut too
            await self._database.execute_fetchall("PRAGMA wal_checkpoint")

    async def _load_queues(self, _: messages.LoadQueues) -> list[Queue]:
        return self._reader.queues()

    async def _load_work(self, message: messages.LoadWork) -> list[Work]:
        if message.work_id:
            return self._reader.work("id = ?", message.work_id)
        if message.run:
            return self._reader.work(OF_RUN, message.run)
        return await asyncio.to_thread(self._unfinished_work)

    def _unfinished_work(self) -> list[Work]:
        with reading(self.layout.database) as reader:
            return reader.work("NOT removed OR active")

    async def _progress(self, message: messages.ReadProgress) -> messages.Progress:
        found = self._reader.work("id = ?", message.work_id)
        if not found:
            raise UserError(f"no work has the id {message.work_id}. See `devplane work list`.")
        events = self._reader.events(message.work_id, message.after, BATCH)
        return messages.Progress(found[0], events, more=len(events) == BATCH)
