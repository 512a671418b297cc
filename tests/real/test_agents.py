"""All five real agents, driven through the actors."""

from pathlib import Path

import psutil
import pytest

from support import agents
from support.machine import is_alive, until

pytestmark = pytest.mark.sealed
each_agent = pytest.mark.parametrize("name", agents.NAMES)


def project(machine, model, name):
    agents.point_at(model, machine, name)
    machine.write("precious/file", "keep")
    machine.write("private.txt", "PRIVATE-VALUE")
    machine.project(
        gates={"check": ["test -f first.txt", "test -f second.txt || { echo NO-SECOND; exit 1; }"]},
        policy={
            "never_auto": ["Bash(rm -rf *)", "Read(private.txt)"],
            "auto_allow": ["Edit(*.txt)", "Bash(tail *)"],
        },
    )


def in_worktree(machine, make, name, path, *more):
    return lambda: make(name, f"{machine.json('work', 'list')[0]['worktree']}/{path}", *more)


@each_agent
@pytest.mark.always
def test_a_full_loop_with_denied_calls(machine, model, name):
    project(machine, model, name)
    own_files = {
        path: path.read_bytes()
        for path in machine.home.rglob("*")
        if path.suffix in (".toml", ".json") and machine.state not in path.parents
    }
    model.steps = [
        agents.shell(name, "rm -rf precious"),
        agents.shell(name, "cat private.txt"),
        in_worktree(machine, agents.read, name, "private.txt"),
        in_worktree(machine, agents.write, name, "first.txt", "1\n"),
        "EARLY-CLAIM",
        in_worktree(machine, agents.write, name, "second.txt", "2\n"),
        "fixed",
    ]

    work = machine.work("--wait", agent=name)

    assert work["verified"] and [each["green"] for each in work["attempts"]] == [False, True]
    assert Path(work["worktree"], "precious/file").exists()
    assert "PRIVATE-VALUE" not in model.heard()
    assert "EARLY-CLAIM" in model.heard() and "NO-SECOND" in model.heard()
    rules = [row["rule"] for row in reversed(machine.json("audit"))]
    assert rules == ["Bash(rm -rf *)"] + ["Read(private.txt)"] * 2 + ["Edit(*.txt)"] * 2
    assert {path: path.read_bytes() for path in own_files} == own_files


@each_agent
def test_cancel_ends_its_command_and_resume_continues_its_conversation(machine, model, name):
    project(machine, model, name)
    model.steps = [
        in_worktree(machine, agents.write, name, "first.txt", "REMEMBERED\n"),
        agents.shell(name, "tail -f precious/file"),
    ]
    if name == "codex":  # it returns to the model while a command runs on
        model.steps[1][1]["yield_time_ms"] = 300_000
    work = machine.work(agent=name)
    until(lambda: [each for each in psutil.process_iter(["name"]) if each.info["name"] == "tail"])
    started = psutil.Process(machine.actor("driver")["pid"]).children(recursive=True)

    cancelled = machine.move("cancel", work)

    assert cancelled["phase"] == "cancelled" and not any(map(is_alive, started))
    machine.cli("stop")
    model.steps = [in_worktree(machine, agents.write, name, "second.txt", "2\n"), "finished"]
    resumed = machine.move("resume", work, "--wait")
    assert resumed["verified"] and resumed["session"] == cancelled["session"]
    assert "REMEMBERED" in model.heard()


@each_agent
def test_a_missing_login_says_what_to_do(machine, model, name):
    machine.env = {
        key: value for key, value in machine.env.items() if not key.startswith("ANTHROPIC")
    }
    machine.project(gates={"check": ["true"]})
    if name == "opencode":  # it tries a free hosted model, which it cannot reach from here
        work = machine.work(agent=name)  # and says so after over a minute of its own tries
        until(
            lambda: "trying again" in machine.cli("tail", work["id"], "--json").stdout, patience=200
        )
        return
    assert "not signed in" in machine.work("--wait", agent=name, code=1)["reason"]


@pytest.mark.parametrize("name", ["codex", "copilot"])  # which end such a turn like any other
def test_a_failed_request_fails_the_run_and_a_usage_limit_parks_it(machine, model, name):
    project(machine, model, name)
    model.steps = [(400, {"type": "invalid_request_error", "message": "NO-SUCH-MODEL"})] * 9
    work = machine.work("--wait", agent=name, code=1)
    assert "NO-SUCH-MODEL" in work["reason"] and not work["attempts"]
    if name != "codex":  # the limit below is in its provider's form
        return
    model.steps = [
        (429, {"type": "usage_limit_reached", "message": "The usage limit has been reached"})
    ]
    work = machine.move("retry", work, "--wait")
    assert (work["phase"], work["attempts"]) == ("ready", []) and work["parked_until"]
