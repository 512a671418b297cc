"""A disk that is full, read-only or damaged. The seal gives a small one, and no root."""

import contextlib
import json
import os
import sqlite3

import pytest

from devplane.actors.shared.records.database import reading
from support import sealed
from support.machine import Machine, until

RULES = {
    "never_auto": ["Bash(rm *)"],
    "auto_allow": ["Bash(make *)", "Bash(echo *)", "Bash(cat *)"],
}
on_a_small_disk = pytest.mark.sealed(agents=False)


@contextlib.contextmanager
def small_machine():
    machine = Machine(sealed.SMALL_DISK)
    machine.project(policy=RULES | {"auto_allow": ["Bash"]}, gates={"check": ["true"]})
    machine.cli("connect", "claude", "--yes")
    try:
        yield machine
    finally:
        machine.cli("stop")


@contextlib.contextmanager
def no_room():
    ballast = sealed.SMALL_DISK / "ballast"
    with contextlib.suppress(OSError), ballast.open("wb", buffering=0) as file:
        while True:
            file.write(bytes(4096))
    yield
    ballast.unlink()


def faults(machine):
    return json.dumps(machine.json("doctor", code=1)["faults"])


@on_a_small_disk
def test_on_a_full_disk_the_hooks_decide_and_the_loss_is_counted():
    with small_machine() as machine:
        machine.verdict("make before")
        machine.cli("audit")
        machine.cli("stop")
        machine.configure(policy={"never_auto": ["Bash(make *)"]})  # which cannot be cached
        with no_room():
            assert [machine.verdict("make it") for _ in range(2)] == ["deny"] * 2
            assert "is full. Free some space" in machine.cli("start", code=1).stderr
            assert [row["subject"] for row in machine.json("audit")] == ["make before"]
            assert "is full" in faults(machine)
        assert "2 decisions went unrecorded" in faults(machine)
        assert machine.verdict("make after") == "deny"
        assert machine.json("audit")[0]["subject"] == "make after"


@on_a_small_disk
@pytest.mark.wide
def test_a_daemon_on_a_full_disk_holds_its_records_and_its_work_until_there_is_room():
    with small_machine() as machine:
        machine.script([{"run": "touch made"}, {"run": machine.held("agent")}])
        work = machine.work()
        machine.await_process("agent")
        with no_room():
            assert [machine.verdict(f"rm {n}") for n in range(3)] == ["deny"] * 3
            machine.release("agent")
            assert "is full" in machine.work(code=1)["error"]
            assert "disk_full" in machine.inbox_kinds()
            until(lambda: "could not be stored" in (machine.state / "logs/work.log").read_text())
        assert machine.show(work, "--wait")["verified"]
        until(lambda: len(machine.json("audit", "--verdict", "deny")) == 3)
        assert "disk_full" not in machine.inbox_kinds()
        assert (machine.top / "agent.runs").read_text() == "run\n"


@on_a_small_disk
@pytest.mark.wide
def test_a_read_only_home_still_decides_and_can_be_read():
    with small_machine() as machine:
        machine.verdict("rm filed")
        machine.cli("audit")
        machine.cli("stop")
        machine.verdict("rm pending")
        machine.configure(policy=RULES | {"never_auto": ["Bash(make *)"]})
        frozen = ["bwrap", "--dev-bind", "/", "/", "--ro-bind", machine.home, machine.home]

        def cli(*arguments, code=0):
            return machine.run(*frozen, machine.program, *arguments, code=code)

        call = machine.payload("PreToolUse", "Bash", {"command": "make it"})
        said = machine.run(*frozen, "sh", "-c", machine.hook_command("PreToolUse"), stdin=call)
        assert '"deny"' in said.stdout and said.stderr == ""
        audit = cli("audit")
        assert "rm filed" in audit.stdout and "not filed yet" in audit.stderr
        for arguments in (["ls"], ["inbox"], ["explain", "ls"], ["check"], ["work", "list"]):
            cli(*arguments)
        assert "cannot be written" in cli("doctor", code=1).stdout
        for arguments in (["start"], ["work", "start", "x", "--agent", "none"]):
            assert "Read-only file system. Make it writable" in cli(*arguments, code=1).stderr
        assert machine.json("audit")[0]["subject"] == "rm pending"


def damage_the_middle(database):
    with reading(database) as reader:
        query = "SELECT rootpage FROM sqlite_master WHERE name = 'decisions'"
        page = reader.connection.execute(query).fetchone()[0]
    with database.open("r+b") as file:
        file.seek((page - 1) * 4096)
        file.write(b"\xff" * 4096)


def cut_short(database):
    with database.open("r+b") as file:
        file.truncate(6_000)


def empty_beside_its_log(database):
    database.write_bytes(b"")
    database.with_name("devplane.db-wal").write_bytes(b"the only copy")


@pytest.mark.parametrize("damage", [damage_the_middle, cut_short, empty_beside_its_log])
@pytest.mark.sampled
def test_a_damaged_database_is_kept_and_no_later_decision_is_lost(connected, damage):
    connected.configure(policy=RULES)
    connected.verdict("rm before")
    connected.cli("audit")
    # The first restart marks the session's usage as partial, in a page that is sound.
    connected.cli("stop")
    connected.verdict("rm between")
    connected.cli("audit")
    connected.cli("stop")
    database = connected.state / "devplane.db"
    damage(database)
    before = database.read_bytes()

    assert connected.verdict("rm after") == "deny"
    assert "is damaged" in connected.cli("audit", code=1).stderr
    [fix] = [f["fix"] for f in connected.json("doctor", code=1)["faults"] if "damaged" in f["fix"]]
    path = f"{connected.program.parent}:{connected.env['PATH']}"
    connected.run("sh", "-c", fix, env={"PATH": path})

    [kept] = connected.home.glob("devplane-damaged.*")
    assert (kept / "devplane.db").read_bytes() == before
    assert [row["subject"] for row in connected.json("audit")] == ["rm after"]


def test_a_worktree_that_lost_its_record_is_named_and_spared(machine):
    machine.project(gates={"check": ["true"]})
    machine.script([])
    worktree = machine.work("--wait")["worktree"]
    assert machine.json("doctor")["notes"] == []
    machine.cli("stop")
    for path in machine.state.glob("devplane.db*"):
        path.unlink()
    [note] = machine.json("doctor", code=1)["notes"]
    assert worktree in [each["what"] for each in machine.json("uninstall", "--yes")["spared"]]
    machine.run("sh", "-c", note.split("`")[1])
    assert not os.path.exists(worktree)


@pytest.mark.sealed(agents=False)  # root may write anywhere
def test_doctor_mends_files_that_were_made_read_only(machine):
    machine.cli("start")
    machine.cli("stop")
    machine.run("chmod", "-R", "a-w", machine.state)
    machine.cli("start", code=1)
    [fix] = [f["fix"] for f in machine.json("doctor", code=1)["faults"] if "chmod" in f["fix"]]
    machine.run("sh", "-c", fix)
    machine.cli("start")


def test_a_malformed_record_is_damage_and_not_a_traceback(machine):
    machine.cli("start")
    machine.cli("stop")
    with contextlib.closing(sqlite3.connect(machine.state / "devplane.db")) as database, database:
        database.execute("INSERT INTO work VALUES ('w-1', 0, 0, 'failed', 0, 0, '', '{\"id\": 1')")
    assert "is damaged" in machine.cli("work", "list", code=1).stderr
