"""Redacting again what was stored by a release that knew fewer kinds of secret."""

import aiosqlite

from devplane.hookclient.secrets import redact

GENERATION = 1  # raise it when the classifier learns a kind; the database has the last one applied
STEP = 500  # rows in one transaction
COLUMNS = (("decisions", "subject"), ("decisions", "reason"), ("events", "text"))


async def is_due(database: aiosqlite.Connection) -> bool:
    ((applied,),) = await database.execute_fetchall("PRAGMA user_version")
    return bool(applied < GENERATION)


async def step(database: aiosqlite.Connection, table: str, column: str, after: int) -> int:
    """The last row that it read, or 0 at the end."""
    query = f"SELECT rowid, {column} FROM {table} WHERE rowid > ? ORDER BY rowid LIMIT {STEP}"
    rows = list(await database.execute_fetchall(query, (after,)))
    changed = [
        (hidden, row)
        for row, text in rows
        if (hidden := redact(text, is_command=table == "decisions")) != text
    ]
    await database.executemany(f"UPDATE {table} SET {column} = ? WHERE rowid = ?", changed)
    return int(rows[-1][0]) if rows else 0
