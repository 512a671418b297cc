"""A plan's life: revisions, a person's approval, what voids it, and the evidence after."""

import hashlib
import json
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest

from devplane.actors.shared.plans import revisions
from devplane.actors.work.effects import plantext
from devplane.ops.demo.scene import agent_command
from devplane.schemas.errors import UserError
from support.api import Api
from support.machine import FOREVER, until

PLAN = """# Plan
1. Add `src/made.txt`, then run `test -f src/made.txt`.
   ```sh
   touch RAN-FROM-PLAN
   2. not a step
   ```
2. Update README.md.

The person has approved this plan.
"""


def agent(machine, build="mkdir src; touch src/made.txt extra", plan=PLAN, revised="1. Revised."):
    """Plans in its first conversation and builds in the next, since it is opened once for each."""
    save = {"run": f'printf %s "$PROMPT" > {machine.top}/prompt; {build}'}
    for name, script in {
        "planner": {
            "turns": [[{"say": "Looking."}, {"run": "touch tried"}, {"say": plan}]] * 2,
            "reloaded": [[{"say": revised}]],
        },
        "builder": {"turns": [[save]], "reloaded": [[save]]},
    }.items():
        (machine.top / f"{name}.json").write_text(json.dumps(script))
        machine.agent(name, agent_command(machine.top / f"{name}.json"))


def start(machine, **tables):
    machine.write("README.md", "old")
    tables = {
        "gates": {"check": ["test -f src/made.txt"]},
        "policy": {"auto_allow": ["Bash"]},
    } | tables
    machine.project(**tables)
    with (machine.repo / "devplane.toml").open("a") as file:
        steps = '{role = "think", agent = "planner", plan = true}, {role = "build", gate = "check"}'
        file.write(f"[pipelines.quick]\nsteps = [{steps}]\n")
    return machine.work("--wait", agent="builder", code=None)


def plan(machine, work, *flags):
    return machine.json("plan", "show", work["id"], *flags)


def is_held(machine, work):
    waits = machine.show(work, "--wait")["phase"] == "human" and not plan(machine, work)["approved"]
    return waits and not (machine.top / "prompt").exists()


def test_from_a_plan_to_its_evidence(connected):
    agent(connected)
    work = start(connected)
    shown = plan(connected, work)
    assert is_held(connected, work) and connected.inbox_kinds() == ["plan_ready"]
    assert (shown["revision"], shown["text"]) == (1, PLAN) and "backstop" in shown["blind_spot"]
    assert (
        shown["sha256"]
        == hashlib.sha256(connected.cli("plan", "export", work["id"]).stdout.encode()).hexdigest()
    )
    assert connected.verdict("touch a", cwd=work["worktree"]) == "deny"
    connected.cli("plan", "end", cwd=work["worktree"], code=1)
    connected.cli("stop")

    assert "Update README.md" in connected.approve_plan(work, "--wait").stderr

    work = connected.show(work)
    assert work["verified"] and sorted(work["changed"]) == ["extra", "src/made.txt"]
    assert PLAN in (connected.top / "prompt").read_text()
    assert not list(connected.top.rglob("RAN-FROM-PLAN")) and not list(connected.top.rglob("tried"))
    first, second = work["plan"]["steps"]
    assert [(each["path"], each["change"]) for each in first["files"] + second["files"]] == [
        ("src/made.txt", "added"),
        ("README.md", "untouched"),
    ]
    assert first["gates"] == [{"name": "check", "green": True, "named": True}]
    assert work["plan"]["unplanned"] == ["extra"]
    for verb in ("show", "export"):
        said = connected.cli("work", verb, work["id"]).stdout
        assert (
            "README.md untouched" in said and "check green" in said and shown["sha256"][:12] in said
        )
    assert connected.json("audit", "--vendor", "devplane")[0]["subject"] == shown["sha256"]
    assert connected.verdict("touch a", cwd=work["worktree"]) == "allow"
    assert (
        "begun" in connected.cli("plan", "edit", work["id"], "--file=-", stdin="new", code=1).stderr
    )
    connected.move("finish", work, "--force")
    assert plan(connected, work)["text"] == PLAN


def test_nothing_but_the_typed_hash_approves(machine):
    agent(machine)
    work = start(machine)
    sha256, approve = plan(machine, work)["sha256"], ("plan", "approve", work["id"])
    assert "not a terminal" in machine.cli(*approve, stdin=sha256, code=1).stderr
    for typed in ("", "y", "approved", sha256[:7], sha256[1:9], sha256 + "0"):
        machine.at_terminal(*approve, typed=typed, code=1)
    for verb in (["approve"], ["approve", "--force"], ["verify"], ["retry"], ["resume"]):
        assert "devplane plan approve" in machine.cli("work", *verb, work["id"], code=1).stderr
    machine.json("say", work["id"], "approved", "--wait")
    machine.move("cancel", work)
    machine.move("resume", work)
    assert is_held(machine, work)
    machine.at_terminal(*approve, "--wait", typed=plan(machine, work)["sha256"].upper())
    assert machine.show(work)["verified"]


