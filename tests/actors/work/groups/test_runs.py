"""`devplane run` and `--after`, with the real daemon and git."""

import json

import pytest

from support.machine import FOREVER, until

TASKS = "- [ ] Write alpha\n  - with care\n- [ ] Write beta (depends on T1)\n- [ ] Write gamma\n"
# It does what a file of its task's name says, or else makes a file of that name.
AGENT = """\
name=$(echo "$PROMPT" | sed -n '1s/^Write //p'); echo "$PROMPT" > {top}/told-$name
if [ -e {top}/$name.sh ]; then . {top}/$name.sh; else touch $name; fi"""


@pytest.fixture
def night(machine):
    def create(tasks=TASKS, cost=0, reloaded="rm broken", check="! test -e broken", **tables):
        machine.write("tasks.md", tasks)
        gates = {"check": [check], "max_feedback_rounds": 0}
        machine.project(gates=gates, policy={"auto_allow": ["Bash"]}, **tables)
        (script := machine.top / "agent.sh").write_text(AGENT.format(top=machine.top))
        machine.script([{"run": f"sh {script}"}, {"cost": cost}], reloaded=[[{"run": reloaded}]])

    return create


def run(machine, *flags, code=0):
    started = machine.json("run", "tasks.md", "--agent", "script", *flags, code=code)
    return {each["task"]: each for each in started["work"]}


def does(machine, name, line):
    (machine.top / f"{name}.sh").write_text(line)


@pytest.mark.parametrize("merge", ["merge", pytest.param("squash", marks=pytest.mark.wide)])
def test_each_task_lands_with_its_tick_and_is_not_done_twice(machine, night, merge):
    machine.write("spec.md", "not committed")
    machine.write(".gitignore", "spec.md")
    night(project={"merge": merge})
    does(machine, "alpha", "cp spec.md alpha; sed -i.old 's/\\[ \\]/[x]/' tasks.md; rm *.old")
    does(machine, "beta", "cp alpha beta")
    works = run(machine, "--land", "--wait")
    assert (machine.repo / "tasks.md").read_text() == TASKS.replace("[ ]", "[x]")
    for work in works.values():
        commit = work["landed_commit"]
        diff = machine.git("diff", "-U0", f"{commit}^", commit, "--", "tasks.md")
        assert diff.count("\n+- [x]") == 1 and work["title"].split("\n")[0] in diff
        assert work["removed"]
    told = (machine.top / "told-alpha").read_text()
    assert all(each in told for each in ("with care", "T1 of tasks.md, at line 1", "spec.md"))
    machine.write(
        "tasks.md", f"- [ ] Write delta\n{TASKS.replace('T1', 'T2')}"
    )  # and not committed
    again = run(machine, "--land", "--wait")
    assert [(each["title"], each["outcome"]) for each in again.values()] == [
        ("Write delta", "landed")
    ]
    assert run(machine, "--land", "--wait") == {} and len(machine.json("work", "list")) == 4


@pytest.mark.wide
def test_an_edit_of_the_task_file_during_the_queues_check_holds_nothing_up(machine, night):
    tasks = machine.repo / "tasks.md"
    (edit := machine.top / "edit.sh").write_text(f"echo mine >> {tasks}")
    night("- [ ] Write alpha\n", check=f"! grep -qF '[x]' tasks.md || sh {edit}")
    assert run(machine, "--land", "--wait")["T1"]["outcome"] == "landed"
    assert tasks.read_text() == "- [ ] Write alpha\nmine\n"


def test_a_failure_holds_up_only_its_dependents_until_it_is_repaired(machine, night):
    night()
    does(machine, "alpha", "touch alpha broken")
    works = run(machine, "--land", "--wait", code=1)
    alpha, beta = works["T1"], works["T2"]
    assert (alpha["phase"], works["T3"]["outcome"], beta["active"]) == ("failed", "landed", False)
    assert beta["reason"] == f"it waits for T1 ({alpha['id']}) to land, which failed"
    assert machine.inbox_kinds() == ["gate_failed"]
    machine.kill_actor("work")
    machine.move("retry", alpha, "--wait")
    assert machine.show(beta, "--wait")["outcome"] == "landed"


@pytest.mark.wide
def test_running_again_starts_a_failed_task_anew_for_those_that_wait(machine, night):
    night()
    does(machine, "alpha", "touch broken")
    first = run(machine, "--land", "--wait", "--only", "T1-T2", code=1)
    does(machine, "alpha", "touch alpha")
    second = run(machine, "--land", "--wait")
    assert second["T2"]["id"] == first["T2"]["id"] and second["T1"]["id"] != first["T1"]["id"]
    assert machine.show(first["T1"])["phase"] == "cancelled" and machine.inbox_kinds() == []


