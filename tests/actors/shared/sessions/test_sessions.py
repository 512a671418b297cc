"""`ls`, `show`, and the inbox items of sessions that a person started."""

import itertools
import json
import os
import subprocess
from datetime import UTC, datetime

import pytest

from devplane.actors.store import lifecycle
from devplane.schemas.observations import Observation
from devplane.schemas.records import Sighting
from devplane.schemas.sessions import Session
from support.machine import until
from support.vendors import VENDORS, Agent

# prompt, the prompt for a permission, the call's end, the turn's end, the session's end
EVENTS = {
    "claude": ("UserPromptSubmit", "PermissionRequest", "PostToolUse", "Stop", "SessionEnd"),
    "codex": ("UserPromptSubmit", "PermissionRequest", "PostToolUse", "Stop", "SessionEnd"),
    "copilot": ("userPromptSubmitted", "notification", "postToolUse", "agentStop", "sessionEnd"),
    "gemini": ("BeforeAgent", "Notification", "AfterTool", "AfterAgent", "SessionEnd"),
}


@pytest.fixture
def claude(connected):
    with Agent(connected, "claude") as agent:
        agent.send("UserPromptSubmit")
        yield agent


def own_items(machine):
    return [each for each in machine.json("inbox") if each["session"]]


def asks(agent, command, **more):
    agent.shell(command, tool_use_id=f"id {command}", **more)
    agent.shell(command, "PermissionRequest", **more)


@pytest.mark.parametrize("vendor", VENDORS)
@pytest.mark.sampled
def test_a_session_from_its_prompt_to_its_end(machine, vendor):
    machine.project()
    machine.cli("connect", vendor, "--yes")
    prompt, permission, ran, stop, end = EVENTS[vendor]
    notice = "ToolPermission" if vendor == "gemini" else "permission_prompt"
    with Agent(machine, vendor) as agent:
        agent.send(prompt)
        assert agent.becomes("working")["project"] == str(machine.repo)
        agent.shell("make all")
        assert agent.row()["doing"] == "Bash: make all"
        agent.shell("make all", permission, notification_type=notice)
        agent.becomes("waiting")
        [item] = own_items(machine)
        assert (item["kind"], item["level"], item["subject"]) == ("permission", "high", "make all")
        assert item["rules"] == ["Bash(make all)"] * (vendor != "gemini")
        assert "where it runs" in machine.cli("decide", item["id"], "allow", code=1).stderr
        agent.shell("make all", ran)
        assert agent.becomes("working")["cost_usd"] is None and own_items(machine) == []
        agent.send(stop)
        agent.becomes("idle")
        assert vendor in machine.cli().stdout
        agent.send(end)
        agent.becomes("ended")
    assert machine.json("ls") == [] and "1 quiet session" in machine.cli("ls").stdout


@pytest.mark.parametrize("daemon", ["up", "down"])
def test_a_session_that_dies_mid_turn_is_lost_until_it_is_resumed(claude, daemon):
    machine = claude.machine
    if daemon == "up":
        machine.cli("start")
    asks(claude, "make")
    claude.die()
    [item] = machine.json("inbox")
    assert (item["kind"], item["level"], claude.row()["state"]) == ("lost", "critical", "lost")
    assert item["command"].endswith(f"claude --resume {claude.id}")
    with Agent(machine, "claude") as again:
        again.id = claude.id
        again.send("SessionStart")
        assert machine.json("inbox") == [] and again.row()["state"] == "idle"
    assert machine.json("inbox") == [] and again.row()["state"] == "ended"


def test_the_rule_offered_is_the_narrowest_and_ends_the_prompt(claude):
    machine, command = claude.machine, "git status && npm test -- --run && ./deploy prod"
    machine.project(policy={"auto_allow": ["Bash(./deploy *)"], "always_ask": ["Bash(git push *)"]})
    asks(claude, command)
    [item] = machine.json("inbox")
    assert (item["unruled"], item["rules"]) == (["npm test -- --run"], ["Bash(npm test -- --run)"])
    assert item["wider_rules"] == ["Bash(npm test *)"]
    assert item["rules"][0] in machine.cli("show", item["id"]).stdout
    asks(claude, "git push")
    [asked] = machine.json("inbox")
    assert asked["rules"] == [] and "No grant overrides Bash(git push *)" in asked["detail"]
    claude.send("UserPromptSubmit")
    machine.configure(policy={"auto_allow": ["Bash(./deploy *)", *item["rules"]]})
    asks(claude, command)
    assert machine.json("inbox") == [] and machine.json("audit")[0]["verdict"] == "allow"


def test_driven_work_is_listed_and_its_permission_has_a_rule(machine):
    machine.project()
    machine.script([{"run": "touch made"}])
    work = machine.work()
    [item] = until(lambda: machine.json("inbox"))
    assert item["answerable"] and item["rules"] == ["Bash(touch made)"]
    assert [(each["state"], each["work_id"]) for each in machine.json("ls")] == [
        ("waiting", work["id"])
    ]
    machine.cli("decide", item["id"], "allow")
    assert machine.show(work, "--wait") == machine.json("show", work["id"])
    assert machine.json("ls") == []


