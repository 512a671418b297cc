"""Starting, stopping and supervising the real processes."""

import json
import os
import signal
import socket
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import psutil
import pytest

from devplane.broker.interpreter import PYTHON
from devplane.broker.restarts import HEALTHY_AFTER, LONGEST_DELAY, Backoff
from devplane.ops.daemon import ACTORS
from support.machine import FOREVER, Machine, is_alive, until
from support.selection import needs


def test_each_actor_is_its_own_process_with_its_own_log(machine):
    machine.project(github={})
    machine.cli("start")
    report = machine.json("doctor")
    assert report["ok"]
    assert [each["name"] for each in report["actors"]] == list(ACTORS)
    assert len({each["pid"] for each in report["actors"]} | {report["pid"]}) == len(ACTORS) + 1
    for actor in report["actors"]:
        assert (actor["state"], actor["restarts"]) == ("running", 0)
        assert actor["memory_mb"] > 0 and actor["round_trip_ms"] > 0
        assert (
            f"process {actor['pid']}" in (machine.state / f"logs/{actor['name']}.log").read_text()
        )


def test_every_listener_is_on_loopback(machine):
    machine.cli("start")
    sockets = [each for process in machine.processes() for each in process.net_connections("inet")]
    assert {each.laddr.ip for each in sockets} == {"127.0.0.1"}


def test_racing_starts_make_one_daemon_and_racing_stops_end_it(machine):
    with ThreadPoolExecutor(6) as pool:
        starts = list(pool.map(lambda _: machine.json("start"), range(6)))
        processes = machine.processes()
        stops = list(pool.map(lambda _: machine.json("stop"), range(6)))
    assert len({each["pid"] for each in starts}) == 1
    assert sum(each["started"] for each in starts) == sum(each["stopped"] for each in stops) == 1
    assert not any(map(is_alive, processes))


def test_a_reused_pid_is_left_alone(machine):
    machine.cli("start")
    status = machine.daemon()
    machine.cli("stop")
    with subprocess.Popen(["cat"], stdin=subprocess.PIPE) as bystander:
        (machine.state / "run/supervisor.lock").write_text(str(bystander.pid))
        (machine.state / "run/daemon.json").write_text(json.dumps(status | {"pid": bystander.pid}))
        assert machine.json("doctor", code=1)["actors"] == []
        assert machine.json("stop")["stopped"] is False
        assert machine.json("start")["pid"] != bystander.pid
        assert bystander.poll() is None


def test_a_fixed_port_that_is_busy_is_an_error(machine):
    with socket.create_server(("127.0.0.1", 0)) as squatter:
        port = str(squatter.getsockname()[1])
        error = machine.cli("start", env={"DEVPLANE_PORT": port}, code=1).stderr
    assert port in error and "DEVPLANE_PORT" in error


def test_the_default_port_gives_way_to_the_next_free_one(monkeypatch):
    from devplane.ops import daemon

    monkeypatch.delenv("DEVPLANE_PORT", raising=False)
    with socket.create_server(("127.0.0.1", 0)) as squatter:
        monkeypatch.setattr(daemon, "BOARD_PORT", squatter.getsockname()[1])
        with daemon.listen_for_board() as listener:
            assert listener.getsockname()[1] > daemon.BOARD_PORT


def test_a_very_long_home_with_odd_characters(tmp_path):
    machine = Machine(tmp_path, home="/".join(["it's a löng $name " + "x" * 60] * 4))
    machine.cli("connect", "claude", "--yes")
    machine.cli("start")
    try:
        assert machine.json("doctor")["ok"]
        until(
            lambda: (
                machine.hook("PreToolUse", "Bash", {"command": "ls"}) == {}
                and not machine.json("audit")[0]["late"]
            )
        )
    finally:
        machine.cli("stop")


def test_neither_the_working_directory_nor_pythonpath_shadows_the_daemon(machine):
    machine.write("zmq.py", "raise SystemExit('shadowed')")
    machine.state.mkdir(mode=0o700)
    (machine.state / "uvloop.py").write_text("raise SystemExit('shadowed')")
    assert machine.json("start", env={"PYTHONPATH": str(machine.repo)})["ok"]


@pytest.mark.parametrize("name", ACTORS)
def test_a_killed_actor_is_restarted(machine, name):
    machine.project(github={})
    machine.cli("start")
    machine.kill_actor(name)
    report = until(lambda: (found := machine.json("doctor", code=None))["ok"] and found)
    assert {each["name"]: each["restarts"] for each in report["actors"] if each["restarts"]} == {
        name: 1
    }


@pytest.mark.wide
def test_a_frozen_broker_is_reported_and_then_replaced(machine):
    machine.cli("start")
    frozen = psutil.Process(machine.actor("broker")["pid"])
    frozen.suspend()
    report = machine.json("doctor", code=1)
    assert report["actors"][0]["state"] == "unresponsive"
    assert report["faults"][0]["fix"] == "devplane stop && devplane start"
    until(lambda: not is_alive(frozen))
    until(lambda: machine.json("doctor", code=None)["ok"])


