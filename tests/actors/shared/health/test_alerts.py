"""The critical inbox items about the hooks, the rule files and the daemon."""

import json
import socket

import psutil
import pytest

from support.machine import until
from support.vendors import Agent


def kinds_seen_by_daemon(machine):
    cache = machine.state / "cache/checks.json"
    return (
        [each["kind"] for each in json.loads(cache.read_text())["items"]]
        if cache.exists()
        else None
    )


def test_the_daemon_notices_a_dead_hook_by_itself_and_its_mending(connected):
    connected.cli("start")
    until(lambda: kinds_seen_by_daemon(connected) == [])
    (connected.state / "hook.sh").write_text("")
    until(lambda: kinds_seen_by_daemon(connected) == ["gate_down"])
    (connected.state / "hook.sh").unlink()
    [item] = connected.json("inbox")
    assert (item["level"], item["command"]) == ("critical", "devplane connect claude")
    connected.cli(*item["command"].split()[1:], "--yes")
    until(lambda: kinds_seen_by_daemon(connected) == [])
    assert connected.json("audit") == []


def test_hooks_that_vanish_are_missed_unless_disconnected(connected):
    connected.settings.write_text("{}")
    assert connected.inbox_kinds() == ["gate_down"]
    connected.cli("disconnect", "claude")
    assert connected.inbox_kinds() == []


@pytest.mark.parametrize(
    ("vendor", "name", "text"),
    [
        ("claude", ".claude/settings.local.json", '\ufeff{"disableAllHooks": true}\r\n'),
        ("copilot", ".github/copilot/settings.json", '{"disableAllHooks": true}'),
        ("gemini", ".gemini/settings.json", '{"hooksConfig": {"disabled": ["devplane"]}} // off'),
    ],
)
def test_a_project_that_disables_hooks_is_named(machine, vendor, name, text):
    machine.project()
    path = machine.write(name, text)
    assert machine.inbox_kinds() == []
    machine.cli("connect", vendor, "--yes")
    [item] = machine.json("inbox")
    assert item["kind"] == "gate_down" and str(path) in item["detail"]
    path.write_text("{}")
    assert machine.inbox_kinds() == []


def test_a_broken_rule_file_is_named_wherever_an_agent_works(connected):
    connected.write("devplane.toml", "[policy]\nnever_auto = 1")
    with Agent(connected, "claude") as agent:
        agent.shell("ls")
        [item] = connected.json("inbox")
    assert item["kind"] == "config_broken" and "devplane.toml:2" in item["detail"]
    assert connected.inbox_kinds() == ["config_broken"]
    connected.configure(policy={})
    assert connected.inbox_kinds() == []
    (connected.state / "policy.toml").write_text("[")
    assert connected.inbox_kinds() == ["config_broken"]


def test_an_actor_that_cannot_run_and_a_daemon_that_has_died(connected):
    connected.cli("start")
    (connected.state / "token").rename(connected.top / "token")
    psutil.Process(connected.actor("board")["pid"]).kill()
    [item] = until(lambda: connected.json("inbox"))
    assert (item["kind"], item["level"]) == ("actor_down", "critical") and "board" in item["title"]
    (connected.top / "token").rename(connected.state / "token")
    until(lambda: not connected.json("inbox"))
    processes = connected.processes()
    processes[0].kill()
    until(lambda: [each["command"] for each in connected.json("inbox")] == ["devplane start"])
    connected.cli("start")
    assert connected.json("inbox") == []


def test_a_taken_telemetry_port_is_reported_and_taken_back(connected):
    port = int((connected.state / "otlp-port").read_text())
    with socket.create_server(("127.0.0.1", port)):
        assert str(port) in connected.cli("start").stderr
        assert connected.inbox_kinds() == ["actor_down"]
        assert str(port) in connected.json("doctor", code=1)["faults"][0]["message"]
    until(lambda: not connected.json("inbox"))
    assert connected.json("doctor")["otlp_url"].endswith(f":{port}")


def test_a_project_that_gemini_distrusts_is_named(machine):
    machine.project()
    machine.cli("connect", "gemini", "--yes")
    trust, refusal = (
        machine.home / ".gemini/trustedFolders.json",
        {str(machine.top): "DO_NOT_TRUST"},
    )
    trust.write_text(json.dumps(refusal))
    assert machine.inbox_kinds() == ["gate_down"]
    assert "does not trust" in json.dumps(machine.json("doctor", code=1)["faults"])
    trust.write_text(json.dumps(refusal | {str(machine.repo): "TRUST_FOLDER"}))
    assert machine.inbox_kinds() == [] and machine.json("doctor", code=1)["notes"]
