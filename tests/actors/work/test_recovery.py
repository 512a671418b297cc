"""Any one process can be killed while work runs."""

import psutil
import pytest

from support.machine import is_alive, until


@pytest.mark.parametrize("victim", ["broker", "store", "policy", "gates", "work", "board"])
def test_a_turn_survives_and_is_not_repeated(machine, victim):
    machine.project(gates={"check": ["test -f after"]}, policy={"auto_allow": ["Bash"]})
    machine.script([{"run": machine.held("agent")}, {"run": "touch after"}])
    work = machine.work()
    machine.await_process("agent")
    machine.kill_actor(victim)
    machine.release("agent")
    assert machine.json("work", "show", work["id"], "--wait")["verified"]
    assert (machine.top / "agent.runs").read_text() == "run\n"


def test_an_interrupted_gate_runs_again_without_what_it_left(machine):
    first = f"touch left; {machine.held('gate')}"
    check = f"if test -f {machine.top}/gate; then test ! -e left; else {first}; fi"
    machine.project(gates={"check": [check], "max_feedback_rounds": 0})
    machine.script([])
    work = machine.work()
    gate = machine.await_process("gate")
    machine.kill_actor("gates")
    assert machine.json("work", "show", work["id"], "--wait")["verified"]
    until(lambda: not is_alive(gate))


@pytest.mark.parametrize("ends", ["before the restart", "after it"])
def test_a_gate_outlives_the_work_actor_and_runs_once(machine, ends):
    machine.project(gates={"check": [machine.held("gate")]})
    machine.script([])
    work = machine.work()
    gate = machine.await_process("gate")
    if ends == "before the restart":
        psutil.Process(machine.actor("work")["pid"]).suspend()
        machine.release("gate")
        until(lambda: not is_alive(gate))
    machine.kill_actor("work")
    if ends == "after it":
        machine.release("gate")
    assert machine.json("work", "show", work["id"], "--wait")["verified"]
    assert (machine.top / "gate.runs").read_text() == "run\n"


def test_losing_the_driver_fails_the_work_and_ends_its_agent(machine):
    machine.project(gates={"check": ["true"]}, policy={"auto_allow": ["Bash"]})
    machine.script([{"run": machine.held("agent")}])
    work = machine.work()
    agent = machine.await_process("agent")
    machine.kill_actor("driver")
    assert not machine.json("work", "show", work["id"], "--wait", code=1)["verified"]
    until(lambda: not is_alive(agent))


def test_a_message_that_a_restart_lost_is_reported(machine):
    machine.project(gates={"check": ["true"]}, policy={"auto_allow": ["Bash"]})
    machine.script([{"run": machine.held("agent")}])
    work = machine.work()
    machine.await_process("agent")
    machine.cli("say", work["id"], "remember this")
    machine.kill_actor("work")
    machine.release("agent")
    machine.show(work, "--wait")
    assert "`devplane say` was lost" in machine.json("inbox")[0]["detail"]


def test_a_question_outlives_the_work_actor(machine):
    machine.project(gates={"check": ["test -f made"]})
    machine.script([{"run": "touch made"}])
    work = machine.work()
    [item] = until(lambda: machine.json("inbox"))
    machine.kill_actor("work")
    machine.cli("decide", item["id"], "allow")
    assert machine.json("work", "show", work["id"], "--wait")["verified"]


def test_a_call_id_that_a_reloaded_agent_reuses_is_a_decision_of_its_own(machine):
    machine.project(gates={"check": ["true"]}, policy={"auto_allow": ["Bash"]})
    machine.script([{"run": "touch a"}], reloaded=[[{"run": "touch a"}]])
    machine.cli("say", machine.work("--wait")["id"], "again", "--wait")
    assert [row["call_id"] for row in machine.json("audit")] == ["call-1"] * 2
