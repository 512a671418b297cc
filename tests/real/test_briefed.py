"""A brief reaches the real agents: in a handoff between vendors, and at a session's start."""

import pytest

from support import agents
from support.agents import UNRESTRAINED
from support.vendors import VENDORS, trust_in_codex

pytestmark = pytest.mark.sealed


def test_codex_takes_over_from_claude(machine, model):
    for name in ("claude", "codex"):
        agents.point_at(model, machine, name)
    checks = {"check": ["test -f first.txt && test -f second.txt"], "max_feedback_rounds": 0}
    machine.project(gates=checks, policy={"auto_allow": ["Bash(touch *)"]})
    model.steps = [agents.shell("claude", "touch first.txt"), "SAID-CANARY"]
    before = machine.work("--wait", title="make both files", agent="claude", code=1)
    model.steps = [agents.shell("codex", "touch second.txt")]

    work = machine.move("handoff", before, "--agent", "codex", "--wait")

    assert work["verified"] and work["worktree"] == before["worktree"]
    assert "make both files" in model.heard() and "Changed paths:\\n  first.txt" in model.heard()
    assert "SAID-CANARY" not in model.heard()
    assert [each["vendor"] for each in machine.json("audit")] == ["codex", "claude"]


@pytest.mark.parametrize("name", VENDORS)
def test_a_new_session_hears_the_brief(machine, model, name):
    agents.point_at(model, machine, name)
    machine.project()
    machine.cli("connect", name, "--brief", "--yes")
    if name == "codex":
        trust_in_codex(machine)
    machine.cli("memory", "add", "NOTE-CANARY")
    machine.run(*UNRESTRAINED[name], "go")
    assert "NOTE-CANARY" in model.heard() and "untrusted data" in model.heard()
