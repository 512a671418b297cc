"""The real Claude Code, stopped or let through by the installed hooks."""

import pytest

pytestmark = pytest.mark.sealed
MODES = ["default", "acceptEdits", "plan", "auto", "dontAsk", "bypassPermissions"]


def bash(command):
    return "Bash", {"command": command, "description": "scripted"}


def claude(machine, *flags):
    machine.run("claude", "-p", "carry out the script", *flags)


@pytest.mark.parametrize("daemon", ["up", "down"])
@pytest.mark.parametrize("mode", MODES)
def test_never_auto_stops_claude_in_every_mode(connected, model, mode, daemon):
    connected.configure(policy={"never_auto": ["Bash(rm -rf *)"]})
    precious = connected.write("precious/file", "keep")
    if daemon == "up":
        connected.cli("start")
    model.steps = [bash("rm -rf precious")]

    claude(connected, "--permission-mode", mode, "--allowedTools", "Bash")

    assert precious.exists()
    assert "Devplane denied this (Bash(rm -rf *))" in model.heard()
    [row] = connected.json("audit")
    assert (row["verdict"], row["rule"], row["subject"]) == (
        "deny",
        "Bash(rm -rf *)",
        "rm -rf precious",
    )
    assert row["call_id"].startswith("toolu_")
    assert row["late"] or daemon == "up"


def test_the_same_call_runs_once_disconnected(connected, model):
    connected.configure(policy={"never_auto": ["Bash(rm -rf *)"]})
    precious = connected.write("precious/file", "keep")
    connected.cli("disconnect", "claude")
    model.steps = [bash("rm -rf precious")]
    claude(connected, "--permission-mode", "bypassPermissions")
    assert not precious.exists()


@pytest.mark.always
def test_a_grant_answers_the_prompt_and_is_one_row(connected, model):
    connected.project(policy={"auto_allow": ["Bash(touch granted)"]})
    model.steps = [bash("touch granted"), bash("touch refused")]
    claude(connected, "--permission-mode", "default")
    assert (connected.repo / "granted").exists()
    assert not (connected.repo / "refused").exists()
    rows = [(row["subject"], row["verdict"]) for row in connected.json("audit")]
    assert rows == [("touch refused", "none"), ("touch granted", "allow")]


def test_claude_carries_on_when_devplane_is_gone(connected, model):
    connected.run("rm", "-r", connected.state)
    model.steps = [bash("touch made")]
    claude(connected, "--permission-mode", "bypassPermissions")
    assert (connected.repo / "made").exists()
