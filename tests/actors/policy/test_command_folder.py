"""Codex, Gemini and opencode can name the folder that a command starts in."""

import pytest

from devplane.actors.policy.driven import judge
from devplane.schemas.messages import Judge, ToolCall


@pytest.fixture
def ask(machine):
    tree, other = machine.top / "tree", machine.top / "other"
    for folder in (tree / "src", other):
        folder.mkdir(parents=True)
    (tree / "link").symlink_to(other)

    def answer(command, folder, **policy):
        machine.project(policy=policy)
        places = (str(tree), str(machine.repo), str(machine.top / folder), str(machine.home))
        calls = [ToolCall("Bash", {"command": command})]
        request = Judge("w", "codex", "s", "c", calls, *places, False, False, True)
        return judge(request, str(machine.state))

    return answer


@pytest.mark.parametrize("folder", ["other", "tree/link", "repo"])
@pytest.mark.parametrize("command", ["git log -p", "make test"])
def test_a_folder_outside_the_worktree_waits_for_a_person(ask, command, folder):
    seen = ask(command, folder, auto_allow=["Bash(make test)"])
    assert seen.verdict == "none" and folder in seen.reason and seen.advice is None


@pytest.mark.parametrize("command", ["git log -p", "make test"])
def test_a_folder_in_the_worktree_or_granted_by_a_rule_is_entered(ask, machine, command):
    rules = ["Bash(make test)", f"Read(/{machine.top}/other/**)"]
    for folder in ("tree/src", "other"):
        assert ask(command, folder, auto_allow=rules).verdict == "allow"


def test_a_rule_for_every_command_covers_any_folder(ask):
    assert ask("make test", "other", auto_allow=["Bash"]).verdict == "allow"
