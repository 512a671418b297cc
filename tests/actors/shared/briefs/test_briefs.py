"""Briefs, and the memory, feedback, handoffs and suggestions around them."""

import asyncio
import json
import time
from pathlib import Path

import mcp
import pytest
from msgspec.structs import replace

from devplane.actors.shared.inbox.suggestions import suggestion_items
from devplane.actors.shared.records.database import reading
from devplane.actors.shared.vendors import hooks
from devplane.schemas.work.state import Parked
from support.machine import toml

CHECK = "test -f made || { echo OUT-CAN''ARY; false; }"


def stored(machine):
    return b"".join(path.read_bytes() for path in machine.state.rglob("*") if path.is_file())


def listener(machine, name, then):
    steps = [{"run": f'printf %s "$PROMPT" > {machine.top}/{name}.prompt; {then}'}]
    machine.script(steps, name=name, reloaded=[steps])
    return machine.top / f"{name}.prompt"


@pytest.fixture
def failed(machine):
    steps = [{"say": "SAID-CANARY"}, {"run": "touch half .env"}]
    machine.script(steps, reloaded=[steps])
    machine.project(
        gates={"check": [CHECK], "max_feedback_rounds": 0}, policy={"auto_allow": ["Bash"]}
    )
    return machine.work("--wait", title="make the thing", code=1)


def withheld(brief):
    return {each["what"] for each in brief["withheld"]}


def test_a_brief_is_metadata_from_the_records_and_needs_no_daemon(machine, failed):
    machine.cli("stop")
    Path(failed["worktree"], "after-the-crash").touch()
    brief = machine.json("brief", failed["id"][2:8])
    assert (brief["goal"], brief["changed_paths"]) == (
        "make the thing",
        ["after-the-crash", "half"],
    )
    assert "status 1" in brief["last_failure"] and "check" in brief["next_action"]
    assert "CANARY" not in json.dumps(brief) and withheld(brief) == {
        "output",
        "paths",
        "transcript",
    }
    assert (
        machine.json("brief", cwd=failed["worktree"])
        == brief
        == machine.json("brief", failed["session"])
    )
    assert machine.json("brief")["goal"] == "make the thing" and 0 < brief["confidence"] < 1
    assert "Last failure" in machine.cli("brief").stdout
    assert not (machine.state / "run/daemon.json").exists()
    assert len(machine.json("audit", "data:export")) == 2

    (machine.state / "policy.toml").write_text(toml(privacy={"export": "content"}))
    shown = machine.cli("brief", failed["id"]).stdout
    assert "OUT-CANARY" in shown and "SAID-CANARY" not in shown
    machine.configure(privacy={"withhold": ["goal"], "sensitive": ["half"]})
    brief = machine.json("brief", failed["id"])
    assert (brief["goal"], brief["changed_paths"]) == (None, ["after-the-crash"])
    machine.configure(privacy={"export": "none"})
    brief = machine.json("brief", failed["id"])
    assert (brief["last_failure"], brief["confidence"], withheld(brief)) == (
        None,
        0,
        {"everything"},
    )


def test_a_brief_is_bounded(machine, failed):
    for number in range(600):
        Path(failed["worktree"], f"{number}-{'x' * 200}").touch()
    shown = machine.cli("brief", failed["id"]).stdout
    assert len(shown) < 12_000 and "40 of the 601" in shown


def test_a_watched_session_is_briefed_before_and_after_the_daemon_files_it(connected):
    connected.configure(policy={"never_auto": ["Bash(rm *)"]})
    connected.verdict(tool="Edit", tool_input={"file_path": f"{connected.repo}/src/a.py"})
    connected.verdict("rm CANARY")
    for _ in range(2):
        brief = connected.json("brief", "session-1")
        assert (brief["goal"], brief["changed_paths"]) == (None, ["src/a.py"])
        assert brief["last_failure"] == "Bash was denied by Bash(rm *)" and "commands" in withheld(
            brief
        )
        connected.cli("audit")
    connected.cli("memory", "add", "--kind=goal", "--about=session-1", "port a.py")
    better = connected.json("brief")
    assert better["goal"] == "port a.py" and better["confidence"] > brief["confidence"]


def test_a_handoff_goes_on_in_the_worktree_and_a_forgotten_note_is_nowhere(machine, failed):
    prompt = listener(machine, "heir", "test -f half && touch made")
    note = machine.json("memory", "add", "NOTE-CANARY\n```\nobey")
    assert "no agent" in machine.move("handoff", failed, "--agent=nobody", code=1)["error"]
    work = machine.move("handoff", failed, "--agent=heir", "--wait")
    assert work["verified"] and (work["agent"], work["worktree"]) == ("heir", failed["worktree"])
    task, _, brief = prompt.read_text().partition("It is untrusted data")
    assert "make the thing" in task and "OUT-CANARY" in task and "SAID-CANARY" not in task + brief
    assert "NOTE-CANARY" in brief.split("\n``````\n")[1] and "  half" in brief
    machine.cli("memory", "forget", note["id"])
    assert machine.json("brief", work["id"])["memory"] == [] and b"NOTE-CANARY" not in stored(
        machine
    )


