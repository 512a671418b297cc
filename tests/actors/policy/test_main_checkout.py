"""A driven agent's git may look at the main checkout, but not change it."""

import pytest

from devplane.actors.policy.driven import _verdict
from devplane.actors.shared.driven.verdict import MAIN_CHECKOUT
from devplane.hookclient.engine.model import Call
from devplane.schemas.messages import Judge


@pytest.fixture
def rule(tmp_path):
    main = tmp_path.resolve() / "main"
    (tree := main / ".devplane/worktrees/w").mkdir(parents=True)
    places = (str(tree), str(main), str(tree), str(tmp_path / "claude"))
    request = Judge("w", "scripted", "s", "c", [], *places, False, False, True)

    def answer(subject, tool="Bash", parameter="command"):
        text = subject.replace("MAIN", str(main)).replace("OWN", str(tree))
        return _verdict(Call(tool, {parameter: text}), request, str(tmp_path / "state")).rule

    return answer


@pytest.mark.parametrize(
    "command",
    [
        "cd MAIN && git reset --hard",
        "git -C MAIN commit --allow-empty -m x",
        "git -C .. -C ../.. stash",
        "git --git-dir=MAIN/.git commit -m x",
        "git --work-tree MAIN reset --hard",
        "GIT_DIR=MAIN/.git git commit -m x",
        "env GIT_WORK_TREE=MAIN git reset --hard",
        "export GIT_DIR=MAIN/.git; git commit -m x",
        "GIT_DIR=MAIN/.git sh -c 'git commit -m x'",
        "git -C MAIN branch -D x",
        "git -C MAIN config user.name x",
        "git -C MAIN stash -m list",
        "git -C MAIN notes --ref list add -m x",
    ],
)
def test_git_may_not_change_it(rule, command):
    assert rule(command) == MAIN_CHECKOUT


@pytest.mark.parametrize(
    "command",
    [
        "git -C MAIN log --follow -- a",
        "cd MAIN && git status && git branch -vv && git stash list && git config user.name",
        "git -C MAIN notes --ref review show",
        "git reset --hard",
        "git commit -C HEAD -m GIT_DIR=MAIN",
        "cd MAIN && git -C OWN commit -m x",
        "(cd MAIN && git log); git commit -m x",
        "GIT_DIR=MAIN/.git git log; git commit -m x",
        'git -C "$SOMEWHERE" commit -m x',
    ],
)
def test_other_git_is_left_to_the_rules(rule, command):
    assert not rule(command).startswith((MAIN_CHECKOUT, "builtin:error"))


@pytest.mark.parametrize("command", ["git -C MAIN reset --hard", "echo x > MAIN/a"])
def test_a_monitors_command_may_not_change_it(rule, command):
    assert rule(command, "Monitor") == MAIN_CHECKOUT


def test_a_path_from_the_home_folder_may_not_change_it(rule, tmp_path, monkeypatch):
    monkeypatch.setenv("HOME", str(tmp_path.resolve()))
    assert rule("~/main/a", "Write", "file_path") == MAIN_CHECKOUT
