"""One rule file, in each vendor's hook dialect and tool names."""

import json

import psutil
import pytest

from support.vendors import CAPTURED, VENDORS, Agent, installed, verdict_of

POLICY = {
    "never_auto": ["Bash(rm -rf *)", "Read(.env)", "Edit(locked/**)", "mcp__my-db__drop"],
    "always_ask": ["Bash(git push *)"],
    "auto_allow": ["Bash(make *)", "Edit(src/**)"],
}
POLICY["never_auto"] += ["WebFetch(domain:bad.example)", "Agent(spy)"]
OTHERS = VENDORS[1:]


def patch(*lines):
    return "\n".join(["*** Begin Patch", *lines, "*** End Patch"])


GOOD, BAD = "*** Update File: src/a", "*** Update File: locked/a"
DENIED = {
    "codex": [
        ("apply_patch", {"command": patch(GOOD, BAD)}),
        ("apply_patch", {"command": patch(GOOD, "*** Move to: locked/b")}),
        ("apply_patch", {"command": patch(GOOD, "  *** Delete File:  locked/b \r")}),
        ("Bash", {"command": f"cd locked && apply_patch <<'E'\n{patch('*** Add File: a')}\nE"}),
        ("view_image", {"path": ".env"}),
        ("mcp__my-db__drop", {}),
    ],
    "copilot": [
        ("apply_patch", patch(GOOD, BAD)),
        ("bash", json.dumps({"command": "rm -rf a"})),
        ("write_bash", {"input": "rm -rf a"}),
        ("view", {"path": ".env"}),
        ("create", {"path": "locked/a"}),
        ("edit", {"path": "locked/a"}),
        ("grep", {"pattern": "KEY", "paths": ["src", "."]}),
        ("web_fetch", {"url": "https://bad.example/a"}),
        ("task", {"agent_type": "spy"}),
        ("my-db-drop", {}),
    ],
    "gemini": [
        ("run_shell_command", {"command": "touch a", "dir_path": "locked"}),
        ("read_file", {"file_path": ".env"}),
        ("read_file", {"file_path": "%2Eenv"}),
        ("read_many_files", {"include": ["src/*", "**/.e*"]}),
        ("write_file", {"file_path": "locked/a"}),
        ("replace", {"file_path": "locked/a"}),
        ("grep_search", {"pattern": "KEY"}),
        ("web_fetch", {"prompt": "compare https://good.example and (https://bad.example)."}),
        ("invoke_agent", {"agent_name": "spy"}),
    ],
}


@pytest.fixture
def agent(machine, vendor):
    machine.write(".env", "KEY=1")
    machine.write("locked/a", "")
    machine.project(policy=POLICY)
    machine.cli("connect", vendor, "--yes")
    with Agent(machine, vendor) as agent:
        yield agent


@pytest.mark.parametrize("vendor", OTHERS)
def test_prohibitions_reach_each_vendors_own_tools(agent, vendor):
    verdicts = [verdict_of(vendor, agent.call(*call)) for call in DENIED[vendor]]
    assert verdicts == ["deny"] * len(verdicts)
    assert agent.shell("ls") is None and agent.shell("make all") is None
    rows = agent.machine.json("audit")
    assert len(rows) == len(verdicts) + 2
    assert {(row["vendor"], row["session"]) for row in rows} == {(vendor, agent.id)}


@pytest.mark.parametrize("vendor", VENDORS)
def test_an_ask_is_a_refusal_that_says_so_where_the_vendor_cannot_ask(agent, vendor):
    answer, cannot = agent.shell("git push"), vendor in ("codex", "gemini")
    assert verdict_of(vendor, answer) == ("deny" if cannot else "ask")
    assert ("cannot make" in json.dumps(answer)) == cannot
    assert agent.machine.json("audit")[0]["verdict"] == verdict_of(vendor, answer)
    assert verdict_of(
        vendor, agent.raw(next(iter(installed(agent.machine, vendor))), '{"torn')
    ) == verdict_of(vendor, answer)


@pytest.mark.parametrize("vendor", ["codex"])
def test_a_patch_is_granted_only_if_every_file_is(agent):
    def late(*lines):
        answer = agent.call("apply_patch", {"command": patch(*lines)}, "PermissionRequest")
        return verdict_of("codex", answer)

    assert late(GOOD, "*** Add File: src/b") == "allow"
    assert late(GOOD, "*** Add File: b") is late(GOOD, "*** Move to: ../b") is late() is None


@pytest.mark.parametrize("vendor", ["copilot"])
def test_copilot_is_granted_only_while_it_has_no_denials_of_its_own(agent):
    assert agent.shell("make all", "permissionRequest") == {"behavior": "allow"}
    assert agent.call("edit", {"file_path": "src/a"}, "permissionRequest") == {"behavior": "allow"}
    assert agent.shell("git push", "permissionRequest") is None
    with Agent(agent.machine, "copilot", ["--deny-tool=shell(make)"]) as strict:
        assert strict.shell("make all", "permissionRequest") is None


@pytest.mark.parametrize("vendor", OTHERS)
def test_every_vendors_hook_settings_are_guarded(agent, vendor):
    for path in ("~/.codex/config.toml", "~/.copilot/hooks", ".gemini/settings.json"):
        assert "installed-hooks" in json.dumps(agent.shell(f"rm -r {path}"))


@pytest.mark.parametrize("vendor", ["codex"])
def test_naming_a_piece_of_work_does_not_switch_the_hook_off(agent):
    (folder := agent.machine.state / "work/w-1").mkdir(parents=True)
    (folder / "session").write_text("another session")
    with Agent(agent.machine, "codex", env={"DEVPLANE_WORK_ID": "w-1"}) as nested:
        assert verdict_of("codex", nested.shell("rm -rf a")) == "deny"


@pytest.mark.parametrize("vendor", VENDORS)
@pytest.mark.sampled
def test_captured_events_leave_no_prose_and_print_nothing(agent, vendor):
    events = installed(agent.machine, vendor)
    names = [n for v, n in CAPTURED if v == vendor and n.replace(".", "-").split("-")[0] in events]
    prose = dict.fromkeys(["prompt", "message", "error", "last_assistant_message"], "a CANARY")
    for name in sorted(names, key=lambda name: "end" in name.lower()):
        answer = agent.replay(name, tool_response="CANARY", **prose)
        assert answer is None or name.lower().startswith(("pre", "beforetool", "permission"))
    agent.becomes("ended")
    files = [path for path in agent.machine.state.rglob("*") if path.is_file()]
    assert not [path for path in files if b"CANARY" in path.read_bytes()]


@pytest.mark.parametrize("vendor", ["copilot", "gemini"])
def test_the_agent_does_not_wait_for_a_lifecycle_hook(agent, vendor):
    (slow := agent.machine.top / "python").write_text(f"#!/bin/sh\n{agent.machine.held('hook')}\n")
    slow.chmod(0o755)
    script = agent.machine.state / "hook.sh"
    script.write_text(
        script.read_text().replace("devplane_entry=", f"devplane_python={slow}\ndevplane_entry=")
    )
    assert agent.send("agentStop" if vendor == "copilot" else "AfterAgent") is None
    assert agent.machine.await_process("hook").status() != psutil.STATUS_ZOMBIE
    agent.machine.release("hook")


@pytest.mark.parametrize("vendor", VENDORS)
def test_no_hook_says_anything_once_devplane_is_gone(agent, vendor):
    agent.machine.run("rm", "-r", agent.machine.state)
    for event in installed(agent.machine, vendor):
        assert agent.shell("rm -rf a", event) is None
