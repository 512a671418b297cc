"""The store actor: every change is committed before it is acknowledged or announced."""

import asyncio
import contextlib
import dataclasses
import itertools
import json
import logging
import sqlite3
import time
from collections.abc import AsyncIterator

import aiosqlite

from devplane.actors.database import MIGRATIONS, reading
from devplane.actors.store import pending
from devplane.actors.store.decisions import file_sighting
from devplane.broker.actor import Actor
from devplane.schemas import messages
from devplane.schemas.errors import UserError
from devplane.schemas.records import Note, Sighting
from devplane.schemas.work import Work

PENDING_CHECK_SECONDS = 2.0
BATCH = 200

SAVE_WORK = """
    INSERT INTO work
    VALUES (:id, :revision, :created_at, :phase, :active, :removed, :session, :record)
    ON CONFLICT (id) DO UPDATE SET revision = :revision, phase = :phase, active = :active,
        removed = :removed, session = :session, record = :record
    WHERE revision < :revision
"""

log = logging.getLogger(__name__)


class Store(Actor):
    async def start(self) -> None:
        self._writing, self._filing = asyncio.Lock(), asyncio.Lock()
        self._sequence = 0
        await self._open()
        self.bus.serve(messages.RecordSightings, lambda m: self._record(m.sightings, late=False))
        self.bus.serve(messages.FilePending, self._catch_up)
        self.bus.serve(messages.AddNotes, self._add_notes)
        self.bus.serve(messages.SaveWork, self._save_work)
        self.bus.serve(messages.LoadWork, lambda m: asyncio.to_thread(self._load_work, m))
        self.bus.serve(messages.ReadProgress, lambda m: asyncio.to_thread(self._progress, m))
        self.bus.spawn(self._keep_filing())

    async def stop(self) -> None:
        await self._database.close()

    async def _open(self) -> None:
        path = self.layout.database
        with reading(path) as reader:  # refuses a newer or damaged file before anything is written
            applied = reader.migrations
        if not path.exists():
            path.touch(0o600)
        self._database = await aiosqlite.connect(path, isolation_level="IMMEDIATE")
        await self._database.executescript(
            """PRAGMA journal_mode = WAL; PRAGMA synchronous = NORMAL;
            CREATE TABLE IF NOT EXISTS migrations (name TEXT PRIMARY KEY)"""
        )
        for name, script in MIGRATIONS.items():
            if name not in applied:
                await self._database.executescript(
                    f"BEGIN; {script} INSERT INTO migrations VALUES ('{name}'); COMMIT;"
                )

    @contextlib.asynccontextmanager
    async def _transaction(self) -> AsyncIterator[None]:
        async with self._writing:
            before = self._sequence
            try:
                yield
                await self._database.commit()
            except BaseException:
                await self._database.rollback()
                raise
            if self._sequence != before:
                self.bus.publish(messages.Committed(self._sequence))

    async def _add_note(self, work_id: str, note: Note) -> None:
        query = "INSERT INTO events (at, work_id, label, text, tone) VALUES (?, ?, ?, ?, ?)"
        cursor = await self._database.execute(
            query, (time.time(), work_id, note.label, note.text, note.tone)
        )
        self._sequence = cursor.lastrowid or 0

    async def _add_notes(self, message: messages.AddNotes) -> None:
        async with self._transaction():
            query = "INSERT OR IGNORE INTO sightings VALUES (?)"
            if (await self._database.execute(query, (message.id,))).rowcount:
                for note in message.notes:
                    await self._add_note(message.work_id, note)

    async def _record(self, sightings: list[Sighting], late: bool) -> None:
        async with self._transaction():
            for sighting in sightings:
                if news := await file_sighting(self._database, sighting, late):
                    await self._add_note(*news)

    async def _catch_up(self, _: messages.FilePending) -> None:
        if self.layout.journal.exists():
            await self._record(list(pending.sightings(self.layout.journal)), late=False)
        await self._file_pending()

    async def _file_pending(self) -> None:
        """A crash half way is harmless: the file is read again, and known ids are skipped."""
        async with self._filing:
            for _ in range(2):  # one left from before, then the current one
                if not pending.is_waiting(self.layout.root):
                    return
                claimed = pending.claim(self.layout.root)
                sightings = pending.sightings(claimed)
                while batch := list(itertools.islice(sightings, BATCH)):
                    await self._record(batch, late=True)
                await self._database.execute_fetchall("PRAGMA wal_checkpoint")  # onto the disk
                claimed.unlink()

    async def _keep_filing(self) -> None:
        while True:
            try:
                await self._file_pending()
            except (OSError, sqlite3.Error):
                log.exception("the pending decisions could not be filed; they are kept")
                await asyncio.sleep(30)
            await asyncio.sleep(PENDING_CHECK_SECONDS)

    async def _save_work(self, message: messages.SaveWork) -> None:
        work = message.work
        fields = dataclasses.asdict(work)
        columns = {"record": json.dumps(fields), "active": work.active, "session": work.session}
        async with self._transaction():
            cursor = await self._database.execute(SAVE_WORK, fields | columns)
            if cursor.rowcount:
                for note in message.notes:
                    await self._add_note(message.work.id, note)
        self.bus.publish(messages.Committed(self._sequence))

    def _load_work(self, message: messages.LoadWork) -> list[Work]:
        with reading(self.layout.database) as reader:
            return (
                reader.work("id = ?", message.work_id)
                if message.work_id
                else reader.work("NOT removed OR active")
            )

    def _progress(self, message: messages.ReadProgress) -> messages.Progress:
        with reading(self.layout.database) as reader:
            found = reader.work("id = ?", message.work_id)
            if not found:
                raise UserError(f"no work has the id {message.work_id}")
            events = reader.events(message.work_id, message.after, BATCH)
        return messages.Progress(found[0], events, more=len(events) == BATCH)
