"""`devplane service`, against a stand-in for the service manager."""

import shlex
import socket
import sys
from pathlib import Path

import pytest

from support import manager
from support.machine import Machine, until
from support.selection import needs

AWKWARD = "hé %h $HOME 'a' \"b\" <&> \\n"


@pytest.fixture
def machine(tmp_path):
    machine = Machine(tmp_path, home=AWKWARD)
    command = shlex.join([sys.executable, "-IS", manager.__file__, str(machine.top)])
    for name in ("systemctl", "launchctl"):
        (program := machine.top / "guard" / name).write_text(f'#!/bin/sh\nexec {command} "$@"\n')
        program.chmod(0o755)
    yield machine
    machine.cli("stop")


def install(machine, *flags, kind="systemd", **options):
    return machine.json("service", "install", "--manager", kind, *flags, **options)


def without_manager(machine):
    (machine.top / "refuse-show-environment").touch()


def exit_status(machine):
    return int(until((machine.top / "exit").read_text, "the service to end"))


@pytest.mark.parametrize("kind", ["systemd", "launchd"])
@pytest.mark.sampled
def test_the_service_runs_a_daemon_that_the_other_commands_find(machine, kind):
    installed = install(machine, kind=kind)
    assert installed["enabled"] and installed["managed"] and installed["run"] == []
    status = machine.json("service", "status")
    assert (status["manager"], status["enabled"], status["warnings"]) == (kind, True, [])
    started = machine.json("start")
    assert not started["started"] and started["pid"] == status["pid"]
    assert machine.json("doctor")["ok"]
    assert machine.json("stop")["stopped"]
    assert exit_status(machine) == 0, "any other status would be restarted"

    assert not install(machine, kind=kind)["changed"]
    assert machine.json("service", "uninstall")["removed"] == [installed["path"]]
    status = machine.json("service", "status")
    assert not (status["installed"] or status["running"] or Path(installed["path"]).exists())


@pytest.mark.wide
def test_a_running_daemon_is_replaced_only_once_its_work_has_ended(machine):
    machine.project(gates={"check": [machine.held("gate")]})
    machine.script([])
    work, pid = machine.work(), machine.daemon()["pid"]
    machine.await_process("gate")
    installed = install(machine)
    assert installed["enabled"] and installed["deferred"] and not installed["managed"]
    machine.run("systemctl", "--user", "start", "devplane.service")
    assert exit_status(machine) == 0
    machine.cli("service", "uninstall")
    assert machine.json("service", "status")["pid"] == pid

    machine.release("gate")
    assert machine.show(work, "--wait")["verified"]
    assert install(machine)["managed"]
    pid = machine.daemon()["pid"]
    assert not install(machine)["deferred"] and machine.daemon()["pid"] == pid


def test_a_refusal_to_start_is_reported_and_is_not_restarted(machine):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        port = str(taken.getsockname()[1])
        error = install(machine, env={"DEVPLANE_PORT": port}, code=1)["error"]
    assert f"port {port} cannot be used" in error
    assert exit_status(machine) == (0 if sys.platform == "darwin" else 78)
    assert "RestartPreventExitStatus=78 " in install(machine, "--dry-run")["text"]


def test_with_no_manager_it_says_what_to_run_and_uninstall_takes_the_file(machine):
    without_manager(machine)
    (real := machine.top / "node-22").mkdir()
    (real / "gh").touch(0o755)
    (link := machine.top / "this-shell").symlink_to(real)
    machine.env |= {"XDG_CONFIG_HOME": str(machine.top / "xdg"), "ANTHROPIC_API_KEY": "not-kept"}
    machine.env |= {"DEVPLANE_HOME": "../state", "PATH": f"{link}:.:{machine.env['PATH']}"}
    installed = install(machine)
    path = Path(installed["path"])
    assert path.parent == machine.top / "xdg/systemd/user" and path.name != "devplane.service"
    assert not installed["enabled"] and installed["run"][1:] == [
        f"systemctl --user enable {shlex.quote(str(path))}",
        f"systemctl --user start {path.name}",
    ]
    environment = manager.job_of(path)[1]
    assert environment["DEVPLANE_HOME"] == str(machine.top / "state")
    assert environment["DEVPLANE_PORT"] == "0" and "not-kept" not in path.read_text()
    assert {str(link), str(real), "."} & {*environment["PATH"].split(":")} == {str(link), str(real)}

    stores = {each["name"]: each["paths"] for each in machine.json("privacy", "audit")["stores"]}
    assert stores["service"] == [str(path)]
    assert machine.json("uninstall", "--yes", env={"DEVPLANE_HOME": ""})["removed"] == []
    assert machine.json("uninstall", "--yes")["removed"] == [str(path)] and not path.exists()


@pytest.mark.parametrize("why", ["it has been edited", "Devplane did not write it"])
def test_a_file_that_is_not_ours_is_left_alone(machine, why):
    planned = install(machine, "--dry-run")
    path = Path(planned["path"])
    assert not path.exists() and not machine.state.exists() and not (machine.top / "calls").exists()
    path.parent.mkdir(parents=True)
    path.write_text(text := planned["text"] * ("edited" in why) + "[Service]\nNice=5\n")
    assert why in install(machine, code=1)["error"]
    assert why in machine.json("service", "uninstall", code=1)["error"]
    assert machine.json("uninstall", "--yes")["spared"] == [{"what": str(path), "why": why}]
    assert path.read_text() == text


@pytest.mark.parametrize("setting", [{"DEVPLANE_PORT": "http"}, {"CODEX_HOME": "/a\nExecStop=/b"}])
def test_a_setting_that_cannot_work_is_named(machine, setting):
    assert install(machine, env=setting, code=1)["error"].startswith(*setting)


def test_systemd_reads_the_unit_as_it_was_meant(machine):
    analyze = needs("systemd-analyze")
    without_manager(machine)
    verify = (analyze, "--user", "verify", install(machine)["path"])
    runtime = {"XDG_RUNTIME_DIR": str(machine.top)}
    assert "devplane.service" not in machine.run(*verify, env=runtime).stderr
    parsed = machine.run(*verify, env=runtime | {"SYSTEMD_LOG_LEVEL": "debug"}).stdout
    assert f"Environment: DEVPLANE_HOME={machine.state}\n" in parsed


@pytest.mark.parametrize(
    ("words", "verdict"),
    [
        ("install", "deny"),
        ("uninstall", "deny"),
        ("install --dry-run", "allow"),
        ("status", "allow"),
    ],
)
def test_an_agent_may_only_look_at_the_service(bench, words, verdict):
    assert bench.bash(f"devplane service {words}", allow=["Bash"]).verdict == verdict