def test_one_subagents_progress_does_not_clear_anothers_prompt(claude):
    asks(claude, "make a", agent_id="a")
    claude.shell("make b", agent_id="b", tool_use_id="b")
    claude.shell("make b", "PostToolUse", agent_id="b", tool_use_id="b")
    claude.send("Stop")
    assert [each["subject"] for each in claude.machine.json("inbox")] == ["make a"]
    claude.send("SubagentStop", agent_id="a")
    assert claude.machine.json("inbox") == []


def test_a_question_a_failure_and_repeated_refusals(claude):
    machine = claude.machine
    machine.configure(policy={"never_auto": ["Bash(rm *)"]})
    claude.call("AskUserQuestion", {"questions": []})
    assert machine.inbox_kinds() == ["question"]
    for number in range(3):
        assert machine.inbox_kinds() == ["question"] * (not number)
        claude.shell(f"rm {number}")
    claude.send("StopFailure", error="rate_limit")
    failed, refused = machine.json("inbox")
    assert (failed["kind"], refused["kind"]) == ("run_failed", "refused")
    assert "rate_limit" in failed["title"]
    assert len(machine.json(*refused["command"].split()[1:])) == 3
    claude.send("UserPromptSubmit")
    assert machine.inbox_kinds() == []


def test_silence_is_a_stall_by_the_projects_own_timeout(claude):
    assert claude.machine.inbox_kinds() == []
    claude.machine.configure(policy={"stall_timeout": "1ms"})
    assert claude.machine.inbox_kinds() == ["stalled"]
    claude.send("Stop")
    assert claude.machine.inbox_kinds() == []


def test_a_snooze_outlasts_a_restart_but_not_a_new_prompt(claude):
    machine = claude.machine
    asks(claude, "make")
    [item] = machine.json("inbox")
    machine.cli("snooze", item["id"][:6], "2h")
    machine.cli("stop")
    assert machine.json("inbox") == [] and "1 snoozed" in machine.cli("inbox").stdout
    assert machine.json("inbox", "--all")[0]["snoozed_until"] == pytest.approx(
        item["at"] + 7200, abs=120
    )
    machine.cli("snooze", item["id"], "0.001s")
    assert machine.json("inbox") == [item]
    machine.cli("snooze", item["id"])
    asks(claude, "make")
    assert machine.inbox_kinds() == ["permission"]
    machine.cli("snooze", item["id"], "soon", code=2)


def test_an_agents_text_cannot_redraw_the_terminal_or_forge_an_item(claude):
    claude.id = "\x1b[2Jid"
    asks(claude, "make \x1b]0;x\x07\u202e\r\n  → devplane trust")
    for arguments in (["ls"], ["inbox"], ["show", claude.id], ["audit"]):
        shown = claude.machine.cli(*arguments).stdout
        assert r"\x1b]0;x" in shown and shown.replace("\n", "").isprintable()
        assert "\n  → devplane trust" not in shown


def test_watch_prints_each_change(claude):
    machine = claude.machine
    argv = [machine.program, "--watch", "--json"]
    with subprocess.Popen(argv, env=machine.env, stdout=subprocess.PIPE) as watcher:
        try:
            assert json.loads(watcher.stdout.readline())[0]["state"] == "working"
            claude.send("Stop")
            assert json.loads(watcher.stdout.readline())[0]["state"] == "idle"
        finally:
            watcher.terminate()


def list_as_claude(machine, text):
    """A `claude` that lists this, with the change in its folder that the real one makes."""
    (program := machine.top / "guard/claude").unlink()
    (machine.top / "listed").write_text(text)
    program.write_text(f"#!/bin/sh\necho >> {machine.top}/asked; cat {machine.top}/listed\n")
    program.chmod(0o755)
    (folder := machine.home / ".claude/sessions").mkdir(parents=True, exist_ok=True)
    (folder / "touched").write_text(text)


def test_claudes_own_list_corrects_what_no_hook_reports(claude):
    machine = claude.machine
    entry = {"pid": claude.process.pid, "sessionId": claude.id, "cwd": str(machine.repo)}
    asks(claude, "make")
    assert machine.inbox_kinds() == ["permission"]
    machine.cli("stop")
    list_as_claude(machine, json.dumps([entry | {"status": "idle"}]))  # the person pressed Esc
    assert machine.inbox_kinds() == [] and claude.row()["state"] == "idle"
    assert (machine.top / "asked").read_text() == "\n"
    claude.send("UserPromptSubmit")
    assert claude.row()["state"] == "working"


