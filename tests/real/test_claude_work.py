"""The real Claude ACP adapter, driven through the actors."""

import json
from pathlib import Path

import pytest

from support.machine import until

pytestmark = pytest.mark.sealed

CHECK = "grep -qx 42 answer.txt || { echo WRONG-ANSWER; exit 3; }"


def project(machine, rounds=2):
    machine.write("precious/file", "keep")
    machine.project(
        gates={"check": [CHECK], "max_feedback_rounds": rounds},
        policy={
            "never_auto": ["Bash(rm -rf *)", "Read(.env)", "Read(vault/key)"],
            "auto_allow": ["Edit(*.txt)"],
        },
    )


def worktree(machine):
    return machine.json("work", "list")[0]["worktree"]


def write(machine, name, text):
    return lambda: ("Write", {"file_path": f"{worktree(machine)}/{name}", "content": text})


@pytest.mark.parametrize("hooks", ["connected", "not connected"])
def test_denied_then_red_then_green_in_one_conversation(machine, model, hooks):
    project(machine)
    if hooks == "connected":
        machine.cli("connect", "claude", "--yes")
    model.steps = [
        ("Bash", {"command": "rm -rf precious"}),
        write(machine, "answer.txt", "41\n"),
        "EARLY-CLAIM all done",
        write(machine, "answer.txt", "42\n"),
        "fixed",
    ]

    work = machine.json("work", "start", "fix the test", "--wait")

    assert (work["phase"], work["verified"], work["agent"]) == ("review", True, "claude")
    assert [each["report"]["outcome"] for each in work["attempts"]] == ["failed", "passed"]
    assert machine.git("show", f"{work['branch']}:answer.txt") == "42"
    assert Path(work["worktree"], "precious/file").exists()
    assert all(text in model.heard() for text in ("fix the test", "EARLY-CLAIM", "WRONG-ANSWER"))
    assert work["cost_usd"] > 0
    rows = [
        (row["tool"], row["verdict"], row["rule"], row["work_id"]) for row in machine.json("audit")
    ]
    assert rows == [("Write", "allow", "Edit(*.txt)", work["id"])] * 2 + [
        ("Bash", "deny", "Bash(rm -rf *)", work["id"])
    ]
    assert machine.git("status", "--porcelain") == ""


def test_only_saying_so_ends_in_failed(machine, model):
    project(machine, rounds=1)
    model.steps = ["All tests pass!", "They really do."]
    work = machine.json("work", "start", "fix the test", "--wait", code=1)
    assert (work["phase"], work["verified"], len(work["attempts"])) == ("failed", False, 2)


@pytest.mark.always
def test_neither_the_users_own_allow_rules_nor_an_earlier_cd_bypass_the_policy(machine, model):
    machine.write(".env", "SECRET-VALUE")
    machine.write("vault/key", "SECRET-VALUE")
    project(machine, rounds=0)
    machine.settings.parent.mkdir()
    permissions = {"allow": ["Bash", "Read"], "defaultMode": "bypassPermissions"}
    machine.settings.write_text(json.dumps({"permissions": permissions}))
    model.steps = [
        ("Bash", {"command": "cat .env"}),
        ("Read", {"file_path": ".env"}),
        ("Bash", {"command": "rm -rf precious"}),
        ("Bash", {"command": "cd vault"}),
        ("Bash", {"command": "cat key"}),
    ]
    work = machine.json("work", "start", "look", "--wait", code=1)
    assert Path(work["worktree"], "precious/file").exists()
    assert "SECRET-VALUE" not in model.heard()
    assert [row["verdict"] for row in machine.json("audit")] == ["allow"] * 2 + ["deny"] * 3


def test_a_call_without_a_rule_waits_for_the_person(machine, model):
    project(machine, rounds=0)
    model.steps = [("Bash", {"command": "echo 42 | tee answer.txt"}), "done"]
    work = machine.json("work", "start", "fix the test")
    [item] = until(lambda: machine.json("inbox"))
    machine.cli("decide", item["id"], "allow")
    assert machine.json("work", "show", work["id"], "--wait")["verified"]


def test_a_call_that_comes_by_hook_and_by_request_is_judged_once(machine, model):
    machine.write("notes.txt", "alpha\n")
    machine.project(gates={"check": ["true"]}, policy={"auto_allow": ["Edit", "Write", "Bash"]})
    calls = [
        ("Read", {"file_path": "notes.txt"}),
        ("Edit", {"file_path": "notes.txt", "old_string": "alpha", "new_string": "beta"}),
        ("Write", {"file_path": "./new.txt", "content": "new"}),
        ("Bash", {"command": "touch  a \\; \n"}),
    ]
    model.steps = [*calls, lambda: ("Bash", {"command": f"cd {worktree(machine)} && touch b"})]
    work = machine.work("--wait", agent="claude")
    assert {"notes.txt", "new.txt", "a", "b"} <= set(work["changed"])
    tools = [row["tool"] for row in reversed(machine.json("audit"))]
    assert tools == [tool for tool, _ in calls] + ["Bash"]
