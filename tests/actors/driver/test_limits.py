"""What happens at each limit. Memory and time under load are in tests/benchmarks/load.py."""

import os
import shlex
import sys

import pytest

from devplane.actors.driver import opencalls
from devplane.actors.driver.calldesk import MAX_UNDECIDED
from devplane.actors.driver.lines import MAX_MESSAGE_BYTES
from devplane.actors.driver.transcript import MAX_TURN_CHARACTERS
from devplane.broker.logs import MAX_LOG_BYTES
from support.machine import FOREVER, ROOT, is_alive, until


def loud(machine, kind, size):
    machine.project(gates={"check": ["true"]})
    argv = [sys.executable, str(ROOT / "tests/support/loud.py"), kind, str(size)]
    machine.agent("script", shlex.join(argv))


@pytest.mark.parametrize("kind", ["replies", "open calls", "noise", "errors"])
@pytest.mark.sampled
def test_a_flood_is_read_through_and_little_of_it_is_kept(machine, kind):
    loud(machine, kind, 60_000_000)
    assert machine.work("--wait")["verified"]
    kept = sum(path.stat().st_size for path in machine.state.rglob("*") if path.is_file())
    assert kept < 5 * MAX_TURN_CHARACTERS


def test_a_line_past_the_limit_fails_the_work_and_says_why(machine):
    loud(machine, "one line", 100 * MAX_MESSAGE_BYTES)
    assert "printed a line of over 50 MB" in machine.work("--wait", code=1)["reason"]
    assert machine.inbox_kinds() == ["run_failed"]


def test_the_largest_open_calls_are_forgotten_first(monkeypatch):
    monkeypatch.setattr(opencalls, "MAX_CHARACTERS", 10_000)
    calls = opencalls.OpenCalls()
    for key, size in (("small", 10), ("large", 6_000), ("medium", 4_000)):
        calls.update(key, {"rawInput": {"command": "x" * size}, "rawOutput": "y" * 99_000})
    assert [key in calls for key in ("small", "large", "medium")] == [True, False, True]


ASKS_AND_ASKS = """
import json, sys
def send(**message): print(json.dumps({"jsonrpc": "2.0", **message}), flush=True)
for heard in map(json.loads, sys.stdin):
    if heard.get("method") == "session/prompt":
        for n in range(%d):
            call = {"toolCallId": f"c{n}", "kind": "execute", "rawInput": {"command": f"make {n}"}}
            options = [{"optionId": "no", "kind": "reject_once"}]
            send(id=n, method="session/request_permission",
                 params={"toolCall": call, "options": options})
    elif "method" not in heard:
        print(heard["result"]["outcome"]["optionId"], file=open(sys.argv[1], "a"))
    elif "id" in heard:
        send(id=heard["id"], result={"sessionId": "s"})
"""


def test_calls_past_those_that_may_wait_are_refused(machine):
    machine.project()
    answers, script = machine.top / "answers", ASKS_AND_ASKS % (MAX_UNDECIDED + 3)
    machine.agent("script", shlex.join([sys.executable, "-c", script, str(answers)]))
    machine.work()
    until(lambda: len(machine.json("inbox")) == MAX_UNDECIDED)
    assert until(lambda: answers.exists() and answers.read_text().split()) == ["no"] * 3


@pytest.mark.parametrize("command", [FOREVER, "yes"])
def test_a_gate_that_never_ends_is_ended_at_its_limit(machine, command):
    check = f"echo $$ > {machine.top}/gate; exec {command}"
    machine.project(gates={"check": [check], "timeout": "1s", "on_fail": "escalate"})
    machine.script([])
    work = machine.work()
    gate = machine.await_process("gate")
    assert not machine.show(work, "--wait")["verified"] and not is_alive(gate)
    assert machine.inbox_kinds() == ["gate_failed"]


def test_one_with_no_limit_is_reported_as_stalled_and_can_be_cancelled(machine):
    gates = {"check": [machine.held("gate")], "timeout": 0}
    machine.project(gates=gates, policy={"stall_timeout": "1s"})
    machine.script([])
    work = machine.work()
    gate = machine.await_process("gate")
    [item] = until(lambda: machine.json("inbox"))
    assert (item["kind"], item["detail"]) == ("stalled", "the gate check has run for over 1 s")
    machine.move("cancel", work)
    until(lambda: not is_alive(gate))
    assert machine.inbox_kinds() == []


def test_a_log_that_grows_is_rotated_while_its_actor_runs(machine):
    machine.cli("start")
    log = machine.state / "logs/store.log"
    os.truncate(log, MAX_LOG_BYTES + 1)
    until(lambda: log.with_suffix(".log.1").exists() and log.exists())
    assert log.stat().st_size < 1_000 and not machine.actor("store")["restarts"]