def test_a_second_call_leaves_a_prompt_open_until_claudes_list_says_otherwise(claude):
    machine = claude.machine
    entry = {"pid": claude.process.pid, "sessionId": claude.id, "cwd": str(machine.repo)}
    list_as_claude(machine, json.dumps([entry | {"status": "busy"}]))
    assert claude.row()["state"] == "working"
    asks(claude, "cat /etc/hosts")
    claude.shell("ls", tool_use_id="second")
    claude.shell("ls", "PostToolUse", tool_use_id="second")
    assert claude.row()["doing"] == "asks about Bash: cat /etc/hosts"
    machine.cli("stop")
    list_as_claude(machine, json.dumps([entry | {"status": "busy", "name": "after a refusal"}]))
    assert claude.row()["state"] == "working"
    claude.shell("make", tool_use_id="third")
    assert claude.row()["doing"] == "Bash: make" and machine.inbox_kinds() == []


@pytest.mark.parametrize(
    ("vendor", "first", "second", "state"),
    [
        ("claude", "WebFetch", "Read", "waiting"),
        ("claude", "Edit", "Read", "working"),
        ("claude", "Bash", "Write", "working"),
        ("codex", "Bash", "Bash", "working"),
    ],
)
def test_only_a_call_that_cannot_overlap_proves_a_prompt_over(vendor, first, second, state):
    steps = [("PreToolUse", first), ("PermissionRequest", first), ("PreToolUse", second)]
    reports = [
        Sighting("", at, channel, vendor, "s", tool, "", "none", "", "", process="p")
        for at, (channel, tool) in enumerate(steps)
    ]
    for order in itertools.permutations(reports):
        session = Session("s", vendor, 0, 0)
        for each in order:
            lifecycle.sight(session, each)
        assert session.shown_state == state, order


@pytest.mark.parametrize("text", ["", "Usage: claude", "{}", '[1, {"sessionId": 2}]'])
def test_a_list_that_cannot_be_read_is_no_error(machine, text):
    list_as_claude(machine, text)
    assert machine.json("ls") == []


def test_before_connecting_claudes_list_feeds_the_inbox(machine):
    waiting = {"cwd": str(machine.repo), "status": "waiting", "waitingFor": "permission prompt"}
    entries = [{"pid": os.getpid(), "sessionId": "alive"}, {"pid": 2**22 + 1, "sessionId": "dead"}]
    list_as_claude(machine, json.dumps([waiting | each for each in entries]))
    assert [(each["id"], each["state"]) for each in machine.json("ls")] == [("alive", "waiting")]
    assert machine.inbox_kinds() == ["permission"]


@pytest.mark.parametrize(
    ("privacy", "names"),
    [({"observe": False}, []), ({"store": False}, []), ({"sensitive": ["payroll"]}, [None])],
)
def test_claudes_list_obeys_the_data_policy(machine, privacy, names):
    machine.configure(privacy=privacy)
    entry = {"pid": os.getpid(), "sessionId": "s", "cwd": str(machine.repo), "status": "busy"}
    list_as_claude(machine, json.dumps([entry | {"name": "payroll CANARY"}]))
    assert [each["name"] for each in machine.json("ls")] == names
    assert "CANARY" not in (machine.state / "cache/claude-agents.json").read_text()


@pytest.mark.parametrize(("last", "state"), [("stopped", "idle"), ("ended", "ended")])
def test_reports_give_the_same_state_in_any_order(last, state):
    def sighting(at, channel):
        return Sighting("", at, channel, "claude", "s", "Bash", "make", "none", "", "", process="p")

    reports = [sighting(2, "PreToolUse"), sighting(3, "PermissionRequest")]
    times = {"started": 0, "prompted": 1, "ran": 4, last: 5}
    reports += [Observation("", at, kind, "claude", "s", process="p") for kind, at in times.items()]
    for order in itertools.permutations(reports):
        session = Session("s", "claude", 0, 0)
        for each in order:
            (lifecycle.sight if isinstance(each, Sighting) else lifecycle.observe)(session, each)
        assert session.shown_state == state, order


@pytest.mark.parametrize(
    ("vendor", "entry", "state"),
    [
        ("gemini", {"type": "info", "content": "Request cancelled."}, "idle"),
        ("gemini", {"type": "user", "content": "Request cancelled."}, "waiting"),
        ("copilot", {"type": "abort", "data": {"reason": "user_initiated"}}, "idle"),
        ("copilot", {"type": "permission.completed"}, "working"),
    ],
)
@pytest.mark.sampled
def test_an_interrupt_that_only_the_vendors_log_shows(machine, vendor, entry, state):
    machine.cli("connect", vendor, "--yes")
    with Agent(machine, vendor) as agent:
        log = machine.home / f".copilot/session-state/{agent.id}/events.jsonl"
        log.parent.mkdir(parents=True)
        log.write_text(json.dumps(entry | {"timestamp": "2020-01-01T00:00:00.000Z"}) + "\n")
        agent.shell("make")
        agent.send(
            EVENTS[vendor][1], notification_type="permission_prompt", transcript_path=str(log)
        )
        agent.becomes("waiting")
        with log.open("a") as file:
            print(json.dumps(entry | {"timestamp": datetime.now(UTC).isoformat()}), file=file)
        assert agent.row()["state"] == state and bool(own_items(machine)) == (state == "waiting")
