"""Clocks that jump, moved under the real processes."""

import struct
import sys
import time

import pytest

from devplane.actors.shared.records.database import reading
from devplane.broker.clock import LONGEST_STEP, AwakeClock
from support.machine import ROOT, until
from support.selection import needs
from support.vendors import Agent

DAY = 86_400


@pytest.fixture
def set_clock(machine):
    if sys.platform != "linux":
        pytest.skip("moves the clock with LD_PRELOAD")
    needs("cc")
    library, offsets = machine.top / "clock.so", machine.top / "clock"
    machine.run("cc", "-shared", "-fPIC", "-o", library, ROOT / "tests/support/shifted_clock.c")
    offsets.touch()

    def move(wall, monotonic=0):
        with offsets.open("r+b") as file:
            file.write(struct.pack("ll", wall, monotonic))

    move(0)
    machine.env |= {"LD_PRELOAD": str(library), "SHIFTED_CLOCK": str(offsets)}
    return move


def limited_work(machine):
    """One piece in its agent's turn and one in its gate, both under limits of ten minutes."""
    gate = f"test ! -f slow || {{ {machine.held('gate')}; }}"
    machine.project(
        gates={"check": [gate]}, policy={"auto_allow": ["Bash"]}, budget={"max_runtime": "10m"}
    )
    machine.script([{"run": machine.held("agent")}], name="thinks")
    machine.script([{"run": "touch slow"}], name="checks")
    both = [machine.work(agent="thinks"), machine.work(agent="checks")]
    machine.await_process("agent")
    machine.await_process("gate")
    return both


def finish(machine, both):
    assert machine.json("doctor")["ok"]
    assert not machine.inbox_kinds()
    machine.release("agent")
    machine.release("gate")
    assert all(machine.show(each, "--wait")["verified"] for each in both)
    assert not any(each["restarts"] for each in machine.daemon()["actors"])


@pytest.mark.parametrize("days", [-400, 400])
@pytest.mark.sampled
def test_work_is_unmoved_by_the_wall_clock(machine, set_clock, days):
    both = limited_work(machine)
    set_clock(days * DAY)
    finish(machine, both)
    with reading(machine.state / "devplane.db") as reader:
        last = reader.events(both[0]["id"], 0, 1_000)[-1]
    assert round((last.at - time.time()) / DAY) == days


def test_a_prompt_after_the_clock_is_set_back_reaches_the_inbox(connected, set_clock):
    set_clock(DAY)
    connected.cli("start")
    with Agent(connected, "claude") as agent:
        agent.shell("make before", "PermissionRequest")
        assert [item["subject"] for item in connected.json("inbox")] == ["make before"]
        set_clock(0)
        agent.shell("make after")
        agent.shell("make after", "PermissionRequest")
        assert [item["subject"] for item in connected.json("inbox")] == ["make after"]
    rows = connected.json("audit")
    assert sorted(row["subject"] for row in rows) == ["make after", "make before"]
    assert rows[0]["at"] - rows[1]["at"] > DAY / 2


def test_a_night_asleep_is_no_timeout_and_no_runtime(machine, set_clock):
    """The worst case, in which the monotonic clock runs on while every process stands still."""
    both = limited_work(machine)
    processes = machine.processes()
    for process in processes:
        process.suspend()
    set_clock(8 * 3600, monotonic=8 * 3600)
    for process in processes:
        process.resume()
    until(lambda: machine.json("doctor", code=None)["ok"])
    finish(machine, both)


def test_the_awake_clock_leaves_out_a_long_gap():
    clock = AwakeClock(iter([100, 101, 103, 9_000, 9_001]).__next__)
    assert [clock() for _ in range(4)] == [1, 3, 3 + LONGEST_STEP, 4 + LONGEST_STEP]
