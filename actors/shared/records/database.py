"""The database's schema, and reading it from any process. Only the store actor writes."""

import contextlib
import json
import os
import shlex
import sqlite3
import time
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any, TypeVar

from msgspec import MsgspecError, convert
from msgspec.json import decode

from devplane.actors.shared.system.diskspace import is_full
from devplane.schemas.errors import AmbiguousError, UserError
from devplane.schemas.queue import Queue
from devplane.schemas.records import Decision, Event, Note
from devplane.schemas.sessions import Session
from devplane.schemas.work.record import Work
from devplane.schemas.work.upgrade import read_work

T = TypeVar("T")
LAST_CHARACTER = "\U0010ffff"
READER_CACHE_KB = 200  # a reader lasts for one look, and a thread keeps what it once allocated
OPEN_WORK = "active OR phase NOT IN ('done', 'cancelled')"
OF_RUN = "json_extract(record, '$.group.run.id') = ?"
RECENT_SECONDS, MOST_RECENT = 86_400, 20

# Append only. A released migration is never edited, renamed or reordered.
MIGRATIONS = {
    "decisions": """
        CREATE TABLE decisions (
            id INTEGER PRIMARY KEY,
            at REAL NOT NULL,
            verdict TEXT NOT NULL,
            rule TEXT,
            tool TEXT NOT NULL,
            subject TEXT NOT NULL,
            reason TEXT NOT NULL,
            call_id TEXT,
            late INTEGER NOT NULL,
            vendor TEXT NOT NULL,
            session TEXT NOT NULL,
            project TEXT NOT NULL,
            cwd TEXT NOT NULL,
            work_id TEXT,
            channels INTEGER NOT NULL
        );
        CREATE INDEX decisions_by_time ON decisions (at);
        CREATE INDEX decisions_by_call ON decisions (session, call_id);
        CREATE INDEX decisions_by_session ON decisions (session, at);
        CREATE TABLE sightings (id TEXT PRIMARY KEY) WITHOUT ROWID;
    """,
    "work": """
        CREATE TABLE work (
            id TEXT PRIMARY KEY,
            revision INTEGER NOT NULL,
            created_at REAL NOT NULL,
            phase TEXT NOT NULL,
            active INTEGER NOT NULL,
            removed INTEGER NOT NULL,
            session TEXT NOT NULL,
            record TEXT NOT NULL
        );
        CREATE INDEX work_by_session ON work (session);
        CREATE INDEX work_by_phase ON work (phase);
        CREATE TABLE events (
            sequence INTEGER PRIMARY KEY AUTOINCREMENT,
            at REAL NOT NULL,
            work_id TEXT NOT NULL,
            label TEXT NOT NULL,
            text TEXT NOT NULL,
            tone TEXT NOT NULL
        );
        CREATE INDEX events_by_work ON events (work_id, sequence);
    """,
    "watching": """
        CREATE TABLE sessions (
            id TEXT PRIMARY KEY,
            state TEXT NOT NULL,
            updated_at REAL NOT NULL,
            record TEXT NOT NULL
        );
        CREATE INDEX sessions_by_state ON sessions (state, updated_at);
        CREATE INDEX sessions_by_time ON sessions (updated_at);
        CREATE TABLE observations (
            id TEXT NOT NULL UNIQUE,
            at REAL NOT NULL,
            session TEXT NOT NULL,
            kind TEXT NOT NULL
        );
        CREATE INDEX observations_by_session ON observations (session, at);
        CREATE TABLE measures (
            id TEXT NOT NULL UNIQUE,
            received_at REAL NOT NULL,
            turns INTEGER NOT NULL,
            input INTEGER NOT NULL,
            output INTEGER NOT NULL,
            cached INTEGER NOT NULL,
            usd REAL
        );
        CREATE TABLE hours (
            hour INTEGER NOT NULL,
            session TEXT NOT NULL,
            turns INTEGER NOT NULL,
            tokens INTEGER NOT NULL,
            usd REAL,
            interruptions INTEGER NOT NULL,
            PRIMARY KEY (hour, session)
        ) WITHOUT ROWID;
        CREATE INDEX decisions_by_project ON decisions (project, at);
        CREATE INDEX decisions_by_work ON decisions (work_id, at) WHERE work_id IS NOT NULL;
        INSERT OR IGNORE INTO sessions
        SELECT session, 'unknown', max(at), json_object(
            'id', session, 'vendor', vendor, 'started_at', min(at), 'updated_at', max(at),
            'project', project, 'cwd', cwd, 'work_id', coalesce(work_id, '')
        ) FROM decisions WHERE session != '' GROUP BY session;
    """,
    "routine": """
        CREATE TABLE routine AS SELECT * FROM decisions WHERE 0;
    """,
    # Rewrites nothing, since `read_work` takes both shapes. It keeps an older release out.
    "tagged work": "",
    "queues": """
        CREATE TABLE queues (id TEXT PRIMARY KEY, revision INTEGER NOT NULL, record TEXT NOT NULL);
    """,
    # With these, no list reads the records of all the work that has ended.
    "work changes": """
        CREATE TABLE work_changes (id TEXT PRIMARY KEY, at REAL NOT NULL) WITHOUT ROWID;
        CREATE INDEX work_changes_by_time ON work_changes (at);
        INSERT INTO work_changes SELECT id, coalesce(
            (SELECT max(at) FROM events WHERE work_id = work.id), created_at
        ) FROM work;
        CREATE INDEX work_by_age ON work (created_at, active, removed, phase, id);
        CREATE INDEX open_work ON work (created_at, active, phase)
        WHERE active OR phase NOT IN ('done', 'cancelled');
    """,
    "rule files": """
        ALTER TABLE decisions ADD COLUMN rule_file TEXT;
        ALTER TABLE routine ADD COLUMN rule_file TEXT;
    """,
}


