"""`connect` and `disconnect` in each vendor's settings."""

import json
import tomllib

import pytest

from devplane.actors.shared.vendors.jsonfile import JsonFile
from support.vendors import FILES, VENDORS, installed

THEIRS = '{"hooks": [{"type": "command", "command": "other-tool"}]}'
BEFORE = [
    ("claude", FILES["claude"], '{"env": {}, "hooks": {"Stop": []}}'),
    ("claude", FILES["claude"], '{"env": {"A": "1", "OTEL_EXPORTER_OTLP_PROTOCOL": "grpc"}}'),
    ("codex", FILES["codex"], f'{{"hooks": {{"PreToolUse": [{THEIRS}]}}}}'),
    ("codex", ".codex/config.toml", '# mine\nmodel = "x" # this\n\n[tui]\na = 1\n'),
    ("codex", ".codex/config.toml", '\ufeffmodel = "x"\r\n[tui]\r\na = 1'),
    ("codex", ".codex/config.toml", "[otel]\nlog_user_prompt = true # why\n\n[tui]\na = 1\n\n"),
    ("codex", ".codex/config.toml", 'otel.environment = "dev"\nmodel = "x"\n'),
    ("copilot", FILES["copilot"], '{"version": 1, "hooks": {"preToolUse": [{"bash": "x"}]}}'),
    (
        "gemini",
        FILES["gemini"],
        f'{{\n  // mine\n  "hooks": {{"BeforeTool": [{THEIRS}]}} /* , */\n}}\n',
    ),
    ("gemini", FILES["gemini"], '{"telemetry": {"logPrompts": true, "target": "local"}}'),
]


def put(machine, name, text):
    (path := machine.home / name).parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(text.encode())
    return path


def files(machine):
    found = (path for path in machine.home.rglob("*") if machine.state not in path.parents)
    return {path: path.read_bytes() for path in found if path.is_file()}


@pytest.mark.parametrize(("vendor", "name", "text"), BEFORE)
def test_connecting_twice_changes_nothing_and_disconnect_restores_every_byte(
    machine, vendor, name, text
):
    real = put(machine, "dotfiles/settings", text)
    real.chmod(0o640)
    put(machine, name, "").unlink()
    (machine.home / name).symlink_to(real)
    before = files(machine)
    assert machine.json("connect", vendor, "--yes")["telemetry"] == (vendor != "copilot")
    connected = files(machine)
    assert connected != before and not machine.json("connect", vendor, "--yes")["changed"]
    assert files(machine) == connected
    machine.cli("disconnect", vendor)
    assert files(machine) == before
    assert (machine.home / name).is_symlink() and real.stat().st_mode & 0o777 == 0o640


def test_telemetry_is_shown_first_logs_no_prompts_and_holds_no_token(machine):
    url = machine.json("start")["otlp_url"]
    for vendor in VENDORS[:2] + VENDORS[3:]:
        assert url in machine.cli("connect", vendor, code=1).stdout and len(files(machine)) == 1
    for vendor in VENDORS:
        machine.cli("connect", vendor, "--yes")
    written = b"".join(files(machine).values()).decode()
    assert (machine.state / "token").read_text() not in written
    assert "OTEL_LOG_" not in written and "WorktreeCreate" not in written
    assert JsonFile(machine.home / FILES["gemini"]).value["telemetry"]["logPrompts"] is False
    assert (
        tomllib.loads((machine.home / ".codex/config.toml").read_text())["otel"]["log_user_prompt"]
        is False
    )
    for event, [group] in json.loads(machine.settings.read_text())["hooks"].items():
        assert group["hooks"][0].get("async", False) != (
            event in ("PreToolUse", "PermissionRequest")
        )
    machine.cli("stop")
    assert machine.json("start")["otlp_url"] == url


@pytest.mark.parametrize(
    ("vendor", "name", "text", "env"),
    [
        (
            "claude",
            FILES["claude"],
            '{"env": {"OTEL_EXPORTER_OTLP_ENDPOINT": "http://127.0.0.1:4318"}}',
            {},
        ),
        ("claude", FILES["claude"], '{"env": {"OTEL_METRICS_EXPORTER": "otlp"}}', {}),
        (
            "claude",
            FILES["claude"],
            "{}",
            {"OTEL_EXPORTER_OTLP_LOGS_ENDPOINT": "http://localhost:1"},
        ),
        (
            "codex",
            ".codex/config.toml",
            '[otel.exporter.otlp-grpc]\nendpoint = "http://localhost:1"',
            {},
        ),
        ("gemini", FILES["gemini"], '{"telemetry": {"enabled": true}}', {}),
        ("gemini", FILES["gemini"], "{}", {"GEMINI_TELEMETRY_OUTFILE": "log"}),
    ],
)
def test_an_existing_collector_is_never_overridden(machine, vendor, name, text, env):
    path = put(machine, name, text)
    said = machine.cli("connect", vendor, "--yes", env=env).stdout
    assert "never overridden" in said and "cost will show as unknown" in said
    assert installed(machine, vendor)
    port = (machine.state / "otlp-port").read_text().strip()
    assert f":{port}" not in path.read_text()
    machine.cli("disconnect", vendor)
    assert path.read_text() == text


