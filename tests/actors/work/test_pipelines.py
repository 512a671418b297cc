"""Pipelines, named gates, reviewers and human steps."""

import shlex
import sys
from pathlib import Path

import pytest

from devplane.actors.work.admission.terms import resolve_prompt
from devplane.actors.work.effects.findings import select

BASE = """
[gates]
check = ["test -f fixed"]
max_feedback_rounds = 0
[policy]
auto_allow = ["Bash"]
"""


def pipeline(machine, steps, more=""):
    machine.write("devplane.toml", f"{BASE}{more}\n[pipelines.quick]\nsteps = [\n{steps}\n]")
    machine.commit()
    machine.cli("trust", "--yes")


def logs(machine, name):
    return {"run": f'printf "%s\\n---\\n" "$PROMPT" >> {machine.top}/{name}'}


def prompts(machine, name):
    return (machine.top / name).read_text().split("\n---\n")[:-1]


REVIEWED = """
{ role = "fix", prompt = "fix", gate = "check" },
{ role = "review", agent = "critic", prompt = "Look at {title} as {role}",
  findings = { back_to = "fix", max = 1 } },
{ human = "merge" },
"""


def test_findings_go_back_and_a_person_has_the_last_word(machine):
    machine.write(".devplane/prompts/fix.md", "\ufeffFIX {task}\r\nPROBLEMS: {findings}")
    pipeline(machine, REVIEWED)
    machine.script([logs(machine, "author"), {"run": "touch fixed"}])
    once = (
        f"test -f {machine.top}/once || "
        f"{{ touch {machine.top}/once; echo '- BAD {{title}}' > .devplane/findings.md; }}"
    )
    machine.script([logs(machine, "critic"), {"run": once}], name="critic")

    work = machine.work("--wait", title="the {role} bug")

    assert (work["phase"], work["step"], work["verified"]) == ("human", "merge", True)
    first, second = prompts(machine, "author")
    assert (
        first.startswith("FIX the {role} bug\nPROBLEMS:\n") and "PROBLEMS: - BAD {title}" in second
    )
    assert prompts(machine, "critic")[0].startswith("Look at the {role} bug as review")
    running = [each for each in machine.daemon()["actors"] if each["pid"]]
    assert len(machine.processes()) == len(running) + 1  # the agent is released
    assert machine.inbox_kinds() == ["human_step"]
    machine.cli("stop")
    assert machine.move("approve", work)["phase"] == "done"
    assert len(prompts(machine, "author")) == 2 and machine.inbox_kinds() == []


# An agent that does nothing, and ends each turn for the reason in a file.
SILENT = """
import json, sys
for request in map(json.loads, sys.stdin):
    result = {"protocolVersion": 1, "sessionId": "s", "stopReason": open(sys.argv[1]).read()}
    print(json.dumps({"jsonrpc": "2.0", "id": request["id"], "result": result}), flush=True)
"""


def test_a_review_that_was_cut_short_is_not_a_clean_one(machine):
    pipeline(machine, REVIEWED)
    machine.script([{"run": "touch fixed"}])
    (ending := machine.top / "ending").write_text("max_tokens")
    (critic := machine.top / "critic.py").write_text(SILENT)
    machine.agent("critic", shlex.join([sys.executable, str(critic), str(ending)]))
    work = machine.work("--wait", code=1)
    assert (work["phase"], work["step"]) == ("failed", "review") and "max_tokens" in work["reason"]
    ending.write_text("end_turn")
    assert machine.move("retry", work, "--wait")["step"] == "merge"


def test_a_reviewer_may_always_report_and_the_report_is_never_committed(machine):
    pipeline(machine, REVIEWED, 'never_auto = ["Edit(*.md)"]')
    machine.script([{"run": "touch fixed"}])
    machine.script([{"write": ".devplane/findings.md", "text": "- BAD"}], name="critic")
    work = machine.work("--wait")
    assert (work["findings"], machine.inbox_kinds()) == ("- BAD", ["review_exhausted"])
    assert ".devplane" not in machine.git("ls-tree", "-r", "--name-only", work["branch"])
    assert (
        machine.move("verify", work)["step"] == "review"
    )  # a green check does not answer findings
    assert machine.move("approve", work)["step"] == "merge"


def test_a_reviewers_edit_is_checked_again(machine):
    pipeline(machine, REVIEWED)
    machine.script([{"run": "touch fixed"}])
    machine.script([{"run": "rm fixed"}], name="critic")
    assert not machine.work("--wait", code=1)["verified"]


@pytest.mark.parametrize(("command", "green"), [("exit 1", True), ("no-such-program", False)])
def test_expecting_failure_needs_a_real_one(machine, command, green):
    named = f'[gates.named.repro]\nrun = ["{command}"]\nexpect = "fail"'
    pipeline(machine, '{ role = "reproduce", gate = "repro" }, { human = "look" }', named)
    machine.script([])
    work = machine.work("--wait", code=int(not green))
    assert ([each["green"] for each in work["attempts"]], work["verified"]) == ([green], False)


