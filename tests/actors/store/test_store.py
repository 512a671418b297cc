"""The decision log: each call once, whatever happens on the way there."""

import contextlib
import json
import math
import sqlite3
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import psutil
import pytest

from devplane.actors.shared.records.database import MIGRATIONS
from devplane.hookclient import record
from devplane.schemas.layout import Layout
from support.machine import until


def query(machine, sql):
    with (
        contextlib.closing(sqlite3.connect(machine.state / "devplane.db")) as connection,
        connection,
    ):
        return connection.execute(sql).fetchall()


def pending(machine):
    return machine.state / "pending-decisions.jsonl"


def test_the_database_is_private_in_wal_mode_and_has_named_migrations(machine):
    machine.cli("start")
    assert query(machine, "PRAGMA journal_mode") == [("wal",)]
    assert {name for (name,) in query(machine, "SELECT name FROM migrations")} == set(MIGRATIONS)
    files = [path for path in machine.state.rglob("*") if not path.is_dir()]
    assert {path.stat().st_mode & 0o077 for path in [machine.state, *files]} == {0}
    assert Layout(machine.state).hook_socket.name == record.SOCKET_NAME


@pytest.mark.parametrize("trouble", ["newer", "damaged"])
def test_a_database_that_cannot_be_used_is_refused_untouched(machine, trouble):
    machine.cli("start")
    machine.cli("stop")
    database = machine.state / "devplane.db"
    if trouble == "newer":
        query(machine, "INSERT INTO migrations VALUES ('from the future')")
    else:
        database.write_bytes(b"not a database" * 500)
    before = database.read_bytes()
    for command in ("start", "audit"):
        error = machine.cli(command, code=1).stderr
        assert "untouched" in error and trouble in error
    assert database.read_bytes() == before
    assert machine.json("doctor", code=1)["actors"] == []


def test_late_decisions_are_filed_exactly_once(connected):
    for number in range(3):
        connected.verdict(f"tool {number}")
    lines = pending(connected).read_bytes()
    assert [(row["subject"], row["late"]) for row in connected.json("audit")] == [
        (f"tool {n}", True) for n in (2, 1, 0)
    ]
    connected.cli("stop")
    (connected.state / "pending-decisions.filing").write_bytes(lines)  # as a crash would leave it
    pending(connected).write_bytes(lines)
    assert len(connected.json("audit")) == 3
    assert not list(connected.state.glob("pending*"))


def test_a_torn_or_unstorable_line_costs_only_itself(connected):
    connected.verdict("first")
    good = json.loads(pending(connected).read_bytes().splitlines()[0])
    with pending(connected).open("ab") as file:
        for number, fault in enumerate([{"at": math.nan}, {"at": 10**30}, {"cwd": "\ud800"}]):
            file.write(json.dumps(good | {"id": str(number)} | fault).encode() + b"\n")
        file.write(b'{"id": "torn')
    connected.verdict("second")
    assert [row["subject"] for row in connected.json("audit")] == ["second", "first"]


@pytest.mark.parametrize("name", ["broker", "store"])
def test_a_frozen_daemon_delays_the_record_but_not_the_decision(connected, name):
    connected.configure(policy={"never_auto": ["Bash(rm *)"]})
    connected.cli("start")
    frozen = psutil.Process(connected.actor(name)["pid"])
    frozen.suspend()
    assert connected.verdict("rm x") == "deny"
    assert pending(connected).exists() or name == "store"
    frozen.resume()
    assert [row["rule"] for row in connected.json("audit")] == ["Bash(rm *)"]


def test_an_acknowledged_record_outlives_the_broker_and_the_store(connected):
    connected.cli("start")
    psutil.Process(connected.actor("store")["pid"]).suspend()
    journal = Layout(connected.state).journal
    until(lambda: connected.verdict("accepted") and journal.read_bytes())
    connected.kill_daemon()
    pending(connected).unlink(missing_ok=True)
    connected.cli("start")
    until(lambda: not journal.read_bytes())
    assert query(connected, "SELECT DISTINCT subject, late FROM decisions") == [("accepted", 0)]


def test_no_decision_is_lost_or_doubled_while_actors_die(connected):
    connected.cli("start")
    with ThreadPoolExecutor(4) as pool:
        calls = pool.map(lambda n: connected.verdict(f"tool {n}"), range(120))
        for name in ("store", "broker", "store"):
            connected.kill_actor(name)
        assert set(calls) == {"none"}
    subjects = [row["subject"] for row in connected.json("audit", "--limit", 999)]
    assert sorted(subjects) == sorted(f"tool {n}" for n in range(120))


@pytest.mark.parametrize("order", [1, -1])
def test_both_hooks_make_one_row_in_whichever_order_they_arrive(connected, order):
    for call_id in ("first", "second"):
        connected.hook("PreToolUse", "Bash", {"command": "make"}, tool_use_id=call_id)
        connected.hook("PermissionRequest", "Bash", {"command": "make"})
    lines = pending(connected).read_text().splitlines(keepends=True)
    pending(connected).write_text("".join(lines[::order]))
    assert [row["call_id"] for row in connected.json("audit")] == ["second", "first"]


def test_a_full_pending_file_says_how_much_it_missed(connected):
    with pending(connected).open("wb") as file:
        file.truncate(record.MAX_PENDING_BYTES)
    connected.configure(policy={"never_auto": ["Bash(rm *)"]})
    assert [connected.verdict("rm x") for _ in range(2)] == ["deny"] * 2
    assert pending(connected).stat().st_size == record.MAX_PENDING_BYTES
    assert "2 decisions went unrecorded" in json.dumps(connected.json("doctor", code=1)["faults"])


def test_prompts_and_file_contents_are_never_recorded(connected):
    connected.verdict(tool="Write", tool_input={"file_path": "a", "content": "CANARY"})
    connected.verdict(tool="Agent", tool_input={"prompt": "CANARY", "description": "CANARY"})
    connected.verdict("cat > a <<'EOF'\nCANARY\nEOF\nls")
    assert "CANARY" not in pending(connected).read_text()
    assert connected.json("audit")[0]["subject"] == "cat > a <<'EOF'\n…\nEOF\nls"


def test_an_agents_text_cannot_redraw_the_terminal(connected):
    connected.verdict("echo \x1b[2J\u202e\ud800 '; DROP TABLE decisions")
    shown = connected.cli("audit").stdout
    assert r"\x1b[2J\u202e" in shown and "DROP TABLE" in shown


def test_a_secret_that_an_earlier_release_stored_is_redacted(machine):
    command = "gpg --passphrase 'correct horse battery' -d a"
    machine.state.mkdir()
    with contextlib.closing(sqlite3.connect(machine.state / "devplane.db")) as database, database:
        database.executescript(f"{MIGRATIONS['decisions']} CREATE TABLE migrations (name TEXT)")
        database.execute("INSERT INTO migrations VALUES ('decisions')")
        row = "1, 1, 'none', NULL, 'Bash', ?1, ?1, NULL, 0, 'claude', '', '', '', NULL, 1"
        database.execute(f"INSERT INTO decisions VALUES ({row})", (command,))
    machine.cli("start")
    until(lambda: b"horse" not in b"".join(map(Path.read_bytes, machine.state.glob("*.db"))))
    assert machine.json("audit")[0]["reason"] == "gpg --passphrase '[redacted:assignment]' -d a"
