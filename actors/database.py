"""The database's schema, and reading it from any process. Only the store actor writes."""

import contextlib
import json
import sqlite3
from collections.abc import Iterator
from pathlib import Path

from devplane.schemas.codec import structure
from devplane.schemas.errors import UserError
from devplane.schemas.records import Decision, Event, Note
from devplane.schemas.sessions import Session
from devplane.schemas.work import Work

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
}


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


class Reader:
    def __init__(self, connection: sqlite3.Connection, migrations: list[str]) -> None:
        self.connection, self.migrations = connection, migrations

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
        return [structure(Decision, {**row, "late": bool(row["late"])}) for row in map(dict, rows)]

    def work(self, where: str = "1", *values: object) -> list[Work]:
        query = f"SELECT record FROM work WHERE {where} ORDER BY created_at DESC"
        return [structure(Work, json.loads(row[0])) for row in self.rows("work", query, *values)]

    def sessions(self, where: str = "1", *values: object, limit: int = -1) -> list[Session]:
        query = f"SELECT record FROM sessions WHERE {where} ORDER BY updated_at DESC LIMIT ?"
        rows = self.rows("watching", query, *values, limit)
        return [structure(Session, json.loads(row[0])) for row in rows]

    def find_work(self, prefix: str) -> Work:
        start = prefix if prefix.startswith("w") else f"w-{prefix}"
        found = self.work("substr(id, 1, ?) = ?", len(start), start) if prefix else []
        if len(found) > 1:
            ids = ", ".join(work.id for work in found[:5])
            raise UserError(f"{prefix!r} starts several ids ({ids}). Give more of it.")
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


@contextlib.contextmanager
def reading(path: Path) -> Iterator[Reader]:
    """A consistent read-only view. A database that does not exist yet reads as empty."""
    try:
        uri = f"{path.as_uri()}?mode=ro" if path.exists() else "file::memory:"
        with contextlib.closing(sqlite3.connect(uri, uri=True, timeout=5)) as connection:
            connection.row_factory = sqlite3.Row
            connection.execute("BEGIN")
            yield Reader(connection, applied_migrations(connection, path))
    except sqlite3.DatabaseError as error:
        raise UserError(
            f"{path} cannot be read ({error}), and was left untouched. If it is damaged, run "
            "`devplane stop` and move it aside to start an empty one."
        ) from None
