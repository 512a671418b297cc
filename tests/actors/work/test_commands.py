"""What a person does with work once it has started."""

import os
import pty
import shutil
import subprocess
from pathlib import Path

import pytest

from support.machine import FOREVER, is_alive, until

BASH, GATE = {"auto_allow": ["Bash"]}, {"check": ["test -f made"], "max_feedback_rounds": 0}
MAKE = {"run": "touch made"}


@pytest.fixture
def reviewed(machine):
    machine.project(
        gates=GATE,
        policy=BASH,
        workspace={"teardown": f"test ! -f {machine.top}/veto && pwd > {machine.top}/torn"},
    )
    machine.script([MAKE], reloaded=[[{"run": 'echo "$PROMPT" > heard'}]])
    return machine.work("--wait", title="add | a <b>thing</b>")


def test_retry_hands_the_last_failure_to_the_same_conversation(machine):
    machine.project(gates=GATE, policy=BASH)
    machine.script([], reloaded=[[{"run": 'echo "$PROMPT" > made'}]])
    failed = machine.work("--wait", code=1)
    assert machine.inbox_kinds() == ["gate_failed"]
    work = machine.move("retry", failed, "--wait")
    assert work["verified"] and work["session"] == failed["session"]
    assert "exited with status 1" in machine.git("show", f"{work['branch']}:made")
    assert "nothing to take up" in machine.move("retry", work, code=1)["error"]


def test_stale_work_is_not_approved_until_it_is_verified_again(machine, reviewed):
    Path(reviewed["worktree"], "by-hand").touch()
    assert machine.show(reviewed)["stale"]
    assert "work verify" in machine.move("approve", reviewed, code=1)["error"]
    assert machine.move("verify", reviewed)["changed"] == ["by-hand", "made"]
    assert machine.move("approve", reviewed)["phase"] == "done"
    Path(reviewed["worktree"], "made").unlink()
    assert machine.move("verify", reviewed, code=1)["phase"] == "failed"


@pytest.mark.parametrize("merge", [("merge",), ("merge", "--squash")])
def test_finish_removes_nothing_that_would_be_lost(machine, reviewed, merge):
    worktree = Path(reviewed["worktree"])
    assert "not merged" in machine.move("finish", reviewed, code=1)["error"]
    machine.git(*merge, reviewed["branch"])
    machine.commit()
    (worktree / "draft").touch()
    assert "draft" in machine.move("finish", reviewed, code=1)["error"]
    (worktree / "draft").unlink()
    (machine.top / "veto").touch()
    assert (
        "teardown failed" in machine.move("finish", reviewed, code=1)["error"] and worktree.exists()
    )
    (machine.top / "veto").unlink()

    finished = machine.move("finish", reviewed)

    assert (finished["phase"], finished["verified"], worktree.exists()) == ("done", True, False)
    assert (machine.top / "torn").read_text().strip() == str(worktree)
    assert (machine.git("branch"), machine.inbox_kinds()) == ("* main", [])


def test_force_throws_unmerged_work_away(machine, reviewed):
    machine.git("worktree", "add", "-q", machine.top / "mine")
    machine.move("finish", reviewed, "--force")
    assert machine.git("branch", "--format=%(refname:short)").split() == ["main", "mine"]


def test_a_vanished_worktree_ends_the_work_with_a_reason(machine, reviewed):
    shutil.rmtree(reviewed["worktree"])
    work = machine.show(reviewed, "--wait", code=1)
    assert "vanished" in work["reason"] and reviewed["branch"] in work["reason"]
    assert machine.move("finish", work, "--force")["removed"]


def test_a_worktree_that_vanishes_under_its_agent_ends_the_agent(machine):
    machine.project(gates=GATE, policy=BASH)
    machine.script([{"run": machine.held("agent")}])
    work = machine.work()
    agent = machine.await_process("agent")
    shutil.rmtree(work["worktree"])
    assert "vanished" in machine.show(work, "--wait", code=1)["reason"] and not is_alive(agent)


def test_the_export_can_be_reproduced_without_devplane(machine, reviewed):
    markdown = machine.cli("work", "export", reviewed["id"]).stdout
    assert markdown.startswith("# add \\| a \\<b\\>") and "**Verified.**" in markdown
    machine.git("clone", "-q", machine.repo, machine.top / "clone")
    machine.run(
        "sh", "-ec", markdown.split("```sh\n")[1].split("```")[0], cwd=machine.top / "clone"
    )


def test_say_reopens_work_at_rest(machine, reviewed):
    work = machine.json("say", reviewed["id"], "one more thing", "--wait")
    assert work["verified"] and machine.git("show", f"{work['branch']}:heard") == "one more thing"
    assert "one more thing" in machine.cli("tail", work["id"]).stdout


@pytest.mark.parametrize("keep", [True, False])
def test_say_waits_for_the_turn_to_end_and_is_stored_only_if_transcripts_are(machine, keep):
    machine.project(gates=GATE, policy=BASH, transcripts={"keep": keep})
    machine.script(
        [{"run": machine.held("agent")}], [{"run": f'echo "$PROMPT" > {machine.top}/heard'}, MAKE]
    )
    work = machine.work()
    machine.await_process("agent")
    machine.cli("say", work["id"], "CANARY")
    machine.release("agent")
    assert (
        machine.show(work, "--wait")["verified"]
        and (machine.top / "heard").read_text() == "CANARY\n"
    )
    assert keep == any(
        b"CANARY" in path.read_bytes() for path in machine.state.rglob("*") if path.is_file()
    )