class DamagedError(UserError):
    pass


def set_aside(path: Path) -> str:
    """The command that keeps a damaged database, with its write-ahead log, out of the way."""
    folder, kept = shlex.quote(str(path.parent)), "~/devplane-damaged.XXXXXX"
    return f'devplane stop && mv {folder}/{path.name}* "$(mktemp -d {kept})"'


def applied_migrations(connection: sqlite3.Connection, path: Path) -> list[str]:
    if not connection.execute("SELECT 1 FROM sqlite_master WHERE name = 'migrations'").fetchone():
        return []
    names = [name for (name,) in connection.execute("SELECT name FROM migrations")]
    if unknown := [name for name in names if name not in MIGRATIONS]:
        raise UserError(
            f"{path} was written by a newer Devplane (it has the migration {unknown[0]!r}), so it "
            "was left untouched. Upgrade Devplane, or set DEVPLANE_HOME to another folder."
        )
    return names


def _records(read: Callable[[Any], T], rows: list[sqlite3.Row]) -> list[T]:
    try:
        return [read(json.loads(row[0])) for row in rows]
    except (ValueError, TypeError, KeyError) as error:
        raise sqlite3.DatabaseError(f"a record is malformed: {error}") from None


def _work(row: sqlite3.Row) -> Work:
    """The quick way takes neither half a surrogate nor an earlier release's shape."""
    try:
        return decode(row[0], type=Work)
    except (ValueError, TypeError, MsgspecError):
        return _records(read_work, [row])[0]


