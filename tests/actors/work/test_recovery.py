"""Any one process can be killed while work runs."""

import shutil
from pathlib import Path

import psutil
import pytest

from devplane.ops.control import startstop
from devplane.schemas.layout import Layout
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


def test_work_goes_on_with_its_environment_when_every_actor_dies_at_once(machine):
    machine.project(gates={"check": ['test "$(cat made)" = "$SECRET" && test -n "$SECRET"']})
    machine.fails("script", {"run": machine.held("agent")}, {"run": "echo $SECRET > made"})
    machine.cli("start")
    work = machine.work(env={"SECRET": "only-in-" + "memory"})
    agent = machine.await_process("agent")
    machine.cli("say", work["id"], "mind the gap")
    stored = [each.read_bytes() for each in machine.state.rglob("*") if each.is_file()]
    assert not any(b"only-in-memory" in each for each in stored)
    for actor in machine.daemon()["actors"]:
        if actor["pid"]:
            psutil.Process(actor["pid"]).kill()
    assert machine.show(work, "--wait")["verified"] and not is_alive(agent)
    methods, prompts = zip(*machine.heard_by("script"), strict=True)
    assert methods.count("session/load") == 1 and "mind the gap" in prompts[-1]


def test_one_command_resumes_all_that_a_stop_interrupted_each_with_its_own_programs(machine):
    (tools := machine.top / "tools").mkdir()
    (tools / "mine").symlink_to(shutil.which("true"))
    machine.project(gates={"check": ["mine"]}, policy={"max_parallel_runs": 1})
    machine.fails("script", {"run": machine.held("agent")})
    both = [machine.work(env={"PATH": f"{tools}:{machine.env['PATH']}"}) for _ in range(2)]
    machine.await_process("agent")
    for message in ("take this back", "keep this"):
        machine.cli("say", both[0]["id"], message)
    machine.cli("stop")

    for said in (machine.cli().stdout, machine.cli("work", "list").stdout):
        assert "2 pieces of work were interrupted" in said and "failed" not in said
    first, second = machine.json("say", both[0]["id"], "--list")
    assert machine.json("say", both[0]["id"], "--withdraw", first["id"]) == [second]
    resumed = machine.json("work", "resume", "--all", "--wait")

    assert [(each["id"], each["verified"]) for each in resumed] == [(w["id"], True) for w in both]
    prompts = "".join(prompt for _, prompt in machine.heard_by("script"))
    assert prompts.count("keep this") == 1 and "take this back" not in prompts
    assert resumed[0]["messages"] == [] and machine.json("work", "resume", "--all") == []


def test_work_is_not_resumed_by_a_shell_that_lacks_its_variables(machine):
    machine.project(gates={"check": ['test "$DATABASE" = mine']})
    machine.fails("script", {"run": machine.held("agent")})
    work = machine.work(env={"DATABASE": "only-in-" + "memory", "WAYLAND_DISPLAY": "0"})
    machine.await_process("agent")
    machine.cli("stop")
    stored = [each.read_bytes() for each in machine.state.rglob("*") if each.is_file()]
    assert not any(b"only-in-memory" in each for each in stored)
    said = machine.cli("work", "resume", "--all", code=1).stderr
    assert "started with DATABASE, which" in said and machine.show(work)["interrupted"]
    (resumed,) = machine.json("work", "resume", "--all", "--wait", env={"DATABASE": "mine"})
    assert resumed["verified"]


def test_unattended_work_outlives_the_supervisor_with_its_variables(machine):
    machine.project(gates={"check": ['test "$SECRET" = kept']})
    machine.fails("script", {"run": machine.held("agent")})
    machine.cli("start")
    work = machine.work("--unattended", "--no-sandbox", env={"SECRET": "kept"})
    machine.await_process("agent")
    supervisor, *others = machine.processes()
    supervisor.suspend()  # so that the work actor is not replaced
    psutil.Process(machine.actor("work")["pid"]).kill()
    supervisor.kill()
    until(lambda: not any(map(is_alive, others)))
    until(lambda: startstop.status(Layout(machine.state)))  # with no command, which would start one
    assert machine.show(work, "--wait")["verified"]
    heirs = machine.processes()
    machine.cli("stop")
    assert not any(map(is_alive, heirs))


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


