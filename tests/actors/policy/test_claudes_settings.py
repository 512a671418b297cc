"""A driven Claude's hook comes before its own rules."""

import pytest

from devplane.actors.policy.driven import judge
from devplane.schemas.messages import Judge, ToolCall
from support.agents import add_settings


@pytest.mark.parametrize(
    ("agent", "command", "verdict"),
    [
        ("claude", "make deploy", "deny"),
        ("claude", "cat .env", "deny"),
        ("claude", "make release", "none"),
        ("claude", "make test", "allow"),
        ("codex", "make deploy", "none"),
    ],
)
def test_no_person_is_asked_about_what_claude_would_deny(machine, agent, command, verdict):
    machine.project(policy={"auto_allow": ["Bash(make *)"]})
    tree, own = machine.top / "tree", machine.home / ".claude"
    rules = {"deny": ["Bash(make deploy)", 7], "ask": ["Bash(make release)"]}
    add_settings(own / "settings.json", {"permissions": rules})
    add_settings(tree / ".claude/settings.json", {"permissions": {"deny": ["Read(/.env)"]}})
    add_settings(tree / ".claude/settings.local.json", {"permissions": {"ask": ["WebFetch"]}})
    calls = [ToolCall("Bash", {"command": command})]
    places = (str(tree), str(machine.repo), str(tree), str(own))
    request = Judge("w", agent, "s", "c", calls, *places, False, False, True)
    assert judge(request, str(machine.state)).verdict == verdict