def test_a_block_that_the_user_has_aimed_elsewhere_is_theirs(connected):
    settings = json.loads(connected.settings.read_text())
    settings["env"]["OTEL_EXPORTER_OTLP_ENDPOINT"] = "http://localhost:4318"
    connected.settings.write_text(json.dumps(settings))
    assert not connected.json("connect", "claude", "--yes")["changed"]
    connected.cli("disconnect", "claude")
    assert json.loads(connected.settings.read_text()) == {"env": settings["env"]}


@pytest.mark.parametrize("added", ["\n# mine\n[tui]\na = 1\n", "# [tui]\n# a = 1\n"])
def test_disconnect_keeps_the_comments_that_follow_its_table(machine, added):
    path = put(machine, ".codex/config.toml", 'model = "x"\n')
    machine.cli("connect", "codex", "--yes")
    path.write_text(path.read_text() + added)
    machine.cli("disconnect", "codex")
    assert path.read_text() == 'model = "x"\n' + added


def test_uninstall_remembers_what_it_could_not_yet_restore(machine):
    text = '{"env": {"OTEL_EXPORTER_OTLP_PROTOCOL": "grpc"}}'
    path = put(machine, FILES["claude"], text)
    machine.cli("connect", "claude", "--yes")
    connected = path.read_text()
    path.write_text(connected + ",")
    assert "not valid JSON" in machine.json("uninstall", "--yes")["spared"][0]["why"]
    path.write_text(connected)
    machine.cli("uninstall", "--yes")
    assert path.read_text() == text and not machine.state.exists()


@pytest.mark.parametrize("vendor", ["claude", "codex"])
def test_uninstalling_one_state_folder_spares_anothers_hooks(machine, vendor):
    one, other = ({"DEVPLANE_HOME": str(machine.top / name)} for name in ("one", "it's other"))
    machine.cli("connect", vendor, "--yes", "--no-telemetry", env=one)
    machine.cli("connect", vendor, "--yes", env=other)
    before = files(machine)
    [spared] = machine.json("uninstall", "--yes", env=one)["spared"]
    assert "it's other" in spared["why"] and files(machine) == before
    assert (
        machine.json("uninstall", "--yes", env=other)["spared"] == [] and files(machine) != before
    )


def test_disconnect_works_without_the_state_folder(connected):
    connected.run("rm", "-r", connected.state)
    connected.cli("disconnect", "claude")
    assert json.loads(connected.settings.read_text()) == {}


def test_reconnecting_follows_a_new_port(connected):
    (connected.state / "otlp-port").write_text("12001")
    assert "another port" in connected.json("doctor", code=1)["notes"][0]
    connected.cli("connect", "claude", "--yes")
    assert ":12001" in connected.settings.read_text()
    assert connected.json("doctor", code=1)["notes"] == []


@pytest.mark.parametrize(("vendor", "name"), [*FILES.items(), ("codex", ".codex/config.toml")])
def test_a_file_that_will_not_parse_is_named_and_nothing_is_written(machine, vendor, name):
    path = put(machine, name, "{ broken")
    before = files(machine)
    assert str(path) in machine.cli("connect", vendor, "--yes", code=1).stderr
    assert files(machine) == before


def test_hooks_from_the_first_release_keep_working_and_are_completed(connected):
    settings = json.loads(connected.settings.read_text())
    old = {event: settings["hooks"][event] for event in ("PreToolUse", "PermissionRequest")}
    script = connected.state / "hook.sh"
    command = f"set -- claude PreToolUse; [ -r {script} ] && . {script}; exit 0 # devplane-hook"
    assert old["PreToolUse"][0]["hooks"][0]["command"] == command
    connected.settings.write_text(json.dumps({"hooks": old}))
    (connected.state / "connections.json").unlink()
    assert connected.inbox_kinds() == []
    assert "devplane connect claude" in connected.json("doctor", code=1)["notes"][0]
    connected.cli("connect", "claude", "--yes")
    assert json.loads(connected.settings.read_text()) == settings


def test_the_vendors_own_variables_move_their_files(machine):
    env = {
        name: str(machine.top / name) for name in ("CODEX_HOME", "COPILOT_HOME", "GEMINI_CLI_HOME")
    }
    for vendor in VENDORS[1:]:
        assert machine.json("connect", vendor, "--yes", env=env)["settings"].startswith(
            tuple(env.values())
        )
    assert len(files(machine)) == 1