def test_unattended_work_tries_a_setup_again_that_failed_by_chance(machine):
    runs = machine.top / "runs"
    every_other_time = f"printf x >> {runs}; test $(($(wc -c < {runs}) % 2)) = 0"
    gates = {"check": ["test -f made"], "max_feedback_rounds": 0}
    machine.project(gates=gates, workspace={"setup": every_other_time})
    machine.script([{"write": "made", "text": ""}])
    assert machine.work("--unattended", "--no-sandbox", "--wait")["verified"]
    assert runs.read_text() == "xxxx"


def test_unattended_work_outlasts_an_agent_whose_launcher_hides_a_kill(machine):
    machine.project(gates={"check": ["test -f made"]})
    told = {"error": {"message": "the process was terminated by signal SIGKILL"}}
    machine.fails("script", {"run": "kill $PPID"}, told, {"run": "touch made"})
    assert machine.work("--unattended", "--no-sandbox", "--wait")["verified"]
    machine.fails("broken", {"error": {"message": "no such model"}, "again": True})
    work = machine.work("--unattended", "--no-sandbox", "--wait", agent="broken", code=1)
    assert work["phase"] == "failed" and "no such model" in work["reason"]


def test_unattended_work_outlasts_a_git_that_is_killed_just_before_a_turn(machine):
    """Three times, which is more than git itself is tried."""
    machine.project(gates={"check": ["true"]})
    machine.script([])
    (count := machine.top / "count").touch()
    dies = f"[ $(wc -l < {count}) = 3 ] || {{ echo >> {count}; kill -9 $$; }}"
    (shim := machine.top / "guard/git").write_text(
        f'#!/bin/sh\n[ "$1" != for-each-ref ] || {dies}\nexec {shutil.which("git")} "$@"\n'
    )
    shim.chmod(0o755)
    assert machine.work("--unattended", "--no-sandbox", "--wait")["verified"]
    assert count.read_text() == "\n" * 3


def test_what_a_person_writes_after_setup_failed_is_not_taken_for_setups(machine):
    machine.write(".gitignore", "*.local\n")
    machine.write("needs", "wrong\n")
    setup = "touch made made.local; grep -q right needs"
    machine.project(gates={"check": ["true"]}, workspace={"setup": setup})
    machine.script([])
    work = machine.work("--wait", code=1)
    Path(work["worktree"], "needs").write_text("right\n")
    Path(work["worktree"], "notes.local").write_text("mine\n")
    after = machine.move("retry", work, "--wait")
    assert after["verified"] and after["changed"] == ["needs"]
    refusal = machine.cli("work", "finish", work["id"], code=1).stderr
    assert "notes.local" in refusal and "made" not in refusal


@pytest.mark.parametrize("verb", ["retry", "finish"])
def test_a_worktree_that_git_was_killed_while_making_is_in_nobodys_way(machine, verb):
    """As that leaves it: on record and locked, with its branch locked, and with no `.git` yet."""
    machine.project(gates={"check": ["true"]})
    machine.script([])
    branch = f"{machine.repo}/.git/$(git symbolic-ref HEAD)"
    dies = f'git worktree lock . && touch "{branch}.lock" && rm .git && kill -9 $PPID'
    (hook := machine.write(".git/hooks/post-checkout", f"#!/bin/sh\n{dies}\n")).chmod(0o755)
    work = machine.work("--wait", code=1)
    assert "locked" in machine.git("worktree", "list")
    hook.unlink()
    machine.move(verb, work, *["--wait"] * (verb == "retry"))
    listed = machine.git("worktree", "list")
    assert "locked" not in listed and (work["worktree"] in listed) == (verb == "retry")
    assert not list(machine.repo.glob(".git/**/*.lock"))
