"""The real Claude Code in a terminal: what `ls` shows while a person answers its prompts."""

import json

import pytest

from support import agents
from support.machine import until
from support.terminal import Terminal

pytestmark = pytest.mark.sealed
UP, AMEND, ENTER, ESCAPE = "\x1b[A", "\t", "\r", "\x1b"


def shown(machine):
    print(listed := [(each["state"], each["doing"]) for each in machine.json("ls")])
    return listed


def once_prompted(machine, step):
    """The prompt's hook is async, and no real model would answer before it has started."""
    pending = machine.state / "pending-decisions.jsonl"

    def answer():
        until(lambda: pending.exists() and '"prompted"' in pending.read_text())
        machine.cli("start")
        return step

    return answer


def test_a_second_call_while_a_prompt_is_open_leaves_the_session_waiting(connected, model):
    (outside := connected.top / "outside").write_text("OUTSIDE")
    inside = connected.write("inside", "INSIDE")
    waiting = [("waiting", f"asks about Read: {outside}")]

    def once_it_waits():
        until(lambda: shown(connected) == waiting)
        return agents.read("claude", str(inside))

    calls = [agents.read("claude", str(outside)), once_it_waits]
    model.steps = [once_prompted(connected, calls), "finished"]
    with Terminal(connected, "go") as terminal:
        terminal.awaits("Do you want to proceed?")
        until(lambda: [row for row in connected.json("audit") if row["subject"] == str(inside)])
        assert shown(connected) == waiting and connected.inbox_kinds() == ["permission"]
        terminal.press_until("1", lambda: len(model.requests) == 2)
        until(lambda: shown(connected) == [("idle", "")])
    assert "OUTSIDE" in model.heard() and "INSIDE" in model.heard()


@pytest.mark.parametrize("how", ["escape", "with a reason"])
def test_a_refused_prompt_stops_waiting(machine, model, how):
    machine.cli("connect", "claude", "--yes", "--no-telemetry")  # which would report the refusal
    command = f"tail -f {machine.write('log', '').name}"
    first = once_prompted(machine, agents.shell("claude", "touch made"))
    model.steps = [first, agents.shell("claude", command)]
    with Terminal(machine, "go") as terminal:
        terminal.awaits("Do you want to proceed?")
        until(lambda: shown(machine) == [("waiting", "asks about Bash: touch made")])
        if how == "escape":
            terminal.press_until(ESCAPE, lambda: shown(machine) == [("idle", "")])
        else:
            terminal.press(UP, AMEND, "NOT-THAT", ENTER)
            until(lambda: shown(machine) == [("working", f"Bash: {command}")])
            assert "NOT-THAT" in model.heard()
        assert machine.inbox_kinds() == [] and not (machine.repo / "made").exists()


def waiting_item(machine, command):
    def find():
        return [e for e in machine.json("inbox") if e["answerable"] and e["subject"] == command]

    return until(find, f"a prompt for {command}")[0]["id"]


def test_the_inbox_and_the_terminal_both_answer_and_the_first_wins(connected, model):
    connected.project(policy={"always_ask": ["Bash(touch ruled)"]})
    held = f"touch typed; {connected.held('typed')}"
    commands = ["touch allowed", "touch ruled", "touch denied", held, "touch escaped"]
    steps = [agents.shell("claude", each) for each in commands]
    model.steps = [once_prompted(connected, steps[0]), *steps[1:]]
    with Terminal(connected, "go") as terminal:
        terminal.awaits("Do you want to proceed?")
        for command, answer in zip(commands, ["allow", "allow", "deny"], strict=False):
            connected.cli("decide", waiting_item(connected, command), answer)

        item = waiting_item(connected, held)
        terminal.press_until("1", (connected.repo / "typed").exists)
        connected.cli("decide", item, "deny", code=1)
        connected.release("typed")

        item = waiting_item(connected, "touch escaped")
        terminal.press_until(ESCAPE, lambda: shown(connected) == [("idle", "")])
        connected.cli("decide", item, "allow", code=1)
    made = {each.name for each in connected.repo.iterdir()} - {".git", "devplane.toml"}
    assert made == {"allowed", "ruled", "typed"} and "refused it from the inbox" in model.heard()
    rows = [row for row in connected.json("audit") if row["rule"] == "person"]
    assert [row["verdict"] for row in rows] == ["deny", "allow", "allow"]


def test_a_subagents_prompt_is_left_to_the_terminal(connected, model):
    """Claude Code shows it only once the hook has ended, so the hook must not wait."""
    task = {"description": "a task", "prompt": "DELEGATED"}

    def step():
        first = json.dumps(model.requests[-1]["messages"][0])
        is_due = "DELEGATED" in first and "tool_result" not in model.heard()
        return agents.shell("claude", "touch made") if is_due else "done"

    model.steps = [once_prompted(connected, ("Agent", task)), *[step] * 9]
    with Terminal(connected, "go") as terminal:
        terminal.awaits("Do you want to proceed?")
        [item] = until(lambda: [e for e in connected.json("inbox") if e["subject"] == "touch made"])
        assert not item["answerable"] and not (connected.state / "run/prompts").exists()
        terminal.press_until("1", (connected.repo / "made").exists)
