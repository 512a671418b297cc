"""Filing sightings, so that each call is one row however often it was seen or delivered."""

import aiosqlite
from msgspec import to_builtins

from devplane.schemas.records import Note, Sighting, Tone

# In the order in which they see a call. A later channel's verdict is the one that stood.
CHANNELS = {"PreToolUse": 1, "PermissionRequest": 2, "driver": 4, "person": 8, "github": 16}
CHANNELS |= {"data": 32, "routine": 64}
PAIRING_SECONDS = 600
SECONDS_AFTER = {"PreToolUse": 0, "person": 86_400}  # a prompt may wait all day
TONES: dict[str, Tone] = {"deny": "bad", "ask": "warn", "none": "warn", "allow": "quiet"}

# The driver decides each call once, so to it an id that comes again is an agent's reuse of it.
SAME_CALL = f"""
    SELECT id, channels, verdict FROM decisions
    WHERE session = :session AND call_id = :call_id AND tool = :tool AND subject = :subject
        AND channels & :channel & {CHANNELS["driver"]} = 0
    ORDER BY id DESC LIMIT 1
"""
# PermissionRequest has no id, so it pairs with the nearest like call that lacks its channel.
LIKE_CALL = """
    SELECT id, channels, verdict FROM decisions INDEXED BY decisions_by_session
    WHERE session = :session AND at BETWEEN :earliest AND :latest
        AND tool = :tool AND subject = :subject AND channels & :channel = 0
        AND (:call_id IS NULL OR call_id IS NULL)
        AND (verdict != 'deny' OR :verdict = 'deny')
    ORDER BY abs(at - :at) LIMIT 1
"""
INSERT = """
    INSERT INTO decisions (at, verdict, rule, tool, subject, reason, call_id, late, vendor,
        session, project, cwd, work_id, channels, rule_file)
    VALUES (:at, :verdict, :rule, :tool, :subject, :reason, :call_id, :late, :vendor,
        :session, :project, :cwd, :work_id, :channel, :rule_file)
"""
# What the data policy allows by default is kept apart, under ids that no decision has.
INSERT_ROUTINE = INSERT.replace("decisions (", "routine (id, ").replace(
    "VALUES (", "VALUES ((SELECT -1 - coalesce(max(rowid), 0) FROM routine), "
)
MERGE = """
    UPDATE decisions SET
        channels = channels | :channel, call_id = coalesce(call_id, :call_id), at = min(at, :at),
        work_id = coalesce(work_id, :work_id), late = late OR :late,
        verdict = iif(:stands, :verdict, verdict), rule = iif(:stands, :rule, rule),
        reason = iif(:stands, :reason, reason), rule_file = iif(:stands, :rule_file, rule_file)
    WHERE id = :row
"""


async def is_new(database: aiosqlite.Connection, message_id: str) -> bool:
    cursor = await database.execute("INSERT OR IGNORE INTO sightings VALUES (?)", (message_id,))
    return bool(cursor.rowcount)


async def file_sighting(
    database: aiosqlite.Connection, seen: Sighting, late: bool
) -> tuple[str, Note] | None:
    """Returns the work and a line for its progress, if the sighting has news for one."""
    channel = CHANNELS[seen.channel]
    values = {**to_builtins(seen), "channel": channel, "late": late, "rule": seen.rule or None}
    values |= {"call_id": seen.call_id or None, "work_id": seen.work_id or None}
    is_by_rule = seen.rule and seen.rule_file and seen.channel != "person"
    values["rule_file"] = seen.rule_file if is_by_rule else None
    if seen.channel in ("data", "routine"):
        statement = INSERT if seen.channel == "data" else INSERT_ROUTINE
        await database.execute(statement, values | {"late": False})
        return None
    if not seen.work_id and seen.session:
        query = "SELECT id FROM work WHERE session = ? AND active"
        owners = await database.execute_fetchall(query, (seen.session,))
        values["work_id"] = next((row[0] for row in owners), None)
    rows = list(await database.execute_fetchall(SAME_CALL, values)) if seen.call_id else []
    if not rows:
        # A PreToolUse comes before the rest of its call, and anything else comes after it.
        earliest = seen.at - SECONDS_AFTER.get(seen.channel, PAIRING_SECONDS)
        latest = seen.at + (PAIRING_SECONDS if seen.channel == "PreToolUse" else 0)
        window = {"earliest": earliest, "latest": latest}
        rows = list(await database.execute_fetchall(LIKE_CALL, values | window))
    if rows:
        row, channels, before = rows[0]
        stands = channel * 2 > channels
        await database.execute(MERGE, values | {"row": row, "stands": stands})
        is_news = stands and before != seen.verdict
    else:
        await database.execute(INSERT, values)
        is_news = True
    if not is_news or not values["work_id"] or seen.verdict == "none" or seen.unwatched:
        return None
    subject = seen.subject.removeprefix(seen.cwd + "/")
    text = f"{seen.tool} {subject}".strip() + (f"  ({seen.rule})" if seen.rule else "")
    return str(values["work_id"]), Note(seen.verdict, text, TONES[seen.verdict])
