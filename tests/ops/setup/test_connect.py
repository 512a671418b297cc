"""`connect`, `disconnect`, and what `doctor` says about the hooks."""

import json

import pytest

from devplane.actors.shared.vendors.jsonfile import JsonFile

OTHER = {"matcher": "Bash", "hooks": [{"type": "command", "command": "other-tool"}]}
STYLES = {
    "compact": json.dumps({"model": "x", "hooks": {"PreToolUse": [OTHER]}}),
    "tabs": json.dumps(
        {"hooks": {"Stop": [OTHER]}, "é": [1.50, None]}, indent="\t", ensure_ascii=False
    ),
    "windows": "\ufeff" + json.dumps({"model": "x"}, indent=4).replace("\n", "\r\n") + "\r\n",
    "empty": "{}\n",
}


def test_connect_shows_the_change_and_needs_consent(machine):
    done = machine.cli("connect", "claude", code=1)
    assert "PreToolUse" in done.stdout and "PermissionRequest" in done.stdout
    assert "--yes" in done.stderr
    assert not machine.settings.exists() and not machine.state.exists()


@pytest.mark.parametrize("style", STYLES)
def test_connect_is_idempotent_and_disconnect_restores_every_byte(machine, style):
    real = machine.top / "dotfiles.json"
    real.write_bytes(STYLES[style].encode())
    real.chmod(0o640)
    machine.settings.parent.mkdir()
    machine.settings.symlink_to(real)
    assert machine.json("connect", "claude", "--yes")["changed"]
    connected = real.read_bytes()
    assert {"PreToolUse", "PermissionRequest"} <= json.loads(connected)["hooks"].keys()
    assert (
        not machine.json("connect", "claude", "--yes")["changed"] and real.read_bytes() == connected
    )
    machine.cli("disconnect", "claude")
    assert real.read_bytes() == STYLES[style].encode()
    assert machine.settings.is_symlink() and real.stat().st_mode & 0o777 == 0o640


@pytest.mark.parametrize(
    "text", ["{ broken", "[]", '{"hooks": []}', '{"hooks": {"PreToolUse": 1}}']
)
def test_settings_that_cannot_be_understood_are_left_alone(machine, text):
    machine.settings.parent.mkdir()
    machine.settings.write_text(text)
    assert str(machine.settings) in machine.cli("connect", "claude", "--yes", code=1).stderr
    assert machine.settings.read_text() == text


def test_hooks_added_beside_ours_survive_disconnect(connected):
    settings = json.loads(connected.settings.read_text())
    settings["hooks"]["PreToolUse"][0]["hooks"].append(OTHER["hooks"][0])
    settings["hooks"]["PermissionRequest"].append(OTHER)
    connected.settings.write_text(json.dumps(settings))
    connected.cli("disconnect", "claude")
    expected = {"PreToolUse": [OTHER | {"matcher": "*"}], "PermissionRequest": [OTHER]}
    assert json.loads(connected.settings.read_text()) == {"hooks": expected}


def test_comments_survive_an_edit(tmp_path):
    text = '{\n  // about a\n  "a": "//x" /* , */ // last\n}\n'
    (tmp_path / "s.json").write_text(text)
    file = JsonFile(tmp_path / "s.json", comments=True)
    file.add((), "b", [1])
    assert file.value == {"a": "//x", "b": [1]}
    file.remove(("b",))
    assert file.text == text


def test_the_usual_variables_move_the_files(machine):
    places = {
        "CLAUDE_CONFIG_DIR": str(machine.top / "claude"),
        "DEVPLANE_HOME": str(machine.top / "state"),
    }
    machine.cli("connect", "claude", "--yes", env=places)
    machine.settings = machine.top / "claude/settings.json"
    assert machine.verdict(f"cat {machine.top}/state/token") == "deny"
    assert [path.name for path in machine.home.iterdir()] == [".gitconfig"]


def test_doctors_probe_stays_out_of_the_log_and_starts_nothing(connected):
    report = connected.json("doctor", code=1)
    assert [hook["ok"] for hook in report["hooks"]] == [True, True]
    assert [fault["fix"] for fault in report["faults"]] == ["devplane start"]
    assert connected.json("audit") == [] and not (connected.state / "run").exists()


def test_each_fix_that_doctor_gives_mends_its_fault(connected):
    connected.cli("start")
    (connected.state / "hook.sh").unlink()
    (connected.state / "token").chmod(0o644)
    fixes = {fault["fix"] for fault in connected.json("doctor", code=1)["faults"]}
    assert fixes == {"devplane connect claude", f"chmod 600 {connected.state}/token"}
    for fix in fixes:
        connected.run("sh", "-c", fix.replace("devplane ", f"{connected.program} "))
    assert connected.json("doctor")["ok"]


def test_doctor_notices_disabled_hooks_and_broken_rules(connected):
    connected.write(".claude/settings.json", '{"disableAllHooks": true}')
    connected.write("devplane.toml", "[policy")
    messages = " ".join(fault["message"] for fault in connected.json("doctor", code=1)["faults"])
    assert "disableAllHooks" in messages and "every call asks" in messages
