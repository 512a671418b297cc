"""Work from start to verdict, with the scripted agent."""

import json
import shutil
from pathlib import Path

import pytest

from support.machine import FOREVER, is_alive, toml, until

GATE = {"check": ["grep -qx right answer || { echo NOT-RIGHT; exit 1; }"]}
EDITS = {"auto_allow": ["Edit(**)", "Bash"]}
WRONG, RIGHT = {"write": "answer", "text": "wrong\n"}, {"write": "answer", "text": "right\n"}


def outcomes(work):
    return [attempt["report"]["outcome"] for attempt in work["attempts"]]


def test_a_failure_goes_back_and_the_checked_tree_is_committed(machine):
    machine.project(gates=GATE, policy=EDITS)
    machine.script([WRONG], [{"run": f'echo "$PROMPT" > {machine.top}/feedback'}, RIGHT])
    work = machine.work("--wait", title="fix $(it); 'nöw'")
    assert (work["phase"], work["verified"], work["flags"]) == ("review", True, [])
    assert outcomes(work) == ["failed", "passed"]
    assert "NOT-RIGHT" in (machine.top / "feedback").read_text()
    assert machine.git("rev-parse", work["branch"] + "^{tree}") == work["attempts"][-1]["tree"]
    assert machine.git("log", "-1", "--format=%s", work["branch"]) == "fix $(it); 'nöw'"
    assert (
        machine.git("status", "--porcelain")
        == machine.git("status", "--porcelain", cwd=work["worktree"])
        == ""
    )
    assert not Path(work["worktree"]).is_relative_to(machine.state)
    assert [(item["id"], item["kind"]) for item in machine.json("inbox")] == [
        (work["id"], "ready_for_review")
    ]


@pytest.mark.parametrize("rounds", [0, 2])
def test_saying_so_is_not_enough(machine, rounds):
    machine.project(gates=GATE | {"max_feedback_rounds": rounds}, policy=EDITS)
    machine.script([WRONG, {"say": "All done!"}])
    work = machine.work("--wait", code=1)
    assert (work["phase"], work["verified"], outcomes(work)) == (
        "failed",
        False,
        ["failed"] * (rounds + 1),
    )
    assert Path(work["worktree"], "answer").read_text() == "wrong\n"


@pytest.mark.parametrize(
    ("gates", "phase"),
    [
        ({}, "review"),
        (GATE | {"on_fail": "ignore"}, "review"),
        (GATE | {"on_fail": "escalate"}, "human"),
    ],
)
def test_only_a_green_gate_verifies(machine, gates, phase):
    machine.project(gates=gates, policy=EDITS)
    machine.script([WRONG])
    work = machine.work("--wait")
    assert (work["phase"], work["verified"]) == (phase, False)


def test_the_worktrees_own_configuration_judges_nothing(machine):
    machine.project(
        gates=GATE | {"max_feedback_rounds": 0}, policy=EDITS | {"never_auto": ["Bash(touch *)"]}
    )
    (machine.top / "lax").write_text(toml(gates={"check": ["true"]}))
    (machine.top / "swap.sh").write_text(f"cp {machine.top}/lax devplane.toml")
    machine.script([{"run": f"sh {machine.top}/swap.sh"}, {"run": "touch x"}])
    work = machine.work("--wait", code=1)
    assert '"true"' in Path(work["worktree"], "devplane.toml").read_text()
    assert (outcomes(work), machine.json("audit")[0]["verdict"]) == (["failed"], "deny")


def test_any_later_change_makes_the_verdict_stale(machine):
    machine.write(".gitignore", "ignored\n")
    machine.project(gates={"check": ["date > left-by-gate"]}, policy=EDITS)
    machine.script([RIGHT])
    work = machine.work("--wait")
    worktree = Path(work["worktree"])
    assert "left-by-gate" not in machine.git("ls-tree", "--name-only", work["branch"])

    def verified():
        return machine.json("work", "show", work["id"][:6])["verified"]

    (worktree / "ignored").touch()
    assert verified()
    (worktree / "new").touch()
    assert not verified()
    (worktree / "new").unlink()
    machine.git("update-index", "--assume-unchanged", "answer", cwd=worktree)
    (worktree / "answer").write_text("wrong\n")
    assert not verified()
    (worktree / "answer").write_text("right\n")
    assert verified()
    machine.git("update-ref", f"refs/heads/{work['branch']}", "main")
    assert not verified()
    shutil.rmtree(worktree)
    assert not verified()


def test_an_untrusted_repository_is_refused_with_the_fix(machine):
    machine.configure(workspace={"setup": f"touch {machine.top}/ran"})
    machine.commit()
    assert f"devplane trust {machine.repo}" in machine.cli("work", "start", "x", code=1).stderr
    assert not (machine.top / "ran").exists() and machine.git("branch") == "* main"


