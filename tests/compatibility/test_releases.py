"""What each release stored opens whole, and what it offered still works. Never edit a record."""

import contextlib
import json
import math
import os
import sqlite3
import sys
import typing
from pathlib import Path

import pytest

from devplane.actors.shared.records.database import reading
from devplane.actors.shared.views.work import work_view
from devplane.ops import launcher
from devplane.schemas.layout import Layout
from devplane.schemas.work.state import Phase
from support import interface, phases, release
from support.vendors import VENDORS, Agent, verdict_of

each_release = pytest.mark.parametrize("name", [each.name for each in release.RELEASES.iterdir()])
# Worked out when they are shown, from the time or in words that may be bettered.
DERIVED = ("quiet", "doing", "next")


def recorded(name, part):
    return json.loads((release.RELEASES / name / f"{part}.json").read_text())


def differences(old, new, packed_at, path=""):
    """A time after `packed_at` is that of the recovery, which happens anew."""
    if isinstance(old, dict) and isinstance(new, dict):
        for key in old.keys() - DERIVED:
            yield from differences(old[key], new.get(key, "(missing)"), packed_at, f"{path}.{key}")
    elif isinstance(old, list) and isinstance(new, list) and len(old) == len(new):
        for index, pair in enumerate(zip(old, new, strict=True)):
            yield from differences(*pair, packed_at, f"{path}[{index}]")
    elif old != new and not (isinstance(old, float) and old > packed_at):
        yield f"{path}: {old!r} is now {new!r}"


def row_counts(database):
    with contextlib.closing(sqlite3.connect(f"file:{database}?mode=ro", uri=True)) as connection:
        tables = connection.execute("SELECT name FROM sqlite_master WHERE type = 'table'")
        return {
            name: connection.execute(f"SELECT count(*) FROM {name}").fetchone()[0]
            for (name,) in tables.fetchall()
        }


@each_release
@pytest.mark.parametrize("part", ["commands", "keys", "routes", "tools"])
def test_nothing_that_it_offered_has_gone(name, part):
    assert not set(recorded(name, "interface")[part]) - set(interface.offered()[part])


@each_release
@pytest.mark.sealed
def test_its_home_opens_whole_and_every_json_field_is_still_there(name):
    machine, before = release.unpack(release.RELEASES / name), recorded(name, "stored")
    counts = row_counts(machine.state / "devplane.db")
    assert all(counts.values())
    try:
        shown = interface.stored(machine, before["ids"])
        assert not list(differences(before["shown"], shown, before["packed_at"]))
        now = row_counts(machine.state / "devplane.db")
        assert not [table for table, count in counts.items() if now[table] < count]
        fields = interface.fields(machine, before["ids"], shown)
        gone = sorted(set(recorded(name, "interface")["fields"]) - set(fields))
        assert not gone, "\n".join(gone)
    finally:
        machine.cli("stop")


@each_release
@pytest.mark.sealed(agents=False)
def test_its_work_in_every_phase_reads_as_it_did_and_goes_on(name):
    machine = phases.with_agents(release.unpack(release.RELEASES / name, phases.HOME))
    machine.is_warm, before, home = True, recorded(name, "phases"), Layout(machine.state)
    assert {each["phase"] for each in before.values()} == set(typing.get_args(Phase))
    with reading(home.database) as reader:
        now = {key: work_view(reader.find_work(each["id"]), home) for key, each in before.items()}
    before["approved"]["plan"] |= {"approved": False, "approved_at": None}  # its daemon has gone
    assert not list(differences(before, now, math.inf))
    try:
        assert machine.json("audit")[0]["subject"] == "rm -rf pending"
        assert machine.show(before.pop("done"))["verified"]
        assert machine.move("approve", before.pop("review"))["phase"] == "done"
        assert machine.move("approve", before.pop("findings"))["verified"]
        for key in ("planned", "approved"):
            machine.approve_plan(work := before.pop(key), "--wait", code=None)
            machine.cli("say", work["id"], "Build it.", "--wait")
            assert machine.show(work)["verified"], key
        for key, work in before.items():
            assert machine.move("resume", work, "--wait")["verified"], key
        landed = machine.json("work", "land", "--all", "--wait")
        assert {each["id"] for each in landed} >= {each["id"] for each in before.values()}
        assert "made" in machine.git("ls-tree", "--name-only", "main").split()
        assert machine.json("privacy", "audit")["unknown"] == []
    finally:
        machine.cli("stop")