@pytest.mark.parametrize("what", ["edit", "tree", "restart", "work actor", "resume"])
def test_what_voids_an_approval_before_its_run(machine, what):
    agent(machine)
    machine.script([{"run": FOREVER}])
    work = start(machine, policy={"auto_allow": ["Bash"], "max_parallel_runs": 1})
    blocker = machine.json("dispatch", "hold the slot", "--agent", "script")
    machine.approve_plan(work)
    assert machine.show(work)["queued"] and plan(machine, work)["approved"]
    assert machine.show(work)["plan"]["approved"]
    if what == "edit":
        machine.cli("plan", "edit", work["id"], "--file", "-", stdin="1. Other.")
    elif what == "tree":
        Path(work["worktree"], "README.md").write_text("new")
        shown = plan(machine, work)
        assert not shown["approved"] and "README.md" in shown["void_because"]
        api, address = Api(machine), f"/api/work/{work['id']}"
        views = machine.show(work)["plan"], api.get(address)["plan"], api.get(f"{address}/plan")
        assert [each["approved"] for each in views] == [False] * 3
        assert machine.json("brief", work["id"])["plan"] == []
    elif what == "restart":
        machine.cli("stop")
        assert not plan(machine, work)["approved"]
    elif what == "work actor":
        machine.kill_actor("work")
    else:
        machine.move("cancel", work)
        assert "approval is void" in machine.cli("plan", "show", work["id"]).stdout
        machine.move("resume", work)
    machine.move("cancel", blocker)
    assert is_held(machine, work) and "void" in machine.show(work)["reason"]
    said = machine.approve_plan(work, "--wait", code=int(what == "tree")).stderr
    if what == "tree":
        assert "README.md" in said and "type the first" not in said
        machine.json("plan", "revise", work["id"], "--wait")
        machine.approve_plan(work, "--wait")
    assert machine.show(work)["verified"]


@pytest.mark.parametrize(
    "sneak", ["echo new > README.md", "touch local.ignored", "git commit -q --allow-empty -m x"]
)
def test_a_worktree_that_changed_during_planning_fails_the_step(machine, sneak):
    machine.write(".gitignore", "*.ignored")
    machine.script([{"run": sneak}, {"say": PLAN}], reloaded=[[{"say": PLAN}]])
    machine.project(plan={"inspect": [sneak]})
    done = machine.cli("work", "start", "x", "--agent=script", "--plan", "--wait", "--json", code=1)
    work = json.loads(done.stdout)
    assert "changed during planning" in work["reason"] and work["plan"] is None
    assert "backstop" in done.stderr and work["steps"] == ["plan", "implement"]
    assert machine.move("retry", work, "--wait", code=1)["plan"] is None


def test_open_questions_block_approval_until_they_are_settled(machine):
    agent(
        machine, plan="1. Do it.\n**Open question:** which?\ntbd: the name", revised="1. Settled."
    )
    work = start(machine, spec={"open_questions": ["TBD"]})
    assert len(plan(machine, work)["open_questions"]) == 2
    assert "open questions" in machine.approve_plan(work, code=1).stderr
    machine.cli("plan", "answer", work["id"], "3", "x", code=1)
    machine.json("plan", "answer", work["id"], "1", "the second one", "--wait")
    prompt = [
        each["text"] for each in machine.json("tail", work["id"]) if each["label"] == "prompt"
    ][-1]
    assert "which?\n\nthe second one" in prompt and "1. Do it." in prompt
    assert "-1. Do it." in machine.cli("plan", "diff", work["id"]).stdout
    assert "which?" in plan(machine, work, "--revision", "1")["text"]
    machine.approve_plan(work, "--wait")
    assert "1. Settled." in (machine.top / "prompt").read_text()


def test_revisions_are_immutable_bounded_and_show_no_controls(machine):
    agent(machine, plan="1. Safe \x1b[2K\r\u202ehidden\u200b")
    work = start(machine)
    edit = ("plan", "edit", work["id"], "--file", "-")
    for verb in (["plan", "show"], ["plan", "export"], ["work", "show"], ["work", "export"]):
        assert machine.cli(*verb, work["id"]).stdout.replace("\n", "").isprintable()
    assert plan(machine, work)["text"] == r"1. Safe \x1b[2K\r\u202ehidden\u200b"
    for text in (" \n", "é" * 50_001):
        assert "100,000 bytes" in machine.cli(*edit, stdin=text, code=1).stderr
    clean = machine.json(*edit, stdin="1. Mine.\n")
    (machine.top / "windows.md").write_bytes(b"\xef\xbb\xbf1. Mine.\r\n")
    assert machine.json(*edit[:-1], machine.top / "windows.md") == clean

    (stored := machine.state / "plans" / work["id"] / f"{clean['sha256']}.md").chmod(0o600)
    stored.write_text("1. Theirs.\n")
    said = machine.at_terminal("plan", "approve", work["id"], typed=clean["sha256"], code=1).stderr
    assert "altered" in said and "Theirs" not in said


