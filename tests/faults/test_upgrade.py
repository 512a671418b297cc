"""A command that is newer than the running daemon, and a daemon that dies under a command."""

import json
import shutil
import subprocess
import sys

import psutil
import pytest

from devplane.ops.bootstrap import PACKAGES
from support.machine import ROOT, until

MAIN = "import sys; sys.path[0] = sys.argv.pop(1); from devplane.ops.cli import main; main()"


@pytest.fixture
def changed():
    return "schemas/added.py"


@pytest.fixture
def newer(machine, changed):
    """Runs the command from a copy of the source in which something has changed."""
    copy = machine.top / "newer/devplane"
    for name in PACKAGES:
        shutil.copytree(ROOT / name, copy / name)
    (copy / "__init__.py").touch()
    with (copy / changed).open("a") as file:
        file.write("NEW = True\n")
    return lambda *rest, **more: machine.run(sys.executable, "-c", MAIN, copy.parent, *rest, **more)


def test_an_idle_daemon_from_another_release_is_replaced(machine, newer):
    before = machine.json("start")["pid"]
    assert "another release" in newer("doctor", code=1).stdout
    done = newer("start", "--json")
    assert "is restarted" in done.stderr and json.loads(done.stdout)["pid"] != before


@pytest.mark.parametrize("changed", ["ops/daemon.py", "actors/board/page/added.js"])
@pytest.mark.sampled
def test_the_supervisor_and_the_page_count_as_the_daemons_code(machine, newer):
    machine.cli("start")
    assert "is restarted" in newer("start").stderr


def test_a_busy_one_keeps_its_work_and_takes_no_more(machine, newer):
    machine.project(gates={"check": ["test -f made"]})
    machine.script([{"run": "touch made"}])
    work, before = machine.work(), machine.daemon()["pid"]
    [item] = until(lambda: machine.json("inbox"))

    refusal = newer("work", "start", "more", "--agent", "script", code=1).stderr
    assert "no work was started" in refusal and "`devplane stop`" in refusal
    assert "has work under way" in newer("start").stderr
    newer("decide", item["id"], "allow")

    assert machine.show(work, "--wait")["verified"]
    assert machine.daemon()["pid"] == before and len(machine.json("work", "list")) == 1


def test_a_busy_one_with_another_protocol_says_what_to_do_and_its_work_goes_on(machine, newer):
    wire = machine.top / "newer/devplane/schemas/wire.py"
    wire.write_text(wire.read_text().replace("\nPROTOCOL = ", "\nPROTOCOL = 1 + "))
    machine.project(gates={"check": ["true"]})
    machine.script([{"run": "make"}])
    work = machine.work()
    [item] = until(lambda: machine.json("inbox"))

    assert "`devplane stop`" in newer("decide", item["id"], "allow", code=1).stderr
    [fault] = json.loads(newer("doctor", "--json", code=1).stdout)["faults"]
    assert "another release" in fault["message"]
    newer("stop")
    assert machine.move("resume", work, "--wait")["verified"]


def test_a_command_says_so_when_the_daemon_dies_under_it(machine):
    machine.project()
    machine.script([])
    machine.cli("start")
    psutil.Process(machine.actor("work")["pid"]).suspend()
    argv = [machine.program, "work", "start", "x", "--agent", "script"]
    options = {"cwd": machine.repo, "env": machine.env, "stderr": subprocess.PIPE, "text": True}
    with psutil.Popen(argv, **options) as command:
        until(lambda: command.net_connections("tcp"))
        psutil.Process(machine.daemon()["pid"]).kill()
        assert "the daemon ended before it answered" in command.communicate()[1]