@pytest.mark.sealed(agents=False)
def test_flagged_work_of_the_first_release_lands_unnamed_only_once_it_is_verified_anew():
    machine = release.unpack(release.RELEASES / "0.1.0")
    machine.is_warm, work = True, {"id": recorded("0.1.0", "stored")["ids"]["verified"]}
    try:
        assert machine.show(work)["verified"] and machine.show(work)["flags"]
        said = machine.cli("work", "land", "--all", "--wait", code=None).stderr
        assert f"work verify {work['id']}" in said and not machine.show(work)["outcome"]
        machine.move("verify", work)
        machine.cli("work", "land", "--all", "--wait")
        assert machine.show(work)["outcome"] == "landed"
    finally:
        machine.cli("stop")


def test_what_the_first_releases_setup_made_is_kept_and_does_not_stop_finish(machine):
    machine.write(".gitignore", "lib/\n")
    setup = {"setup": "mkdir -p lib; touch lib/made.py"}
    machine.project(workspace=setup, gates={"check": ["true"]}, policy={"auto_allow": ["Bash"]})
    work = machine.does("touch lib/early.py")
    notes, lib = Layout(machine.state).work(work["id"]), Path(work["worktree"], "lib")
    (notes / "ignored-files").write_text("lib/early.py")  # as it left them after a gate
    (notes / "handed-over").write_bytes(b"")
    os.utime(notes / "handed-over", ns=(0, (lib / "early.py").stat().st_ctime_ns))
    (lib / "late.py").touch()
    assert "(lib/early.py, lib/late.py)" in machine.move("finish", work, code=1)["error"]
    for name in ("early.py", "late.py"):
        (lib / name).unlink()
    machine.move("finish", work)
    machine.move("restore", work)
    assert (lib / "made.py").exists()


@each_release
@pytest.mark.sealed(agents=False)
def test_its_launcher_decides_until_any_command_upgrades_it(name):
    machine = release.unpack(release.RELEASES / name)
    home = Layout(machine.state)
    script = home.launcher.read_text().replace("/opt/devplane/launch.py", str(launcher.ENTRY))
    home.launcher.write_text(script := script.replace("/opt/devplane/python", sys.executable))
    assert machine.verdict("rm -rf x") == "deny" and not launcher.is_as_written(home)
    machine.cli("check")
    assert machine.verdict("rm -rf x") == "deny" and launcher.is_as_written(home)
    home.launcher.write_text(script)  # as after going back to that release for a while
    machine.cli("check")
    assert launcher.is_as_written(home)
    settings = json.loads(machine.settings.read_text())
    settings["hooks"]["PermissionRequest"][-1]["hooks"][0]["timeout"] = 86_400  # all that is new
    machine.cli("connect", "claude", "--yes")
    assert json.loads(machine.settings.read_text()) == settings


@each_release
@pytest.mark.sealed(agents=False)
def test_the_hooks_that_it_installed_still_decide_and_can_be_removed(name):
    machine = release.unpack(release.RELEASES / name)
    for vendor in VENDORS:
        with Agent(machine, vendor) as agent:
            assert verdict_of(vendor, agent.shell("rm -rf x")) == "deny"
    assert machine.verdict("touch x") == "allow"  # so its trust stands
    machine.write("devplane.toml", "[broken")
    assert machine.verdict("git push it") == "ask" and machine.verdict("rm -rf x") == "deny"
    machine.cli("disconnect", "claude")
    assert machine.settings.read_text() == '{"theme": "dark"}\n'