def test_a_restart_does_not_pay_for_a_finished_step_again(machine):
    pipeline(machine, '{ role = "fix", gate = "check" }, { role = "polish", agent = "second" }')
    machine.script([logs(machine, "first"), {"run": "touch fixed"}])
    machine.script(
        [{"run": machine.held("second")}], name="second", reloaded=[[logs(machine, "again")]]
    )
    work = machine.work()
    machine.await_process("second")
    machine.kill_daemon()

    stopped = machine.show(work)
    assert (stopped["active"], machine.inbox_kinds()) == (False, ["interrupted"])
    resumed = machine.move("resume", work, "--wait")
    assert resumed["verified"] and resumed["session"] == stopped["session"]
    assert len(prompts(machine, "first")) == len(prompts(machine, "again")) == 1


def test_a_prompt_is_a_file_then_a_skill_then_text(machine):
    owner = str(machine.repo)
    assert resolve_prompt("tidy", owner) == "tidy"
    machine.write(".claude/skills/tidy/SKILL.md", "---\r\nname: tidy\r\n---\r\nSKILL\r\n")
    assert resolve_prompt("tidy", owner) == "SKILL"
    machine.write(".devplane/prompts/tidy.md", "FILE")
    assert resolve_prompt("tidy", owner) == "FILE"
    assert resolve_prompt("../prompts/tidy", owner) == "../prompts/tidy"


def test_only_keeps_the_severities_that_count():
    report = (
        "- [HIGH] a\n  more\n- low: b, not high-level\n## High\n- c\n## Nits\n- d\n  Severity: "
        "high\n- e"
    )
    assert select(report, ["high"]) == "- [HIGH] a\n  more\n- c\n- d\n  Severity: high"
    assert select("## High\n\n## Low\n- a", ["high"]) == ""


@pytest.mark.parametrize(
    ("report", "counts"),
    [
        ("## Critical issues\n\n### SQL injection\ninput is concatenated", True),
        ("## CRITICAL: SQLi", True),
        ("Findings:\n  - critical: sqli", True),
        ("| file | severity |\n|---|---|\n| a.py | critical |", True),
        ("- low: a\n" * 3000 + "- critical: b", True),
        ("- low: a\n- it crashes, and has no mark", True),
        ("- Low memory crashes it", True),
        ("The login is broken.", True),
        ("- low: nothing critical here", False),
        ("# Review\n\nI found this:\n\n1. **Minor** naming\n   - in a.py", False),
        ("| file | severity |\n|---|---|\n| a.py | low |", False),
    ],
    ids=lambda value: str(value)[:30],
)
def test_only_drops_nothing_but_what_is_marked_as_less(report, counts):
    assert bool(select(report, ["critical"])) == counts


def test_verify_runs_a_red_named_gate_again(machine):
    named = f'[gates.named.e2e]\nrun = ["test -f {machine.top}/up"]'
    pipeline(machine, '{ role = "fix", gate = "e2e" }', named)
    machine.script([{"run": "touch fixed"}])
    work = machine.work("--wait", code=1)
    assert not machine.move("verify", work, code=1)["verified"]
    (machine.top / "up").touch()
    work = machine.move("verify", work)
    assert work["verified"]
    assert [each["gate"] for each in work["attempts"]] == ["e2e", "e2e", "e2e", "check"]


@pytest.mark.parametrize("order", [("check", "e2e"), ("e2e", "check")])
def test_an_ignored_red_gate_is_never_verified(machine, order):
    steps = ",".join(f'{{ role = "{gate}", gate = "{gate}" }}' for gate in order)
    gates = '[gates]\ncheck = ["true"]\non_fail = "ignore"\n[gates.named.e2e]\nrun = ["false"]'
    machine.write("devplane.toml", f"{gates}\n[pipelines.quick]\nsteps = [{steps}]")
    machine.commit()
    machine.cli("trust", "--yes")
    machine.script([])
    work = machine.work("--wait")
    assert (work["verified"], work["reason"]) == (False, "unverified: e2e failed on this tree")
    assert "\nfalse\n" in machine.cli("work", "export", work["id"]).stdout


def test_a_spec_is_counted_at_each_gate(machine):
    machine.project(
        gates={"check": ["test -f spec.md -a -f two"]}, spec={"open_questions": ["TBD"]}
    )
    text = "\ufeff# Plan\r\n- [x] one\r\n- [ ] two, tbd\r\n```\r\n- [ ] sample\r\n```\r\n"
    machine.write("spec.md", text)
    ticks = {"write": "spec.md", "text": text.replace("[ ] two", "[x] two")}
    machine.script([], [ticks, {"write": "two", "text": ""}])
    work = machine.work("--spec", "spec.md", "--wait", "--accept-edits")
    first, second = (each["spec"] for each in work["attempts"])
    assert [first[key] for key in ("tasks_done", "tasks_total", "open_questions")] == [1, 2, 1]
    assert (second["tasks_done"], second["fingerprint"]) == (2, first["fingerprint"])
    assert Path(work["worktree"], "spec.md").exists()
    assert "inside the repository" in machine.work("--spec", "../x", code=1)["error"]


def test_stale_work_with_only_a_named_gate_is_not_approved(machine):
    machine.write(
        "devplane.toml",
        '[gates.named.unit]\nrun = ["true"]\n'
        '[pipelines.quick]\nsteps = [{role = "build", gate = "unit"}, {role = "look"}]',
    )
    machine.commit()
    machine.cli("trust", "--yes")
    machine.script([])
    work = machine.work("--wait")
    assert work["verified"]
    Path(work["worktree"], "later").write_text("an edit")
    assert "not verified" in machine.move("approve", work, code=1)["error"]
    assert machine.move("verify", work, "--wait")["verified"]
    assert machine.move("approve", work)["phase"] == "done"
