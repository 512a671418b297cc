"""What the retention sweep prunes. Never decisions, the records of work, or open work's events."""

OPEN_WORK = (
    "SELECT id FROM work WHERE active OR (phase NOT IN ('done', 'cancelled') AND NOT removed)"
)
STEP = 2_000  # rows in one transaction, so that a sweep never holds up a record for long

# table: the rows that are older than :cutoff. Rows are added in order, so the old come first.
PRUNED = {
    "events": f"at < :cutoff AND work_id NOT IN ({OPEN_WORK})",
    "routine": "at < :cutoff",
    "observations": "at < :cutoff",
    "measures": "received_at < :cutoff",
    "sessions": f"""updated_at < :cutoff AND state NOT IN ('working', 'waiting', 'idle')
        AND json_extract(record, '$.work_id') NOT IN ({OPEN_WORK})""",
}
STATEMENTS = [
    *(
        f"DELETE FROM {table} WHERE rowid IN (SELECT rowid FROM {table} WHERE {old} LIMIT {STEP})"
        for table, old in PRUNED.items()
    ),
    "DELETE FROM hours WHERE (hour + 1) * 3600 < :cutoff",
]