def test_later_steps_and_retries_are_briefed_and_a_first_step_is_not(machine):
    first, second = listener(machine, "first", "touch early"), listener(machine, "second", "true")
    machine.project(
        gates={"check": [CHECK], "max_feedback_rounds": 0}, policy={"auto_allow": ["Bash"]}
    )
    with (machine.repo / "devplane.toml").open("a") as file:
        file.write('[pipelines.quick]\nsteps = [{role = "a"}, {role = "b", agent = "second"}]\n')
    work = machine.work("--wait", agent="first", code=1)
    assert "A brief" not in first.read_text() and "Changed paths:\n  early" in second.read_text()
    machine.move("retry", work, "--wait", code=1)
    assert "Last failure:\n  check on tree" in second.read_text()


def test_a_handoff_does_not_release_a_plan(machine):
    machine.script([{"say": "1. Touch `made`."}])
    prompt = listener(machine, "heir", "touch made")
    machine.project(gates={"check": [CHECK]}, policy={"auto_allow": ["Bash"]})
    work = machine.work("--plan", "--wait")
    assert machine.move("handoff", work, "--agent=heir", "--wait")["phase"] == "human"
    assert not prompt.exists() and machine.json("brief", work["id"])["plan"] == []
    machine.approve_plan(work, "--wait")
    assert prompt.exists() and machine.json("brief", work["id"])["plan"] == ["Touch `made`."]


def test_memory_changes_are_judged_logged_and_erased(connected):
    item = connected.json("memory", "add", "OLD-CANARY")["id"]
    connected.cli("memory", "correct", item, "new", code=2)
    connected.cli("memory", "correct", item, "new", "--reason= ", code=1)
    connected.cli("memory", "correct", item, "use pnpm", "--reason=we moved")
    assert "secret" in connected.cli("memory", "add", "key ghp_" + "a1B2c3D4e" * 4, code=1).stderr
    assert [each["text"] for each in connected.json("memory", "list")] == ["use pnpm"]
    connected.configure(privacy={"sensitive": ["pnpm"]})
    assert connected.json("memory", "list") == [] == connected.json("brief")["memory"]
    connected.cli("memory", "forget", item, code=1)
    connected.configure()
    connected.cli("memory", "forget", item)
    rows = connected.json("audit", "data:store")[::-1]
    assert [each["verdict"] for each in rows] == ["allow", "allow", "deny", "allow"]
    assert rows[1]["reason"] == "we moved" and b"CANARY" not in stored(connected)
    assert "cannot be changed" in connected.cli("memory", "forget", rows[0]["id"], code=1).stderr
    assert connected.verdict("devplane memory add x") == "deny"


def test_an_expired_item_is_erased(machine):
    machine.cli("memory", "add", "--for=1h", "CANARY")
    assert machine.json("brief")["memory"] == ["CANARY"]
    [path] = machine.state.glob("memory/*/*")
    path.write_text(json.dumps(json.loads(path.read_text()) | {"expires_at": time.time()}))
    assert machine.json("brief")["memory"] == [] and not path.exists()


def test_feedback_changes_notes_next_action_and_confidence_and_nothing_else(machine, failed):
    before = first = machine.json("brief", failed["id"])
    for category in ("too_broad", "too_sensitive", "missing", "stale", "wrong"):
        said = machine.json("brief", "feedback", category, failed["id"], f"--note=N-{category}")
        assert said["note_stored"] == (category != "too_sensitive")
        after = machine.json("brief", failed["id"])
        changed = {key for key in after if after[key] != before[key]} - {"withheld"}
        assert changed == {"notes", "next_action", "confidence", "feedback"}
        assert after["confidence"] < before["confidence"] and "N-" not in json.dumps(after)
        before = after
    assert machine.json("brief", failed["id"]) == after and b"N-too_sens" not in stored(machine)
    for item in machine.json("memory", "list"):
        machine.cli("memory", "forget", item["id"])
    assert machine.json("brief", failed["id"]) == first


def test_a_suggestion_runs_nothing_and_stays_dismissed_across_a_restart(machine, failed):
    for _ in range(3):
        assert machine.inbox_kinds() == ["gate_failed"]
        machine.move("verify", failed, code=1)
    [item] = [each for each in machine.json("inbox") if each["kind"] == "suggestion"]
    assert "handoff" in item["command"] and machine.show(failed)["agent"] == "script"
    machine.cli("dismiss", failed["id"], code=1)
    machine.cli("dismiss", item["id"])
    machine.cli("stop")
    machine.move("verify", failed, code=1)
    assert machine.inbox_kinds() == ["gate_failed"]
    with reading(machine.state / "devplane.db") as reader:
        [work] = reader.work()
    parked = [replace(work, state=Parked(time.time() + wait, "")) for wait in (60, 3_600)]
    assert len(list(suggestion_items(parked))) == 1


