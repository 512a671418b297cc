"""Searching the log, and what the retention sweep leaves of it."""

import contextlib
import sqlite3

from devplane.actors.shared.records.database import MIGRATIONS
from support.machine import until
from support.otlp import Exporter, logs, request


def query(machine, *statements):
    with contextlib.closing(sqlite3.connect(machine.state / "devplane.db")) as database, database:
        return [database.execute(each).fetchall() for each in statements]


def test_each_filter_and_the_search(connected):
    connected.project(policy={"never_auto": ["Bash(rm *)"], "auto_allow": ["Bash(true)"]})
    connected.git("init", "-q", other := connected.top / "other")
    connected.verdict("rm old")
    connected.verdict("make 100%_É", session_id="second")
    connected.verdict("make 100", cwd=str(other))
    connected.script([{"run": "true"}])
    work = connected.work("--wait")
    connected.cli("audit")
    query(connected, "UPDATE decisions SET at = 1e9 WHERE subject = 'rm old'")

    def found(*arguments):
        return [row["subject"] for row in connected.json("audit", *arguments)]

    assert found("--project", other) == found("--project", "other") == ["make 100"]
    assert (
        found("--project", work["worktree"])
        == found("--project", ".")
        == ["true", "make 100%_É", "rm old"]
    )
    assert (
        found("--session", "sec")
        == found("%_")
        == found("--search", "é", "MAKE")
        == ["make 100%_É"]
    )
    assert found("--work", work["id"][:5]) == found("--vendor", "script") == ["true"]
    assert (
        found("--verdict", "deny")
        == found("--until", "2002-01-01")
        == found("bash(rm")
        == ["rm old"]
    )
    assert found("--since", "1h", "--verdict", "deny", "--verdict", "allow") == ["true"]
    assert found("--limit", 1, "rm") == ["rm old"] and found("' OR 1 --") == []
    assert "2d" in connected.cli("audit", "--since", "then", code=2).stderr


def test_the_sweep_prunes_old_events_but_never_decisions_or_open_work(machine):
    machine.project(policy={"auto_allow": ["Bash(true)"]})
    machine.script([{"run": "true"}, {"say": "words"}])
    kept, closed = machine.work("--wait"), machine.work("--wait")
    machine.move("approve", closed)
    Exporter(machine).post(logs(request("old")))
    transcript = machine.json("tail", kept["id"])
    machine.cli("stop")
    ages = {"events": "at", "decisions": "at", "measures": "received_at", "sessions": "updated_at"}
    query(machine, *(f"UPDATE {table} SET {at} = {at} - 40 * 86400" for table, at in ages.items()))
    (machine.state / "policy.toml").write_text("[retention]\ndays = 50")
    Exporter(machine).post(logs(request("new")))
    machine.cli("stop")
    assert machine.json("tail", closed["id"])

    (machine.state / "policy.toml").unlink()
    machine.cli("start")

    until(lambda: "old" not in [each["id"] for each in machine.json("ls", "--all")])
    assert machine.json("tail", closed["id"]) == []
    assert [each["text"] for each in machine.json("tail", kept["id"])] == [
        each["text"] for each in transcript
    ]
    assert len(machine.json("audit")) == len(machine.json("work", "list")) == 2
    assert query(machine, "SELECT count(*) FROM measures") == [[(1,)]]


def test_a_database_from_before_sessions_opens_whole(connected):
    with contextlib.closing(sqlite3.connect(connected.state / "devplane.db")) as database:
        database.executescript(
            MIGRATIONS["decisions"]
            + MIGRATIONS["work"]
            + """CREATE TABLE migrations (name TEXT PRIMARY KEY);
            INSERT INTO migrations VALUES ('decisions'), ('work');
            INSERT INTO decisions VALUES (1, strftime('%s'), 'deny', 'r', 'Bash', 'rm', 'why',
                'c', 0, 'claude', 'old', '/p', '/p', NULL, 1);"""
        )
    before = connected.json("audit")
    assert connected.json("ls") == connected.json("inbox") == []
    connected.cli("start")
    assert connected.json("audit") == before == connected.json("show", "old")["decisions"]
