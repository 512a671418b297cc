"""The lists say how things stand now: stale work, work that changed nothing, and planning."""

from pathlib import Path

import pytest


@pytest.fixture
def verified(machine):
    machine.script([{"write": "deep/made", "text": "x"}])
    machine.project(gates={"check": ["true"]})
    return machine.work("--accept-edits", "--wait")


def test_stale_work_says_so_and_its_command_mends_it(machine, verified):
    [before] = machine.json("inbox")
    Path(verified["worktree"], "deep/made").write_text("y")
    [item] = machine.json("inbox")
    assert item["detail"].startswith("stale") and item["id"] == before["id"]
    shown = machine.cli("work", "show", verified["id"]).stdout
    assert shown.endswith(f"Next: {item['command']}\n") and "  why " not in shown
    assert item["command"] in machine.json("brief", verified["id"])["next_action"]
    assert machine.json(*item["command"].split()[1:])["verified"]
    assert machine.json("inbox")[0]["detail"] == before["detail"]


def test_work_that_changed_nothing_is_not_plainly_verified(machine):
    machine.script([{"say": "all done"}])
    machine.project(gates={"check": ["true"]})
    said = machine.cli("work", "start", "it", "--agent=script", "--wait").stdout
    assert "devplane say" in said and "merge" not in said
    assert "verified, no changes" in machine.cli("work", "list").stdout


def test_ls_and_doctor_show_a_checkout_that_is_planning(machine):
    machine.cli("plan", "begin")
    report, way_out = machine.json("doctor", code=1), f"devplane plan end {machine.repo}"
    assert report["planning"] == [str(machine.repo)] and way_out in report["notes"][-1]
    assert way_out in machine.cli("ls", cwd=machine.home).stdout
    machine.cli(*way_out.split()[1:], cwd=machine.home)
    assert machine.json("doctor", code=1)["planning"] == []
    assert "plan end" not in machine.cli("ls").stdout


def test_doctor_misses_git(machine):
    faults = machine.json("doctor", code=1, env={"PATH": str(machine.top / "guard")})["faults"]
    assert any("git is not on the PATH" in each["message"] for each in faults)