def test_dispatch_runs_no_gate_and_needs_trust(machine):
    machine.project(gates={"check": [f"touch {machine.top}/gate"]}, policy=BASH)
    machine.script([MAKE])
    work = machine.json("dispatch", "do it", "--agent", "script", "--wait")
    assert (work["phase"], work["verified"], work["changed"]) == ("review", False, ["made"])
    assert not (machine.top / "gate").exists()
    machine.cli("trust", "--revoke")
    for command in (("dispatch", "again", "--agent", "script"), ("say", work["id"], "more")):
        assert "devplane trust" in machine.cli(*command, code=1).stderr


def test_two_pieces_of_work_on_one_file_conflict_and_have_their_own_ports(machine):
    machine.project(gates={"check": ["test $(cat made) = $DEVPLANE_PORT_BASE"]}, policy=BASH)
    machine.script([{"run": "echo $DEVPLANE_PORT_BASE > made"}])
    first, second = machine.work("--wait"), machine.work("--wait")
    assert abs(first["port_base"] - second["port_base"]) >= 20 and second["verified"]
    [conflict] = [item for item in machine.json("inbox") if item["kind"] == "conflict"]
    assert conflict["detail"] == f"{first['id']} also changes made"
    machine.move("cancel", first)
    assert "conflict" not in machine.inbox_kinds()


def test_a_refusal_that_ends_the_turn_is_not_the_end_of_the_task(machine):
    machine.project(gates=GATE, policy=BASH | {"never_auto": ["Bash(rm *)"]})
    machine.script([{"run": "rm a"}], [{"run": 'echo "$PROMPT" > made'}])
    assert "Bash(rm *)" in machine.git("show", f"{machine.work('--wait')['branch']}:made")


def test_a_terminal_is_shown_the_whole_command_and_asked(machine):
    machine.project(gates=GATE)
    machine.script([{"run": "sh <<'EOF'\ntouch made\nEOF"}])
    ours, theirs = pty.openpty()
    argv = [machine.program, "work", "start", "x", "--agent", "script", "--wait"]
    with subprocess.Popen(
        argv, stdin=theirs, stdout=theirs, stderr=theirs, env=machine.env, cwd=machine.repo
    ) as process:
        shown = b""
        while b"[y/N]" not in shown:
            shown += os.read(ours, 4096)
        os.write(ours, b"y\n")
        assert b"touch made" in shown
        while b"Keep it:" not in shown or not shown.endswith(b"\n"):
            shown += os.read(ours, 4096)
    assert process.returncode == 0 and b"devplane work land" in shown  # no unchecked merge


def test_cancelling_a_question_is_not_logged_as_the_persons_answer(machine):
    machine.project(gates=GATE)
    machine.script([MAKE])
    work = machine.work()
    until(machine.inbox_kinds)
    machine.move("cancel", work)
    assert machine.json("audit")[0]["rule"] != "person"


def test_the_start_says_what_the_agent_will_not_have(machine):
    machine.project(project={"base_branch": "main"})
    machine.git("switch", "-qc", "feature")
    machine.commit()
    machine.write("devplane.toml", '[project]\nbase_branch = "main" # edited')
    machine.script([])
    said = machine.cli("work", "start", "x", "--agent", "script", "--wait")
    assert all(
        text in said.stderr
        for text in ("not all on main", "uncommitted", "have to ask", "unverified")
    )
    assert "from main at" in said.stdout


@pytest.mark.parametrize("victim", ["hook", "keeper"])
def test_neither_a_git_hook_nor_a_killed_keeper_leaves_a_process(machine, victim):
    hangs = f"test ! -e {machine.top}/stuck && echo $$ > {machine.top}/stuck && exec {FOREVER}"
    machine.project(gates={"check": [hangs], "max_feedback_rounds": 0})
    if victim == "hook":
        machine.write(".git/hooks/post-checkout", f"#!/bin/sh\n{hangs}").chmod(0o755)
    machine.script([])
    work = machine.work()
    stuck = machine.await_process("stuck")
    if victim == "hook":
        machine.move("cancel", work)
    else:
        stuck.parent().kill()
        machine.show(work, "--wait", code=1)
    assert not is_alive(stuck)


def test_agents_lists_each_with_its_blind_spots(machine):
    machine.script([])
    found = {each["name"]: each for each in machine.json("agents", env={"PATH": str(machine.top)})}
    assert list(found) == ["claude", "codex", "copilot", "gemini", "opencode", "script"]
    assert found["script"]["installed"] and "Node 22" in found["codex"]["problem"]
    assert all(each["blind_spots"] for each in found.values())


def test_a_built_in_that_skips_its_hook_says_so(machine):
    machine.project(gates=GATE, policy=BASH)
    machine.script([MAKE], name="codex")
    assert (
        "skips Devplane's hook"
        in machine.cli("work", "start", "x", "--agent", "codex", "--wait").stdout
    )
