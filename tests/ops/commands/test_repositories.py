"""Repositories as people have them: awkward paths, submodules, no commit, no branch."""

from pathlib import Path

import pytest

from support.machine import Machine

BASH = {"auto_allow": ["Bash"], "never_auto": ["Bash(rm -rf *)"]}
LIBRARY = "vendor/ma bibliothèque"


@pytest.fixture
def machine(tmp_path):
    machine = Machine(tmp_path, home="hö me", repo="mon dépôt e\u0301 $x 'q'")
    yield machine
    machine.cli("stop")


def add_submodule(machine, to, path, inner=""):
    source = machine.top / Path(path).name
    machine.git("init", "-q", source)
    (source / "file").write_text(path)
    if inner:
        add_submodule(machine, source, inner)
    machine.git("add", "-A", cwd=source)
    machine.git("commit", "-qm", "a", cwd=source)
    local = ("-c", "protocol.file.allow=always", "submodule", "-q")
    machine.git(*local, "add", source, path, cwd=to)
    machine.git(*local, "update", "--init", "--recursive", cwd=to)
    return source


def test_gates_see_submodules_and_their_new_commits_outlive_the_worktree(machine):
    remote = add_submodule(machine, machine.repo, LIBRARY, inner="deep")
    remote.rename(machine.top / "offline")
    machine.project(gates={"check": [f"test -f '{LIBRARY}/deep/file'"]}, policy=BASH)
    machine.script([{"run": f"cd '{LIBRARY}' && echo new > file && git commit -qam new"}])
    work = machine.work("--wait")
    assert work["verified"]
    inner = Path(work["worktree"], LIBRARY)
    assert (inner / ".git").is_file()
    assert machine.git("config", "remote.origin.url", cwd=inner) == str(remote)

    assert "exists only in" in machine.move("finish", work, code=1)["error"]
    assert "git submodule update" in machine.cli("work", "apply", work["id"]).stderr
    machine.move("finish", work)
    assert not Path(work["worktree"]).exists()
    machine.git("submodule", "update", "--no-fetch")
    assert (machine.repo / LIBRARY / "file").read_text() == "new\n"


def test_work_on_a_detached_head_is_applied_and_finished(machine):
    machine.project(gates={"check": ["test -f 'fait é'"]}, policy=BASH)
    machine.git("symbolic-ref", "refs/remotes/origin/HEAD", "refs/remotes/origin/renamed")
    machine.git("switch", "-q", "--detach")
    machine.commit()
    machine.script([{"run": "touch 'fait é'"}])
    work = machine.work("--wait")
    machine.git("switch", "-q", "main")
    assert "lacks the commit" in machine.move("apply", work, code=1)["error"]
    machine.git("switch", "-q", "--detach", "@{-1}")
    machine.move("apply", work)
    machine.move("finish", work)
    assert (machine.repo / "fait é").exists() and not Path(work["worktree"]).exists()


def test_rules_hold_before_the_first_commit_and_in_a_locale_that_is_not_utf8(machine):
    machine.env |= {"LC_ALL": "C", "PYTHONUTF8": "0", "PYTHONCOERCECLOCALE": "0"}
    machine.configure(policy=BASH)
    assert machine.json("trust", "--yes")["path"] == str(machine.repo)
    machine.cli("connect", "claude", "--yes")
    assert (machine.verdict("rm -rf x"), machine.verdict("make")) == ("deny", "allow")
    machine.script([])
    assert "has no commit on main" in machine.work(code=1)["error"]


def test_work_whose_repository_has_moved_says_to_move_it_back(machine):
    machine.project(gates={"check": ["true"]}, policy=BASH)
    machine.script([{"run": "touch made"}])
    work = machine.work("--wait")["id"]
    moved = machine.repo.rename(machine.top / "elsewhere")
    for verb in ("apply", "verify", "diff", "finish"):
        assert "move it back" in machine.cli("work", verb, work, cwd=moved, code=1).stderr, verb
    moved.rename(machine.repo)
    machine.cli("work", "apply", work)
