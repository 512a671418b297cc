"""The real Claude Code in a terminal: what `ls` shows while a person answers its prompts."""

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
