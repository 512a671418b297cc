"""Moving a branch that is checked out, with git killed at each of its steps."""

import shutil

import pytest

from devplane.actors.shared.branches import found, merging, mover
from devplane.actors.shared.git.run import Git
from support.machine import until

CHANGE = (
    "echo new > changed; rm gone; rm -r folder; echo new > folder; mkdir -p a/b; echo 1 > a/b/c"
)
THEIRS = "echo staged > mine; git add mine; echo unstaged >> mine; touch draft"


@pytest.fixture
def order(machine):
    for name in ("changed", "gone", "folder/inner", "mine", "z.slow"):
        machine.write(name, "old\n")
    machine.write(".gitattributes", "*.slow filter=slow\n")
    machine.commit()
    machine.git("switch", "-qc", "next")
    machine.run("sh", "-c", f"{CHANGE}; echo new > z.slow")
    machine.commit()
    machine.git("switch", "-q", "main")
    machine.run("sh", "-c", THEIRS)
    return mover.Order(
        str(machine.repo), "main", *machine.git("rev-parse", "main", "next").split(), "x"
    )


def carry_out(machine, order):
    with (machine.top / "lock").open("w") as lock:
        return mover.carry_out(order, machine.env, lock.fileno())


def require_whole(machine, order, tips):
    assert machine.git("rev-parse", "main") in tips
    assert machine.git("status", "--porcelain") == "MM mine\n?? draft"
    assert (machine.repo / "a").exists() == (machine.git("rev-parse", "main") == order.new)
    left = (machine.repo / ".git").rglob("*")
    assert [each for each in left if each.suffix == ".lock" or "devplane" in each.name] == []


def test_after_a_kill_at_any_step_the_checkout_is_wholly_before_or_after(machine, order):
    """The shim kills the mover as its Nth git ends."""
    shim, count, kills = machine.top / "guard/git", machine.top / "count", 0
    shutil.copytree(machine.repo, machine.top / "copy")
    while True:
        count.write_text("")
        shim.write_text(
            f'#!/bin/sh\n{shutil.which("git")} "$@"; status=$?; echo >> {count}\n'
            f"[ $(wc -l < {count}) != {kills + 1} ] || kill -9 $PPID\nexit $status\n"
        )
        shim.chmod(0o755)
        try:
            assert carry_out(machine, order) == ""
            break
        except InterruptedError:
            kills += 1
        finally:
            shim.unlink()
        assert carry_out(machine, order._replace(what="")) == ""
        require_whole(machine, order, [order.old, order.new])
        shutil.rmtree(machine.repo)
        shutil.copytree(machine.top / "copy", machine.repo)
    assert kills > 10
    require_whole(machine, order, [order.new])


def test_a_kill_among_the_files_is_undone_but_for_what_the_person_has_edited_since(machine, order):
    machine.git("config", "filter.slow.smudge", "kill -9 0")
    with pytest.raises(InterruptedError):
        carry_out(machine, order)
    machine.git("config", "--unset", "filter.slow.smudge")
    assert (machine.repo / "changed").read_text() == "new\n"
    machine.write("a/b/c", "")  # as when git is cut short in a file
    machine.write("changed", "precious\n")
    carry_out(machine, order._replace(what=""))
    assert (machine.repo / "changed").read_text() == "precious\n"
    machine.git("checkout", "--", "changed")
    require_whole(machine, order, [order.old])


@pytest.mark.parametrize("trouble", ["filter", "commit", "hidden edit"])
def test_a_move_that_cannot_end_changes_nothing(machine, order, trouble):
    tips = [order.old]
    if trouble == "hidden edit":
        machine.git("update-index", "--assume-unchanged", "changed")
        machine.write("changed", "")
    elif trouble == "commit":
        tips = [machine.git("commit-tree", "-p", "main", "-m", "late", "main^{tree}")]
        machine.git("config", "filter.slow.smudge", f"git update-ref HEAD {tips[0]}; cat")
    else:
        machine.git("config", "filter.slow.smudge", '[ "$(cat)" = old ] && echo old')
        machine.git("config", "filter.slow.clean", "cat")
        machine.git("config", "filter.slow.required", "true")
    assert carry_out(machine, order)
    require_whole(machine, order, tips)
    assert (machine.repo / "changed").read_text() == ("" if trouble == "hidden edit" else "old\n")


