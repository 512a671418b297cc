"""Preparing a worktree."""

from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest


def test_included_files_and_setups_output_are_there_but_never_committed(machine):
    machine.project(
        workspace={"include": [".env", "absent"], "setup": "cp .env built"},
        gates={"check": ["test -s built"]},
    )
    machine.write(".env", "secret")
    machine.script([{"write": "new", "text": "x"}])
    work = machine.work("--wait", "--accept-edits")
    assert work["verified"] and Path(work["worktree"], ".env").read_text() == "secret"
    assert machine.git("ls-tree", "--name-only", work["branch"]).split() == ["devplane.toml", "new"]


def test_a_failed_setup_stops_the_work_before_the_agent(machine):
    machine.project(workspace={"setup": "echo no network; false"})
    machine.script([])
    work = machine.work("--wait", code=1)
    assert (work["session"], work["attempts"]) == ("", [])
    assert work["setup_report"]["results"][0]["output"] == "no network"


@pytest.mark.parametrize("escape", ["spelling", "source", "destination"])
def test_include_cannot_leave_the_repository(machine, escape):
    outside = machine.top / "outside"
    if escape != "destination":
        outside.write_text("key")
    (machine.repo / "link").symlink_to(outside)
    machine.project(workspace={"include": ["../outside" if escape == "spelling" else "link"]})
    if escape == "destination":  # the commit holds the link, and the checkout a plain file
        (machine.repo / "link").unlink()
        machine.write("link", "payload")
    machine.script([])
    result = machine.work("--wait", code=1)
    assert "workspace.include" in (result.get("error") or result["reason"])
    assert outside.exists() == (escape != "destination")


def test_parallel_starts_each_get_their_own_worktree(machine):
    machine.project(gates={"check": ["test -f mine"]})
    machine.script([{"write": "mine", "text": "x"}])
    with ThreadPoolExecutor(6) as pool:
        done = list(pool.map(lambda _: machine.work("--wait", "--accept-edits"), range(6)))
    assert all(work["verified"] for work in done)
    assert len({work["worktree"] for work in done}) == 6


def test_work_is_committed_without_a_git_identity(machine):
    machine.project(gates={"check": ["true"]})
    (machine.home / ".gitconfig").write_text("[user]\nuseConfigOnly = true\n")
    machine.script([{"write": "new", "text": "x"}])
    assert machine.work("--wait", "--accept-edits")["verified"]