def test_an_actor_that_keeps_crashing_says_so(machine):
    machine.cli("start")
    (machine.state / "token").unlink()  # the board cannot start without it
    psutil.Process(machine.actor("board")["pid"]).kill()
    until(lambda: machine.actor("board")["state"] == "crashing")
    report = machine.json("doctor", code=1)
    assert report["actors"][-1]["restarts"] >= 4
    assert "board actor is crashing" in report["faults"][0]["message"]


def test_backoff_grows_to_a_ceiling_and_forgets_after_a_healthy_run():
    backoff = Backoff()
    delays = [backoff.delay_after(0) for _ in range(2000)]
    assert delays[:3] == [0.1, 0.2, 0.4] and delays[-1] == LONGEST_DELAY
    assert backoff.is_crashing(0) and not backoff.is_crashing(HEALTHY_AFTER)
    assert backoff.delay_after(HEALTHY_AFTER) == 0.1


@pytest.mark.parametrize("ending", ["stop", "kill", "stop while frozen", "kill while frozen"])
def test_nothing_outlives_the_daemon(machine, ending):
    stubborn = f"trap '' TERM; echo $$ > {machine.top}/%s; exec {FOREVER}"
    new_session = "import os, sys; os.setsid(); os.execvp('sh', sys.argv[1:])"
    escapes = f'{sys.executable} -c "{new_session}" sh {machine.top}/agent.sh'
    (machine.top / "agent.sh").write_text(stubborn % "agent")
    machine.project(gates={"check": [stubborn % "gate"]}, policy={"auto_allow": ["Bash"]})
    machine.script([{"run": escapes}], name="busy")
    machine.script([], name="idle")
    machine.work(agent="busy")
    machine.work(agent="idle")
    machine.await_process("agent")
    machine.await_process("gate")
    processes = machine.processes()
    if "frozen" in ending:
        psutil.Process(machine.actor("driver")["pid"]).suspend()

    if ending.startswith("stop"):
        machine.cli("stop")
    else:
        os.kill(processes[0].pid, signal.SIGKILL)
        until(lambda: not any(map(is_alive, processes)))

    assert not any(map(is_alive, processes))
    for work in machine.json("work", "list"):
        assert machine.json("work", "show", work["id"], "--wait", code=1)["phase"] == "failed"


def test_actors_can_be_spawned_where_forking_is_unsafe(machine):
    machine.state.mkdir(mode=0o700)
    code = (
        "import sys, pathlib, devplane.ops.daemon as d;"
        "d.serve(d.Layout(pathlib.Path(sys.argv[1])), forks=False)"
    )
    with subprocess.Popen([*PYTHON, "-c", code, machine.state], env=machine.env):
        try:
            until(lambda: machine.json("doctor", code=None)["ok"])
            assert all("broker.actor" in each.cmdline()[5] for each in machine.processes()[1:])
        finally:
            machine.cli("stop")


def test_work_in_a_folder_with_an_accent_starts_under_a_latin_1_locale(tmp_path):
    needs("localedef")
    machine = Machine(tmp_path, repo="café")
    table = "".join(f"<U{code:04X}> \\x{code:02x}\n" for code in range(256))
    (tmp_path / "map").write_text(f"<code_set_name> ISO-8859-1\nCHARMAP\n{table}END CHARMAP\n")
    (tmp_path / "source").write_text("LC_CTYPE\nEND LC_CTYPE\n")
    machine.run("localedef", "-c", "-f./map", "-i./source", "./latin", cwd=tmp_path, code=None)
    machine.env |= {"LOCPATH": str(tmp_path), "LC_CTYPE": "latin", "LANG": "C"}
    asked = machine.run(sys.executable, "-c", "import sys; print(sys.getfilesystemencoding())")
    assert asked.stdout.strip() == "iso8859-1"
    machine.project(gates={"check": ["true"]})
    machine.script([{"say": "done"}])
    try:
        assert machine.work()["base_commit"] == machine.git("rev-parse", "HEAD")
    finally:
        machine.cli("stop")


def test_the_daemon_leaves_when_its_state_folder_is_removed(machine):
    machine.cli("start")
    processes = machine.processes()
    machine.state.rename(machine.top / "moved")
    until(lambda: not any(map(is_alive, processes)))


def test_a_frozen_supervisor_is_reported_with_the_way_to_wake_it(machine):
    supervisor = psutil.Process(machine.json("start")["pid"])
    supervisor.suspend()
    [fault] = until(lambda: machine.json("doctor", code=None)["faults"])
    assert "supervisor is frozen" in fault["message"]
    if sys.platform == "linux":
        assert [item["command"] for item in machine.json("inbox")] == [fault["fix"]]
    machine.run("sh", "-c", fault["fix"])
    assert machine.json("doctor")["ok"]