class Reader:
    def __init__(self, connection: sqlite3.Connection, migrations: list[str]) -> None:
        self.connection, self.migrations = connection, migrations
        connection.row_factory = sqlite3.Row

    def check(self) -> None:
        """Reads every page, so it takes a moment."""
        if (found := self.connection.execute("PRAGMA quick_check(1)").fetchone()[0]) != "ok":
            raise sqlite3.DatabaseError(found.rpartition("\n")[2])

    def rows(self, migration: str, query: str, *values: object) -> list[sqlite3.Row]:
        """Nothing, if the migration that makes the table has not run yet."""
        if migration not in self.migrations:
            return []
        return self.connection.execute(query, values).fetchall()

    def decisions(
        self, limit: int, where: str = "1", *values: object, table: str = "decisions"
    ) -> list[Decision]:
        query = f"SELECT * FROM {table} WHERE {where} ORDER BY at DESC, id DESC LIMIT ?"
        rows = self.rows(table, query, *values, limit)
        return [convert({**row, "late": bool(row["late"])}, Decision) for row in map(dict, rows)]

    def work(self, where: str = "1", *values: object) -> list[Work]:
        query = f"SELECT record FROM work WHERE {where} ORDER BY created_at DESC"
        return list(map(_work, self.rows("work", query, *values)))

    def current_work(self, where: str = "1") -> list[Work]:
        """All that is open, and the last pieces that have ended within a day."""
        if "work changes" in self.migrations:
            ended = f"""SELECT id FROM work_changes CROSS JOIN work USING (id)
                WHERE at >= ? AND NOT ({OPEN_WORK}) ORDER BY at DESC LIMIT ?"""
        else:
            ended = f"""SELECT id FROM work
                WHERE created_at >= ? AND NOT ({OPEN_WORK}) ORDER BY created_at DESC LIMIT ?"""
        since = time.time() - RECENT_SECONDS
        recent = self.work(f"id IN ({ended}) AND {where}", since, MOST_RECENT)
        return sorted(
            self.work(f"({OPEN_WORK}) AND {where}") + recent, key=lambda each: -each.created_at
        )

    def count_work(self) -> int:
        return sum(row[0] for row in self.rows("work", "SELECT count(*) FROM work"))

    def work_changes(self) -> dict[str, float]:
        """When each piece of work was last saved."""
        begun = self.rows("work", "SELECT id, created_at FROM work")
        saved = self.rows("work changes", "SELECT id, at FROM work_changes")
        return {row[0]: row[1] for row in (*begun, *saved)}

    def queues(self) -> list[Queue]:
        rows = self.rows("queues", "SELECT record FROM queues")
        return _records(lambda row: convert(row, Queue), rows)

    def sessions(self, where: str = "1", *values: object, limit: int = -1) -> list[Session]:
        query = f"SELECT record FROM sessions WHERE {where} ORDER BY updated_at DESC LIMIT ?"
        rows = self.rows("watching", query, *values, limit)
        return _records(lambda row: convert(row, Session), rows)

    def sessions_starting(self, prefix: str) -> list[Session]:
        """Enough of them to tell whether the prefix is ambiguous."""
        return self.sessions("id >= ? AND id < ?", prefix, prefix + LAST_CHARACTER, limit=6)

    def work_starting(self, prefix: str) -> list[Work]:
        """The `w-` may be left out."""
        start = prefix if prefix.startswith("w") else f"w-{prefix}"
        return self.work("substr(id, 1, ?) = ?", len(start), start) if prefix else []

    def find_work(self, prefix: str) -> Work:
        found = self.work_starting(prefix)
        if len(found) > 1:
            raise AmbiguousError(prefix, [work.id for work in found])
        if not found:
            raise UserError(f"no work has the id {prefix!r}. `devplane work list` shows them all.")
        return found[0]

    def last_sequence(self) -> int:
        rows = self.rows("work", "SELECT coalesce(max(sequence), 0) FROM events")
        return int(rows[0][0]) if rows else 0

    def events(self, work_id: str, after: int, limit: int) -> list[Event]:
        query = "SELECT * FROM events WHERE work_id = ? AND sequence > ? ORDER BY sequence LIMIT ?"
        return [
            Event(row["sequence"], row["at"], work_id, Note(row["label"], row["text"], row["tone"]))
            for row in self.rows("work", query, work_id, after, limit)
        ]


def _connect(path: Path) -> sqlite3.Connection:
    if not path.exists():
        return sqlite3.connect(":memory:")
    log = path.with_name(f"{path.name}-wal")
    has_log = log.exists() and log.stat().st_size > 0
    if has_log and not path.stat().st_size:  # SQLite would delete the log, and start afresh
        raise sqlite3.DatabaseError("it is empty, though its write-ahead log is not")
    # Even a reader makes two files beside the database, unless it is told that nobody writes.
    is_still = not has_log and (not os.access(path.parent, os.W_OK) or is_full(path.parent))
    return sqlite3.connect(f"{path.as_uri()}?mode=ro&immutable={is_still:d}", uri=True, timeout=5)


@contextlib.contextmanager
def reading(path: Path) -> Iterator[Reader]:
    """A consistent read-only view. A database that does not exist yet reads as empty."""
    try:
        with contextlib.closing(_connect(path)) as connection:
            connection.execute(f"PRAGMA cache_size = -{READER_CACHE_KB}")
            connection.execute("BEGIN")
            yield Reader(connection, applied_migrations(connection, path))
    except sqlite3.OperationalError as error:
        raise UserError(
            f"{path} cannot be read just now ({error}). Check that its disk has room, that you "
            "may write there, and that no other program holds it."
        ) from None
    except sqlite3.DatabaseError as error:
        raise DamagedError(
            f"{path} is damaged ({error}), and was left untouched. The hooks still decide. To "
            "keep it aside and start an empty one, which knows nothing of open work but leaves "
            f"its worktrees and branches: {set_aside(path)}"
        ) from None
