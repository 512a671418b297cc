"""Promises of docs/security.md about rules and settings that no feature's own tests hold."""

import json

from devplane.actors.shared.vendors.jsonfile import JsonFile
from support.machine import toml
from support.vendors import FILES, VENDORS, Agent, verdict_of


def test_no_command_writes_a_rule_file(connected):
    connected.write(".claude/settings.json", json.dumps({"permissions": {"allow": ["Bash(a)"]}}))
    connected.configure(policy={"never_auto": ["Bash(rm *)"], "auto_allow": ["Bash(node *)"]})
    (connected.state / "policy.toml").write_text(toml(policy={"always_ask": ["Bash(b)"]}))
    files = [connected.repo / "devplane.toml", connected.state / "policy.toml"]
    before = [(each.read_bytes(), each.stat().st_ctime_ns) for each in files]
    connected.verdict("make")
    for command in (
        "trust --yes",  # which reports the wide grant, and refuses nothing
        "check",
        "init",
        "rules import .claude/settings.json",
        "explain make",
        "explain --replay",
        "uninstall --yes",
    ):
        connected.cli(*command.split())
    assert [(each.read_bytes(), each.stat().st_ctime_ns) for each in files] == before


def test_connecting_adds_hooks_and_telemetry_and_grants_nothing(machine):
    for vendor in VENDORS:
        machine.cli("connect", vendor, "--yes")
    settings = {vendor: JsonFile(machine.home / FILES[vendor]).value for vendor in VENDORS}
    assert {key for each in settings.values() for key in each} <= {
        *("hooks", "env", "telemetry", "version")
    }
    variables = settings["claude"]["env"]
    assert all(name.startswith("OTEL_") or "TELEMETRY" in name for name in variables)
    theirs = [each for each in machine.home.rglob("*") if machine.state not in each.parents]
    written = b"".join(each.read_bytes() for each in theirs if each.is_file()).lower()
    assert not [w for w in (b"allow", b"bypass", b"approval", b"sandbox") if w in written]


def test_copilot_is_refused_by_a_command_hook_with_no_daemon(machine):
    machine.configure(policy={"never_auto": ["Bash(rm *)"]})
    machine.cli("connect", "copilot", "--yes")
    hooks = JsonFile(machine.home / FILES["copilot"]).value["hooks"]
    assert {hook["type"] for each in hooks.values() for hook in each} == {"command"}
    with Agent(machine, "copilot") as agent:
        assert verdict_of("copilot", agent.shell("rm a")) == "deny"
        assert agent.shell("ls") is None
    assert not (machine.state / "logs").exists()


def test_without_a_rule_file_nothing_is_decided(connected):
    connected.cli("trust", "--yes")
    for command in ("ls", "rm -rf build", "git push --force", "cat .env"):
        assert connected.verdict(command) == "none"
    assert connected.verdict(tool="Edit", tool_input={"file_path": "a"}) == "none"


def test_check_fails_on_a_rule_that_would_match_nothing(machine):
    machine.configure(policy={"never_auto": ["Write(src/**)"]})
    [error] = machine.json("check", code=1)["errors"]
    assert "Edit(src/**)" in error["message"]


def test_doctor_runs_the_hook_and_names_a_file_that_will_not_load(connected):
    launcher = connected.state / "hook.sh"
    launcher.write_text(launcher.read_text().replace("\nif ", "\ntrap - 0; exit 0\nif ", 1))
    broken = connected.write("devplane.toml", "[policy")
    faults = connected.json("doctor", code=1)["faults"]
    assert "devplane connect claude" in [each["fix"] for each in faults]
    assert any(str(broken) in each["message"] for each in faults)
    connected.cli("connect", "claude", "--yes")
    with Agent(connected, "claude") as agent:
        agent.shell("ls")
        levels = {each["kind"]: each["level"] for each in connected.json("inbox")}
    assert levels["config_broken"] == "critical"


def test_a_repository_cannot_name_an_agents_program_or_loosen_the_sandbox(machine):
    machine.configure(**{"agents.claude": {"command": "./mine"}, "sandbox": {"mounts": ["/"]}})
    errors = [each["message"] for each in machine.json("check", code=1)["errors"]]
    assert len(errors) == 2 and "agents.toml" in errors[0] and "policy.toml" in errors[1]
    assert "./mine" not in machine.cli("agents", "--json").stdout


def test_a_project_without_a_stall_timeout_has_the_machines(connected):
    connected.configure(policy={})
    with Agent(connected, "claude") as agent:
        agent.send("UserPromptSubmit")
        assert connected.inbox_kinds() == []
        (connected.state / "policy.toml").write_text(toml(policy={"stall_timeout": "1ms"}))
        assert connected.inbox_kinds() == ["stalled"]
        connected.configure(policy={"stall_timeout": "1h"})
        assert connected.inbox_kinds() == []