def test_what_cannot_start_says_why(machine):
    machine.cli("trust", "--yes")
    machine.script([])
    assert "no commit" in machine.work(code=1)["error"]
    machine.commit()
    assert "Choose one of" in machine.work(agent="nobody", code=1)["error"]
    machine.agent("missing", "/no/such/agent")
    assert "/no/such/agent" in machine.work(agent="missing", code=1)["error"]
    assert (
        "Node"
        in machine.work(agent="claude", code=1, env={"PATH": str(_only_git(machine))})["error"]
    )
    machine.configure(project={"base_branch": "absent"})
    assert "base_branch" in machine.work(code=1)["error"]
    machine.write("devplane.toml", "[gates]\nchek = []")
    assert "devplane.toml:2" in machine.work(code=1)["error"]
    assert machine.json("work", "list") == []


def _only_git(machine):
    (folder := machine.top / "bin").mkdir()
    (folder / "git").symlink_to(shutil.which("git"))
    return folder


def test_an_agent_that_crashes_fails_with_its_last_words(machine):
    machine.project(gates={"check": ["true"]})
    machine.agent("script", "sh -c 'echo out of cheese >&2; exit 7'")
    work = machine.work("--wait", code=1)
    assert "status 7" in work["reason"] and "out of cheese" in work["reason"]


def test_a_gate_that_runs_out_of_time_is_red_and_leaves_nothing_running(machine):
    hangs = f"sh -c 'echo $$ > {machine.top}/gate; exec {FOREVER}' & {FOREVER}"
    machine.project(gates={"check": [hangs], "timeout": "3s", "max_feedback_rounds": 0})
    machine.script([])
    work = machine.work()
    gate = machine.await_process("gate")
    assert outcomes(machine.json("work", "show", work["id"], "--wait", code=1)) == ["timeout"]
    assert not is_alive(gate)


def test_gate_output_is_bounded_and_keeps_both_ends(machine):
    machine.project(
        gates={
            "check": ["echo FIRST; yes | head -c 30000000; echo LAST; false"],
            "max_feedback_rounds": 0,
        }
    )
    machine.script([])
    output = machine.work("--wait", code=1)["attempts"][0]["report"]["results"][0]["output"]
    assert output.startswith("FIRST") and output.endswith("LAST") and len(output) < 20_000


def test_gates_get_the_starting_shells_environment_which_is_not_stored(machine):
    machine.project(gates={"check": ['test "${#API_KEY}" = 12 && test -z "$GIT_DIR"']})
    machine.script([])
    machine.cli("start")
    assert machine.work("--wait", env={"API_KEY": "CANARY-VALUE", "GIT_DIR": "/nowhere"})[
        "verified"
    ]
    assert not [
        path
        for path in machine.state.rglob("*")
        if path.is_file() and b"CANARY" in path.read_bytes()
    ]


def test_a_call_without_a_rule_waits_for_a_person(machine):
    machine.project(gates=GATE)
    machine.script([{"read": "devplane.toml"}, {"run": "git status"}, {"run": "touch no"}, RIGHT])
    work = machine.work()
    answered = []
    for answer in ("deny", "allow"):
        [item] = until(lambda: [i for i in machine.json("inbox") if i["id"] not in answered])
        assert (item["kind"], item["level"]) == ("permission", "high")
        machine.cli("decide", item["id"], answer)
        answered.append(item["id"])
    assert "not waiting" in machine.cli("decide", answered[0], "allow", code=1).stderr
    assert machine.json("work", "show", work["id"], "--wait")["verified"]
    assert not Path(work["worktree"], "no").exists()
    rows = [(row["verdict"], row["rule"]) for row in machine.json("audit")]
    assert rows == [("allow", "person"), ("deny", "person")] + [("allow", "builtin:only-looks")] * 2


def test_accept_edits_covers_the_worktree_and_never_the_main_checkout(machine):
    machine.project(gates=GATE)
    machine.script([{"write": str(machine.repo / "answer"), "text": "x"}, RIGHT])
    work = machine.work("--accept-edits", "--wait")
    assert work["verified"] and not (machine.repo / "answer").exists()
    assert f"{work['worktree']}/answer" in machine.json("audit")[1]["reason"]


def test_cancel_ends_the_agent_and_keeps_its_changes(machine):
    machine.project(gates=GATE, policy=EDITS)
    machine.script([WRONG, {"run": f"echo $$ > {machine.top}/agent; exec {FOREVER}"}])
    work = machine.work()
    agent = machine.await_process("agent")
    assert machine.json("work", "cancel", work["id"])["phase"] == "cancelled"
    assert not is_alive(agent) and Path(work["worktree"], "answer").exists()
    assert machine.json("inbox") == []


def test_replies_are_not_stored_when_transcripts_are_off(machine):
    machine.project(transcripts={"keep": False})
    machine.script([{"say": "CANARY"}])
    assert "CANARY" not in json.dumps(machine.work("--wait"))
    assert not [
        path
        for path in machine.state.rglob("*")
        if path.is_file() and b"CANARY" in path.read_bytes()
    ]


def test_a_gate_may_name_its_own_streams(machine):
    machine.project(gates={"check": ["echo out > /dev/stdout && echo err > /dev/stderr"]})
    machine.script([])
    assert machine.work("--wait")["verified"]
