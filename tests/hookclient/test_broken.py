"""While Devplane is installed but cannot run, calls ask and say why. Once it is gone, silence."""

import json
import os
import subprocess
import sys

import pytest

from devplane.hookclient import rulecache
from devplane.ops import launcher
from devplane.ops.bootstrap import PACKAGES
from devplane.schemas.layout import Layout
from support.vendors import VENDORS, Agent, verdict_of

MAIN = "import sys; sys.path[0] = sys.argv.pop(1); from devplane.ops.cli import main; main()"


def halve(path):
    path.write_bytes(path.read_bytes()[: path.stat().st_size // 2])


def answer(machine, command="touch x"):
    said = machine.hook("PreToolUse", "Bash", {"command": command})
    return said.get("permissionDecision"), said.get("permissionDecisionReason")


def hook_faults(machine):
    faults = machine.json("doctor", code=1)["faults"]
    return [each["message"] for each in faults if "hook cannot run" in each["message"]]


@pytest.mark.parametrize(
    ("name", "damage", "cause"),
    [
        ("hookclient/engine/decide.py", os.remove, "decide"),
        ("hookclient/engine/shell/lexer.py", lambda path: path.write_text("def ("), "SyntaxError"),
        ("schemas/toml_reader.py", os.remove, "toml_reader.py"),
        ("hookclient/launch.py", halve, "Error"),
        ("hookclient/launch.py", lambda path: path.write_text(""), "launch.py is missing or empty"),
    ],
)
def test_a_damaged_file_asks_with_its_cause(connected, name, damage, cause):
    copy = connected.own_installation()
    damage(copy / name)
    verdict, reason = answer(connected)
    assert verdict == "ask" and cause in reason and "`devplane doctor`" in reason


@pytest.mark.wide
def test_damage_after_a_good_call_is_named_by_doctor_and_the_inbox(connected):
    copy = connected.own_installation()
    assert answer(connected) == (None, None)
    (copy / "hookclient/engine/web.py").unlink()
    assert connected.hook_raw("Stop", '{"hook_event_name": "Stop"}') == ""
    [fault] = hook_faults(connected)
    assert "engine.web" in fault and "gate_down" in connected.inbox_kinds()


def test_a_command_of_the_damaged_installation_says_so_itself(connected):
    copy = connected.own_installation(PACKAGES)
    (copy / "hookclient/engine/decide.py").unlink()
    done = connected.run(sys.executable, "-c", MAIN, copy.parent, "doctor", "--json", code=1)
    error = json.loads(done.stdout)["error"]
    assert "engine.decide" in error and "Reinstall" in error


@pytest.mark.parametrize("vendor", VENDORS)
@pytest.mark.sampled
def test_each_agent_is_told_of_a_python_that_cannot_start(machine, vendor):
    machine.cli("connect", vendor, "--yes")
    (python := machine.top / "python").write_text("#!/bin/sh\necho 'no \"lib\\\\é' >&2; exit 127\n")
    python.chmod(0o755)
    launcher.install(Layout(machine.state), python)
    with Agent(machine, vendor) as agent:
        said = agent.shell("touch x")
    # A hook cannot make the other two ask.
    assert verdict_of(vendor, said) == ("ask" if vendor in ("claude", "copilot") else "deny")
    assert "no ?lib" in json.dumps(said) and "no ?lib" in hook_faults(machine)[0]


def test_a_python_that_an_upgrade_took_away_is_named(connected):
    (python := connected.top / "python").symlink_to("/gone/python3.11")
    launcher.install(Layout(connected.state), python)
    verdict, reason = answer(connected)
    assert verdict == "ask" and f"{python} is missing" in reason


@pytest.mark.parametrize("shell", [["/bin/sh"], ["bash"], ["bash", "--posix"]], ids=" ".join)
@pytest.mark.sampled
def test_a_launcher_cut_anywhere_never_blocks_and_asks_past_its_first_line(connected, shell):
    script = connected.state / "hook.sh"
    whole, command = script.read_bytes(), connected.hook_command("PreToolUse")
    first_line, payload = whole.index(b"\n"), connected.payload("PreToolUse", "Bash", {})
    for size in [*range(first_line + 2), *range(first_line + 2, len(whole) - 1, 23)]:
        script.write_bytes(whole[:size])
        said = connected.run(*shell, "-c", command, stdin=payload).stdout
        if size >= first_line:
            assert verdict_of("claude", json.loads(said)) == "ask", size
            assert "hook.sh is damaged" in said


def test_doctor_names_a_damaged_launcher_and_connect_mends_it(connected):
    halve(connected.state / "hook.sh")
    assert "hook.sh is damaged" in hook_faults(connected)[0]
    connected.cli("connect", "claude", "--yes")
    assert answer(connected) == (None, None)


def test_an_uninstalled_package_is_silent_though_its_bytecode_stays(connected):
    copy = connected.own_installation()
    for path in copy.rglob("*.py"):
        path.unlink()
    assert answer(connected) == (None, None)


def test_a_verdict_stands_alone_when_recording_it_fails(connected):
    connected.configure(policy={"never_auto": ["Bash(rm *)"]})
    with (connected.own_installation() / "hookclient/record.py").open("a") as file:
        file.write("\ndel sighting\n")
    assert answer(connected, "rm x")[0] == "deny"


def test_the_rule_cache_watches_exactly_the_files_that_compile_rules():
    code = (
        "import sys, devplane.hookclient.rulebuild; print(*(each.__file__ for name, each in "
        "sys.modules.items() if name.startswith('devplane.') and not hasattr(each, '__path__')), "
        "sep='\\n')"
    )
    loaded = subprocess.check_output([sys.executable, "-c", code], text=True).splitlines()
    watched = [f"{rulecache.FOLDER}/{name}.py" for name in rulecache.COMPILER_FILES]
    assert sorted(map(os.path.realpath, watched)) == sorted(map(os.path.realpath, loaded))


def test_a_change_to_the_compiler_compiles_the_rules_again(connected):
    connected.configure(policy={"never_auto": ["Bash(rm *)"], "stall_timeout": "1m"})
    text = connected.own_installation() / "schemas/text.py"
    assert "systemMessage" not in connected.hook_raw("PreToolUse", rm(connected))
    text.write_text(text.read_text().replace("[smhdw]", "[shdw]"))
    assert "must be a duration" in connected.hook_raw("PreToolUse", rm(connected))


def rm(machine):
    return machine.payload("PreToolUse", "Bash", {"command": "rm x"})
