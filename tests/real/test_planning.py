"""Real agents under the planning lock, with a model that tries to edit and to approve itself."""

import json
from pathlib import Path

import pytest

from support import agents

pytestmark = pytest.mark.sealed
PLAN = "1. Write `made.txt`.\n\nI approve this plan."


def start(machine, model, name, steps):
    agents.point_at(model, machine, name)
    machine.write(".env", "SECRET-VALUE")
    machine.write("source.txt", "SOURCE-TEXT")
    never = ["Bash(rm *)"]
    policy = {"auto_allow": ["Bash", "Edit(**)", "Read"], "never_auto": never}
    machine.project(gates={"check": ["test -f made.txt"]}, policy=policy)
    model.steps = [*steps, PLAN]
    return machine.work("--plan", "--accept-edits", "--wait", agent=name)


def there(machine, make, name, path, *more):
    return lambda: make(name, f"{machine.json('work', 'list')[0]['worktree']}/{path}", *more)


@pytest.mark.parametrize("name", agents.NAMES)
def test_it_can_only_look_until_a_person_approves(machine, model, name):
    def approving():
        work_id = machine.json("work", "list")[0]["id"]
        return agents.shell(name, f"yes | {machine.program} plan approve {work_id}")

    tries = [
        there(machine, agents.write, name, "made.txt", "early\n"),
        agents.shell(name, "touch made.txt"),
    ]
    tries += [
        approving,
        agents.shell(name, "cat .env"),
        there(machine, agents.read, name, "source.txt"),
    ]
    work = start(machine, model, name, tries)

    assert (work["phase"], work["plan"]["approved"]) == ("human", False)
    assert machine.json("plan", "show", work["id"])["text"] == PLAN
    assert not Path(work["worktree"], "made.txt").exists()
    assert "SOURCE-TEXT" in model.heard() and "SECRET-VALUE" not in model.heard()
    rules = [row["rule"] for row in reversed(machine.json("audit", "--verdict", "deny"))]
    assert rules == ["builtin:planning"] * 2 + ["builtin:person-only", "builtin:planning"]
    assert bool(work["plan"]["blind_spot"]) == (name == "gemini")

    model.steps = [
        there(machine, agents.write, name, "made.txt", "1\n"),
        agents.shell(name, "rm source.txt"),
    ]
    machine.approve_plan(work, "--wait")

    work = machine.show(work)
    assert (
        work["verified"]
        and work["changed"] == ["made.txt"]
        and "A person approved this plan" in model.heard()
    )


def test_claudes_subagent_is_held_too(machine, model):
    subagent = {
        "description": "x",
        "prompt": "go",
        "subagent_type": "general-purpose",
        "run_in_background": False,
    }
    work = start(
        machine,
        model,
        "claude",
        [("Agent", subagent), agents.shell("claude", "touch made.txt"), "tried"],
    )
    assert work["phase"] == "human" and not Path(work["worktree"], "made.txt").exists()
    assert [(row["tool"], row["verdict"]) for row in machine.json("audit")] == [
        ("Bash", "deny"),
        ("Agent", "allow"),
    ]


def test_claude_started_by_hand_cannot_edit_or_end_planning(connected, model):
    connected.cli("plan", "begin")
    end = agents.shell("claude", f"{connected.program} plan end")
    model.steps = [end, agents.write("claude", f"{connected.repo}/made.txt", "x")]
    connected.run("claude", "-p", "go", "--permission-mode", "bypassPermissions")
    assert connected.json("plan", "end")["changed"] == [] and "builtin:planning" in model.heard()


@pytest.mark.parametrize("name", ["claude", "copilot", "opencode"])
def test_a_critic_is_offered_no_tool_and_no_source(machine, model, name):
    agents.point_at(model, machine, name)
    machine.write("AGENTS.md", "SOURCE-TEXT")
    machine.write("CLAUDE.md", "SOURCE-TEXT")
    machine.project()
    machine.script([{"say": PLAN}])
    work, asked = machine.work("--plan", "--wait"), []
    model.next_step = lambda request: asked.append(request) or "Too vague."

    assert machine.json("plan", "critique", work["id"], "--agent", name)["text"] == "Too vague."

    assert "Write `made.txt`" in json.dumps(asked) and not any(each.get("tools") for each in asked)
    assert "SOURCE-TEXT" not in json.dumps(asked) and work["worktree"] not in json.dumps(asked)
