"""A lock that a killed git left stops nothing, and one that is held is never taken."""

import shutil
import subprocess

import pytest

from devplane.actors.shared.git import locks
from devplane.actors.shared.git.run import Git, GitError, KilledError
from support.machine import until


@pytest.fixture
def git(machine, monkeypatch):
    monkeypatch.setattr(locks, "SETTLED_SECONDS", 0)
    machine.commit()
    return Git(machine.repo, machine.env)


@pytest.fixture
def alone(monkeypatch):
    """Other tests' gits would be waited for."""
    monkeypatch.setattr(locks, "EARLIER_SECONDS", -locks.ROUNDING_SECONDS)


def test_a_dead_lock_on_a_ref_or_on_our_index_is_removed(machine, git, alone):
    left = machine.write(".git/refs/heads/work.lock", ""), machine.write("../index.lock", "")
    git("update-ref", "refs/heads/work", "HEAD")
    Git(machine.repo, machine.env, {"GIT_INDEX_FILE": f"{machine.top}/index"})("read-tree", "work")
    assert (machine.top / "index").exists() and not any(each.exists() for each in left)


def test_the_lock_on_the_persons_index_stays(machine, git, alone):
    lock = machine.write(".git/index.lock", "")
    with pytest.raises(GitError, match="File exists"):
        git("read-tree", "HEAD")
    assert lock.exists()


def test_a_lock_that_a_living_git_holds_stays(machine, git, monkeypatch):
    monkeypatch.setattr(locks, "PATIENCE_SECONDS", 0)
    commit, place = git("rev-parse", "HEAD"), {"cwd": machine.repo, "env": machine.env}
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
    with subprocess.Popen(["git", "update-ref", "--stdin"], **place, **pipes) as holder:
        print(f"start\ncreate refs/heads/work {commit}\nprepare", file=holder.stdin, flush=True)
        until(lambda: holder.stdout.readline().startswith("prepare"))
        with pytest.raises(GitError, match="File exists"):
            git("update-ref", "refs/heads/work", commit)
        holder.communicate("commit\n")
    assert holder.returncode == 0


def test_a_killed_git_leaves_no_lock_in_the_persons_way(machine, git, alone):
    with pytest.raises(KilledError):
        git("-c", "alias.die=!touch .git/config.lock; kill -9 $PPID", "die")
    assert not (machine.repo / ".git/config.lock").exists()


def dying(machine, times):
    """A git that is killed that often, and then works. Returns what counts its runs."""
    (count := machine.top / "count").touch()
    script = f"echo >> {count}\n[ $(wc -l < {count}) -gt {times} ] || kill -9 $$\n"
    (shim := machine.top / "guard/git").write_text(
        f'#!/bin/sh\n{script}exec {shutil.which("git")} "$@"\n'
    )
    shim.chmod(0o755)
    return lambda: count.read_text().count("\n")


def test_a_killed_git_that_only_reads_is_run_again(machine, git):
    runs = dying(machine, 2)
    assert git("-c", "a.b=c", "--no-optional-locks", "rev-parse", "--is-bare-repository") == "false"
    assert runs() == 3


@pytest.mark.parametrize(
    ("command", "times"), [("rev-parse HEAD", 3), ("branch new", 1), ("worktree prune", 1)]
)
def test_a_killed_git_is_no_answer_if_it_may_have_written_or_keeps_dying(
    machine, git, command, times
):
    dying(machine, times)
    with pytest.raises(KilledError):
        git.maybe(*command.split())
