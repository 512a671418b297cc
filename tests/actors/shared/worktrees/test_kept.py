"""`finish` deletes the only copy of nothing."""

import os
import shutil
import subprocess
from pathlib import Path

import pytest

from devplane.actors.shared.worktrees import kept
from devplane.schemas.layout import Layout
from support.vendors import Agent


@pytest.fixture
def machine(machine):
    machine.write(".gitignore", ".notes/\nnode_modules/\ndist/\n.env\nmade\n")
    machine.write("old", "old\n")
    machine.write("gone", "")
    workspace = {"include": [".env"], "setup": "touch made"}
    machine.project(gates={"check": ["true"]}, workspace=workspace, policy={"auto_allow": ["Bash"]})
    machine.write(".env", "mine")
    return machine


def held(machine):
    top = Layout(machine.state).kept
    return sorted(str(p).partition("/tree/")[2] for p in top.glob("*/tree/**/*") if p.is_file())


def forget_everything(machine):
    machine.run("sh", "-ec", "git reflog expire --expire=now --all; git gc -q --prune=now")


def test_what_force_discards_comes_back_whole_until_it_expires(machine):
    loose = "git checkout -q --detach; git commit -qm loose --allow-empty; git checkout -q -"
    work = machine.does(
        f"{loose}; touch feature; mkdir .notes node_modules; touch .notes/plan node_modules/a"
    )
    worktree = Path(work["worktree"])
    by_hand = "echo staged > draft; git add draft; echo later > draft; rm gone; echo x >> .env"
    by_hand += "; chmod a-w .notes"
    machine.run("sh", "-ec", by_hand, cwd=worktree)
    status = machine.git("status", "--porcelain", cwd=worktree)

    assert "work restore" in machine.move("finish", work, "--force")["reason"]
    assert (
        not worktree.exists()
        and machine.git("for-each-ref", "--format=%(refname)") == "refs/heads/main"
    )
    assert held(machine) == [".env", ".notes/plan", "draft"]
    forget_everything(machine)

    assert not machine.move("restore", work)["removed"]
    assert machine.git("status", "--porcelain", cwd=worktree) == status
    assert machine.git("show", ":draft", cwd=worktree) == "staged"
    assert (worktree / ".notes/plan").exists() and (worktree / ".env").read_text() == "minex\n"
    assert machine.move("verify", work)["changed"] == ["draft", "feature", "gone"]

    machine.move("finish", work, "--force")
    kept.expire(home := Layout(machine.state), days=30)
    [folder] = kept.present(home)
    os.utime(folder, (0, folder.stat().st_mtime - 31 * 86_400))
    kept.expire(home, days=30)
    assert "nothing of" in machine.move("restore", work, code=1)["error"]


def test_finish_stops_for_notes_keeps_by_products_and_otherwise_leaves_nothing(machine):
    work = machine.does("touch feature; mkdir .notes dist; touch .notes/plan dist/x.js")
    machine.move("apply", work)
    assert ".notes/plan" in machine.move("finish", work, code=1)["error"]
    shutil.rmtree(Path(work["worktree"], ".notes"))
    machine.move("finish", work)
    assert held(machine) == ["dist/x.js"]
    assert machine.move("restore", work)["verified"]
    shutil.rmtree(Path(work["worktree"], "dist"))
    machine.move("finish", work)
    assert (
        not list(Layout(machine.state).worktrees.glob("*/w-*"))
        and not Path(work["worktree"]).exists()
    )


def test_a_name_alone_makes_nothing_rebuildable(machine):
    mine = [
        ".notes/.coveragerc",
        ".notes/chair.obj",
        ".notes/coverage/rules.py",
        ".notes/target/q3.md",
    ]
    made = [".notes/rust/target/CACHEDIR.TAG", ".notes/web/coverage/lcov.info", ".notes/.coverage"]
    work = machine.does(
        "; ".join(f"mkdir -p $(dirname {each}); touch {each}" for each in mine + made)
    )
    machine.move("finish", work, code=1)
    machine.move("finish", work, "--force")
    assert held(machine) == mine


def test_commits_that_an_agent_left_behind_are_kept(machine):
    loose = "git checkout -q --detach; git commit -qm loose --allow-empty"
    loose += f"; git rev-parse HEAD > {machine.top}/loose"
    work = machine.does(f"{loose}; git checkout -q -")
    machine.move("finish", work)
    forget_everything(machine)
    machine.move("restore", work)
    machine.git("cat-file", "-e", (machine.top / "loose").read_text().strip())


def test_the_branch_of_a_worktree_that_vanished_can_be_restored(machine):
    work = machine.does("echo new > feature")
    shutil.rmtree(work["worktree"])
    machine.git("worktree", "prune")
    machine.move("finish", work, "--force")
    forget_everything(machine)
    assert machine.move("restore", work)["verified"]
    assert machine.git("status", "--porcelain", cwd=work["worktree"]) == ""


def test_finish_refuses_a_worktree_in_which_something_runs(machine):
    work = machine.does("true")
    with subprocess.Popen(["cat"], cwd=work["worktree"], stdin=subprocess.PIPE) as process:
        machine.cli("connect", "claude", "--yes")
        assert f"process {process.pid}" in machine.move("finish", work, code=1)["error"]
    with Agent(machine, "claude") as agent:
        agent.shell("ls", cwd=work["worktree"])
        assert "claude session" in machine.move("finish", work, code=1)["error"]
    assert machine.move("finish", work)["removed"]