@pytest.mark.parametrize("merge", ["merge", pytest.param("squash", marks=pytest.mark.wide)])
def test_stacked_work_shows_its_own_change_and_lands_after_what_is_beneath(machine, night, merge):
    night(
        TASKS.replace("gamma", "gamma\n- [ ] Write top (depends on T2, T3)"),
        project={"merge": merge},
    )
    does(machine, "top", "cat beta gamma > top; echo more >> alpha")
    works = run(machine, "--wait")
    top = works["T4"]
    assert top["changed"] == ["alpha", "top"] and "conflict" not in machine.inbox_kinds()
    assert "is stacked on" in machine.cli("work", "apply", top["id"], code=1).stderr
    (waiting,) = machine.json("work", "land", top["id"], "--wait", code=1)
    assert waiting["outcome"] is None and "is not in the queue" in waiting["waits_for"]
    landed = machine.json("work", "land", "--all", "--wait")
    assert [each["outcome"] for each in landed] == ["landed"] * 4
    assert (machine.repo / "alpha").read_text() == "more\n"
    assert "[ ]" not in (machine.repo / "tasks.md").read_text()


def test_the_budget_bounds_the_whole_run_also_past_work_that_has_landed(machine, night):
    night(cost=0.6)
    works = run(machine, "--land", "--wait", "--serial", "--budget-usd", "1", code=1)
    assert works["T1"]["outcome"] == "landed" and not (machine.top / "told-gamma").exists()
    assert works["T3"]["removed"] and "--budget-usd ($1)" in works["T3"]["reason"]


def test_a_budget_that_cannot_count_an_agent_does_not_leave_it_unbounded(machine, night):
    night()
    machine.agent("codex", "false")
    arguments = "run", "tasks.md", "--agent", "codex", "--budget-usd", "1"
    assert "Add --until" in machine.cli(*arguments, code=1).stderr
    assert machine.json("work", "list") == []
    machine.script([{"run": "touch made"}], name="silent")
    flags = "--agent", "silent", "--wait", "--serial", "--budget-usd", "1"
    first, *rest = machine.json("run", "tasks.md", *flags, code=1)["work"]
    assert first["verified"] and all("reports no cost" in each["reason"] for each in rest)


def test_one_command_cancels_a_run(machine, night):
    night()
    does(machine, "alpha", f"echo $$ > {machine.top}/busy; {FOREVER}")
    works = run(machine, "--land", "--jobs", "1")
    machine.await_process("busy")
    assert machine.show(works["T3"])["queued"]
    stopped = json.loads(machine.cli("run", "tasks.md", "--cancel", "--json").stdout)["work"]
    assert [(each["phase"], each["removed"]) for each in stopped] == [
        ("cancelled", False),
        ("cancelled", True),
        ("cancelled", True),
    ]


def test_after_does_the_same_by_hand(machine, night):
    night()
    does(machine, "alpha", f"{machine.held('first')}; touch alpha")
    first = machine.work("--land", title="Write alpha")
    second = machine.work("--land", "--after", first["id"], title="Write beta")
    assert second["waits_for"] == f"it waits for {first['id']} to land"
    machine.release("first")
    until(lambda: machine.show(second)["outcome"] == "landed")
    assert machine.show(second)["base_commit"] == machine.show(first)["landed_commit"]


def test_a_dry_run_needs_no_trust_and_no_daemon(machine):
    machine.write("tasks.md", TASKS)
    tasks = machine.json("run", "tasks.md", "--dry-run")["tasks"]
    assert [(each["id"], each["after"]) for each in tasks] == [
        ("T1", []),
        ("T2", ["T1"]),
        ("T3", []),
    ]
    assert not machine.state.exists()
    assert "cannot be read" in machine.cli("run", "none.md", "--dry-run", code=1).stderr
    assert "07:00" in machine.cli("run", "tasks.md", "--until", "25:00", code=2).stderr


@pytest.mark.wide
def test_running_again_takes_up_what_a_restart_or_the_clock_stopped(machine, night):
    night(reloaded="touch alpha")
    does(machine, "alpha", f"echo $$ > {machine.top}/busy; {FOREVER}")
    first = run(machine, "--land", "--only", "T1,T2")
    machine.await_process("busy")
    machine.kill_daemon()
    second = run(machine, "--land", "--wait", "--only", "T1,T2")
    assert [each["id"] for each in second.values()] == [each["id"] for each in first.values()]
    does(machine, "gamma", FOREVER)
    (halted,) = run(machine, "--wait", "--until", "3s", code=1).values()
    assert "--until" in halted["reason"] and run(machine, "--wait")["T3"]["id"] == halted["id"]


@pytest.mark.wide
def test_a_blocked_task_holds_up_its_dependents_through_edits_until_it_is_answered(machine, night):
    tasks = "\ufeff-\t[ ] Write alpha\r\n- [ ] Write beta (depends on T1)\r\n"
    night(tasks + "- [ ] Write gamma (depends on T1)\r\n", reloaded="touch alpha")
    does(machine, "alpha", "mkdir -p .devplane; echo Which one > .devplane/blocked.md")
    first = run(machine, "--land", "--wait", code=1)
    assert "is blocked" in first["T2"]["reason"]
    machine.write("tasks.md", tasks := tasks + "- [ ] Write delta (depends on T1)\r\n")
    machine.commit()
    second = run(machine, "--land", "--wait", code=1)
    assert machine.show(first["T3"])["removed"] and second["T2"]["id"] == first["T2"]["id"]
    machine.cli("say", first["T1"]["id"], "the first")
    run(machine, "--land", "--wait")
    assert (machine.repo / "tasks.md").read_bytes() == tasks.replace("[ ]", "[x]").encode()
    assert (machine.repo / "delta").exists() and not (machine.top / "told-gamma").exists()