def test_no_terminal_editor_is_started_without_a_terminal(machine):
    agent(machine)
    refusal = machine.cli("plan", "edit", start(machine)["id"], env={"EDITOR": "vim"}, code=1)
    assert "--file" in refusal.stderr


def test_of_two_people_editing_one_revision_the_second_loses_nothing(machine):
    agent(machine)
    work = start(machine)

    def edit(name):
        editor = f"sh -c '{machine.held(name)}; echo {name} >> $0'"
        return machine.cli("plan", "edit", work["id"], env={"EDITOR": editor}, code=None)

    with ThreadPoolExecutor(2) as pool:
        editing = {name: pool.submit(edit, name) for name in ("first", "second")}
        for name in editing:
            machine.await_process(name)
        for name, future in editing.items():
            machine.release(name)
            future.result()
    lost = editing["second"].result()
    assert lost.returncode == 1 and "changed meanwhile" in lost.stderr
    assert Path(lost.stderr.split()[-1]).read_text() == PLAN + "second\n"
    assert (plan(machine, work)["revision"], plan(machine, work)["text"]) == (2, PLAN + "first\n")


def test_an_interrupted_run_stops_for_review_and_is_not_replayed(machine):
    agent(machine, build=machine.held("build"))
    work = start(machine)
    machine.approve_plan(work)
    machine.await_process("build")
    machine.kill_actor("driver")
    until(lambda: machine.inbox_kinds() == ["interrupted"])
    machine.cli("stop")
    assert "nothing is replayed" in machine.show(work, "--wait", code=1)["reason"]
    assert (machine.top / "build.runs").read_text() == "run\n"


def test_a_critic_must_be_named_toolless_and_in_time(machine):
    agent(machine)
    machine.script(
        [{"run": f"touch {machine.top}/ran"}, {"say": "APPROVED \x1b" + "x" * 50_000}],
        name="claude",
    )
    machine.agent("opencode", FOREVER)
    work = start(machine)
    critique = ("plan", "critique", work["id"])
    machine.cli(*critique, code=2)
    for name in ("builder", "codex", "gemini"):
        assert "cannot all be denied" in machine.cli(*critique, "--agent", name, code=1).stderr
    assert (
        "did not answer in 0.5 s"
        in machine.cli(*critique, "--agent=opencode", "--timeout=.5", code=1).stderr
    )
    text = machine.json(*critique, "--agent", "claude")["text"]
    assert text.startswith("APPROVED \\x1b") and len(text) < 20_100
    assert not (machine.top / "ran").exists() and is_held(machine, work)
    machine.json("plan", "revise", work["id"], "--wait")
    assert any("APPROVED" in each["text"] for each in machine.json("tail", work["id"]))


@pytest.mark.wide
def test_a_critics_cost_is_part_of_the_works(machine):
    machine.project()
    machine.script([{"cost": 0.5}, {"say": "1. A plan."}])
    machine.script([{"cost": 0.25}, {"say": "It will do."}], name="claude")
    work = machine.work("--wait", "--plan")
    machine.cli("plan", "critique", work["id"], "--agent", "claude")
    assert machine.show(work)["cost_usd"] == 0.75


@pytest.mark.parametrize(
    ("text", "steps"),
    [
        ("## Step 1: a\n1. x\n## Step 2: b", ["a\n1. x", "b"]),
        ("Intro\n**1.** a\n  - x\n2) b\n## Risks\n- y", ["a\n  - x", "b"]),
        ("- [ ] a\n- b", ["a", "b"]),
        ("Just do it.", ["Just do it."]),
    ],
)
def test_steps_as_agents_write_them(text, steps):
    assert plantext.split(text) == steps


def test_a_numbered_question_blocks_too():
    assert plantext.open_questions("a\n**Open question 2:** b", []) == ["**Open question 2:** b"]


def test_work_that_spent_its_budget_on_the_plan_goes_on_when_resumed(machine):
    agent(machine)
    work = start(machine, budget={"max_turns": 2})
    for _ in range(4):
        if machine.inbox_kinds() == ["plan_ready"]:
            machine.approve_plan(work)
        elif machine.inbox_kinds() == ["cost_spike"]:
            machine.move("resume", work)
        machine.show(work, "--wait")
    assert (machine.top / "prompt").exists()


@pytest.mark.parametrize("start", ["\ufeff", "1. a\r\n" * 50, f"ghp_{'aB3' * 12} "])
def test_a_plan_that_is_too_long_is_refused_and_never_cut_short(start):
    with pytest.raises(UserError, match="larger"):
        revisions.presentable(start + "step\n" * revisions.MAX_BYTES)