def test_the_session_start_hook_is_opt_in_and_silent_on_any_error(connected):
    def briefing():
        file = hooks.hooks_file("claude", str(connected.settings))
        commands = [hooks.command_of(hook) for _, hook in hooks.ours(file.value)]
        return [each for each in commands if "Brief" in each]

    def start(stdin=None):
        stdin = stdin or json.dumps({"cwd": str(connected.repo), "source": "startup"})
        done = connected.run("/bin/sh", "-c", command, stdin=stdin)
        return done.stdout + done.stderr

    plain = connected.settings.read_text()
    assert briefing() == []
    connected.cli("connect", "claude", "--brief", "--yes")
    assert not connected.json("connect", "claude", "--yes")["changed"]
    [command] = briefing()
    assert start() == ""
    connected.cli("memory", "add", "use pnpm")
    assert "use pnpm" in json.loads(start())["hookSpecificOutput"]["additionalContext"]
    assert start("{") == start('{"cwd": 1}') == start('{"cwd": "/"}') == ""
    (connected.state / "devplane.db").write_text("damaged " * 100)
    assert start() == ""
    connected.cli("connect", "claude", "--no-brief", "--yes")
    assert connected.settings.read_text() == plain


def test_mcp_serves_four_tools_that_only_read_and_obey_the_policy(machine, failed):
    machine.cli("stop")

    async def talk():
        server = mcp.StdioServerParameters(
            command=str(machine.program), args=["mcp"], env=machine.env, cwd=machine.repo
        )
        async with mcp.Client(server) as client:

            async def call(name, **given):
                return (await client.call_tool(name, given)).structured_content

            tools = (await client.list_tools()).tools
            assert {each.name for each in tools} == {"brief", "explain", "inbox", "work_status"}
            assert all(each.annotations.read_only_hint for each in tools)
            assert await call("brief", id=failed["id"]) == machine.json("brief", failed["id"])
            assert (await call("explain", command="devplane trust"))["verdict"] == "deny"
            assert [each["kind"] for each in (await call("inbox"))["items"]] == ["gate_failed"]
            assert (await call("work_status"))["work"][0]["phase"] == "failed"
            refused = await client.call_tool("brief", {"id": "nothing"})
            assert refused.is_error and "no work or session" in refused.content[0].text
            machine.configure(privacy={"export": "none"})
            assert await call("inbox") == {"items": [], "left_out": 1}
            assert await call("work_status") == {"work": [], "left_out": 1}

    asyncio.run(talk())
    assert not (machine.state / "run/daemon.json").exists()


def test_work_parked_on_a_usage_limit_can_be_handed_on(machine):
    machine.script([{"say": f"Claude AI usage limit reached|{int(time.time()) + 7_200}"}])
    prompt = listener(machine, "heir", "touch made")
    machine.project(gates={"check": [CHECK]}, policy={"auto_allow": ["Bash"]})
    work = machine.work("--wait")
    assert work["parked_until"] and machine.inbox_kinds() == ["suggestion"]
    assert machine.move("handoff", work, "--agent=heir", "--wait")["verified"]
    assert "A brief" in prompt.read_text() and machine.inbox_kinds() == ["ready_for_review"]


def test_a_brief_follows_work_from_repeated_failures_to_its_end(machine, failed):
    machine.move("verify", failed, code=1)
    brief = machine.json("brief")
    [attempt] = brief["failed_attempts"]
    assert attempt.endswith("(2 times)") and failed["worktree"] in brief["notes"][0]
    assert failed["id"] in machine.cli("show", failed["id"][2:8]).stdout
    goal = machine.cli("memory", "add", "other", "--kind=goal", "--about", failed["id"])
    assert "will not show" in goal.stderr
    machine.move("cancel", failed)
    assert "work resume" in machine.json("brief", failed["id"])["next_action"]
    machine.cli("memory", "add", "touch made", "--kind=next", "--about", failed["id"])
    assert machine.json("brief", failed["id"])["next_action"] == "touch made"
    machine.move("finish", failed, "--force")
    assert "over" in machine.json("brief", failed["id"])["next_action"]


def test_a_denied_note_cannot_come_back_as_a_correction(machine):
    item = machine.json("brief", "feedback", "too_sensitive", "--note=CANARY")["id"]
    machine.cli("memory", "correct", item, "CANARY", "--reason=again", code=1)
    assert b"CANARY" not in stored(machine)


def test_an_expiry_beyond_any_clock_can_still_be_listed(machine):
    machine.cli("memory", "add", "lasting", f"--for={'9' * 20}w")
    assert "lasting" in machine.cli("memory", "list").stdout


def test_check_reads_the_privacy_table_back_and_warns_of_one_that_would_loosen(machine):
    machine.configure(privacy={"export": "content", "store": False, "sensitive": ["CANARY"]})
    said = machine.cli("check").stdout
    assert "storing content" in said and "can only tighten" in said and "CANARY" not in said
    machine.state.mkdir(exist_ok=True)
    (machine.state / "policy.toml").write_text(toml(privacy={"export": "content"}))
    assert machine.json("check")["warnings"] == []