@pytest.mark.parametrize("own", ["folder/own.db", "folder/deep/own.db", "a", "a/b/c", "a/b/c/own"])
def test_no_file_of_the_persons_is_overwritten_though_git_ignores_it(machine, order, own):
    machine.write(".git/info/exclude", f"/{own}\n")
    mine = machine.write(own, "precious")
    assert f"your own {own} " in carry_out(machine, order)
    assert mine.read_text() == "precious" and machine.git("rev-parse", "main") == order.old


def test_the_move_ends_whole_though_the_daemon_is_killed_in_the_middle_of_it(machine):
    machine.write(".gitattributes", "*.slow filter=slow\n")
    machine.project(gates={"check": ["true"]}, policy={"auto_allow": ["Bash"]})
    work = machine.does("echo new | tee a z.slow")
    machine.git("config", "filter.slow.smudge", f"({machine.held('smudge')}) > /dev/null; cat")
    machine.move("land", work)
    smudge = machine.await_process("smudge")
    machine.kill_daemon()
    smudge.parent().terminate()  # as a service manager would, on its way down
    machine.git("config", "--unset", "filter.slow.smudge")
    machine.release("smudge")
    until(lambda: not (machine.repo / ".git/index.lock").is_symlink())
    assert machine.git("status", "--porcelain") == "" and (machine.repo / "z.slow").exists()
    after = machine.show(work, "--wait")
    assert after["landed_commit"] == machine.git("rev-parse", "main") and after["removed"]


@pytest.mark.parametrize("merge", [merging.merge, merging._in_a_scratch_folder])
def test_old_and_new_git_merge_alike_without_a_checkout(machine, order, merge):
    machine.git("mv", "changed", "renamed")
    machine.commit()
    merged = merge(git := Git(machine.repo, machine.env), "main", "next")
    assert git("show", f"{merged.tree}:renamed") == "new" and not merged.conflicts
    machine.write("z.slow", "other\n")
    machine.commit()
    assert merge(git, "main", "next").conflicts == ["z.slow"]
    assert machine.git("status", "--porcelain") == ""


def test_half_of_a_change_on_the_base_is_not_taken_for_the_whole(machine, order):
    git = Git(machine.repo, machine.env)
    for paths, is_whole in ((["changed", "z.slow"], False), (["."], True)):
        machine.git("restore", "--source", "next", "--staged", "--worktree", "--", *paths)
        machine.commit()
        tip = machine.git("rev-parse", "main")
        assert found.in_history(git, order.old, order.new, tip) == (tip if is_whole else "")


@pytest.mark.parametrize(
    ("dying", "tip"),
    [
        ('[ ! -e "$0.moved" ] || kill -9 $$; [ "$1" != update-ref ] || touch "$0.moved"', "new"),
        ("case $1 in update-ref | checkout-index) kill -9 $$ ;; esac", "old"),
    ],
    ids=["after the branch has moved", "while the files are put back"],
)
def test_a_git_that_is_killed_while_a_move_is_settled_leaves_it_to_the_next_attempt(
    machine, order, dying, tip
):
    shim = machine.top / "guard/git"
    shim.write_text(f'#!/bin/sh\n{dying}\nexec {shutil.which("git")} "$@"\n')
    shim.chmod(0o755)
    with pytest.raises(InterruptedError):
        carry_out(machine, order)
    shim.unlink()
    assert carry_out(machine, order._replace(what="")) == ""
    require_whole(machine, order, [getattr(order, tip)])
