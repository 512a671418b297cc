"""Work goes on by itself when its agent's provider, or its process, goes wrong."""

import asyncio
import os
import sys

import pytest

from devplane.actors.shared.checks.runner import run_commands
from devplane.actors.shared.system import starvation
from devplane.schemas.messages import RunGate
from support.machine import FOREVER, is_alive, until

MAKES = {"run": "touch made"}
CHECK = {"check": ["test -f made"]}


def methods(machine, name="script"):
    return [method for method, _ in machine.heard_by(name)]


def test_an_outage_is_waited_out_in_the_same_process(machine):
    machine.project(gates=CHECK)
    machine.fails("script", {"error": {"message": "API Error: 529 overloaded_error"}}, MAKES)
    work = machine.work("--wait")
    assert work["verified"] and (work["turns"], len(work["attempts"])) == (1, 1)
    assert methods(machine).count("initialize") == 1


def test_a_conversation_that_is_too_long_or_silent_begins_anew_from_the_brief(machine):
    machine.project(gates=CHECK, policy={"stall_timeout": "1s"})
    too_long = {"run": "touch begun", "error": {"message": "Prompt is too long"}}
    machine.fails("script", too_long, {"hang": "session/prompt"}, MAKES)
    assert machine.work("--wait", title="mend the gate")["verified"]
    assert methods(machine).count("session/new") >= 3 and "session/load" not in methods(machine)
    assert all(each in machine.heard_by("script")[-1][1] for each in ("mend the gate", "begun"))


@pytest.mark.wide
def test_a_quiet_command_has_longer_and_the_next_conversation_is_told_of_it(machine):
    machine.project(gates=CHECK, policy={"stall_timeout": "1s"})
    machine.fails("script", {"command": "make serve", "hang": "session/prompt"}, MAKES)
    assert machine.work("--wait")["verified"]
    told = machine.heard_by("script")[-1][1]
    assert "(make serve) did not end, and was silent for over 6 s" in told


@pytest.mark.wide
@pytest.mark.parametrize("method", ["initialize", "session/load"])
def test_an_agent_that_hangs_as_it_opens_is_started_again(machine, method):
    machine.project(gates={"check": ["true"]}, policy={"stall_timeout": "5s"})
    machine.fails("script", {}, {"hang": method}, MAKES)
    work = machine.json("say", machine.work("--wait")["id"], "more", "--wait")
    assert work["verified"] and work["changed"] == ["made"]
    assert methods(machine)[-2] == "session/new" and "more" in machine.heard_by("script")[-1][1]


def test_another_agent_takes_over_at_a_usage_limit(machine):
    machine.project(gates=CHECK)
    limit = {"code": -32003, "message": "Quota exceeded"}
    machine.fails("script", {"run": "touch begun", "error": limit, "again": True})
    machine.fails("spare", MAKES)
    assert "has this work" in machine.work("--fallback", "script", code=1)["error"]
    work = machine.work("--fallback", "spare", "--wait")
    assert (work["verified"], work["agent"], work["changed"]) == (True, "spare", ["begun", "made"])
    assert "begun" in machine.heard_by("spare")[-1][1]


def test_an_expired_login_is_one_item_and_one_resume_with_the_new_key(machine):
    machine.project(gates={"check": ["grep new made"]}, policy={"max_parallel_runs": 1})
    expired = {"run": machine.held("agent"), "error": {"message": "API Error: 401 token expired"}}
    machine.fails("script", expired, {"run": "echo $MY_API_KEY > made", "again": True})
    queue = [machine.work(env={"MY_API_KEY": "old"}) for _ in range(3)]
    machine.release("agent")
    assert machine.show(queue[-1], "--wait", code=1)["phase"] == "human"
    [item] = machine.json("inbox")
    assert item["kind"] == "signed_out" and methods(machine).count("session/prompt") == 1
    machine.cli(*item["command"].split()[1:], env={"MY_API_KEY": "new"})
    assert all(machine.show(each, "--wait")["verified"] for each in queue)


def test_work_that_waits_for_a_person_lets_other_work_by(machine):
    machine.project(gates={"check": ["true"]}, policy={"max_parallel_runs": 1})
    machine.script([MAKES], name="asks")
    machine.fails("script", {"run": machine.held("agent")})
    asking, other = machine.work(agent="asks"), machine.work()
    machine.await_process("agent")
    machine.cli("decide", machine.json("inbox")[0]["id"], "allow")
    assert machine.show(asking)["phase"] == "implement"
    machine.release("agent")
    assert machine.show(asking, "--wait")["changed"] == ["made"] and machine.show(other)["verified"]


def test_the_machine_is_kept_awake_for_as_long_as_work_runs(machine):
    for name in ("systemd-inhibit", "caffeinate"):
        (program := machine.top / "guard" / name).unlink()
        program.write_text(f"#!/bin/sh\necho $$ > {machine.top}/awake; exec cat\n")
        program.chmod(0o755)
    machine.project()
    machine.fails("script", {"run": machine.held("agent")})
    machine.work()
    holder = machine.await_process("awake")
    assert is_alive(holder)
    machine.release("agent")
    until(lambda: not is_alive(holder))


def gate(command):
    return asyncio.run(run_commands(RunGate("", "/", [command], 0, {"PATH": os.defpath})))


if sys.platform == "linux":

    def test_a_command_is_the_kernels_first_choice_and_its_keeper_is_not():
        waits = 'until [ "$(cat /proc/$PPID/oom_score_adj)" != 1000 ]; do :; done'
        assert gate(f"{waits}; cat /proc/$$/oom_score_adj").results[0].output == "1000"


def test_a_gate_that_the_kernel_ends_for_memory_says_so_and_blames_no_code(monkeypatch, tmp_path):
    monkeypatch.setattr(starvation, "VMSTAT", vmstat := tmp_path / "vmstat")
    vmstat.write_text("pgfault 9\noom_kill 4\n")
    assert gate("kill -9 $$").outcome == "failed"
    assert gate(f"printf 'a 1\\noom_kill 5' > {vmstat}; false").outcome == "failed"
    report = gate(f"printf 'a 1\\noom_kill 6' > {vmstat}; kill -9 $$")
    assert report.outcome == "unavailable" and "out of memory" in report.detail


def test_where_the_kernel_would_only_swap_the_largest_process_is_ended(monkeypatch):
    for name, value in {"WATCHES": True, "LOOK_SECONDS": 0.01, "is_critical": lambda: True}.items():
        monkeypatch.setattr(starvation, name, value)
    assert "out of memory" in gate(f"exec {FOREVER}").detail
