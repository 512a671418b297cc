"""The report of one real night."""

import shlex

TASKS = """- [ ] Write alpha
- [ ] Write beta (depends on T1)
- [ ] Write gamma (depends on T2)
- [ ] Write delta for payroll
"""
WORK = """case "$PROMPT" in
    *alpha*) if test -e broken; then rm broken; touch alpha; else touch broken; fi ;;
    *) touch "made-$$" ;;
esac"""


def evening(machine):
    machine.write("tasks.md", TASKS)
    machine.write("work.sh", WORK)
    machine.project(
        gates={"check": ["! test -e broken"], "max_feedback_rounds": 0},
        policy={"auto_allow": ["Bash(sh work.sh)"], "always_ask": ["Bash(touch asked)"]},
    )
    steps = [{"run": "sh work.sh"}, {"run": "make lint"}, {"run": "touch asked"}, {"cost": 0.25}]
    machine.script(steps, reloaded=[steps])
    flags = "--agent", "script", "--unattended", "--no-sandbox", "--land", "--wait"
    return machine.json("run", "tasks.md", *flags, code=1)["work"]


def test_the_morning_after(machine):
    alpha, beta, gamma, delta = (each["id"] for each in evening(machine))
    report = machine.json("report")
    [need], [landed], [base] = report["needs_you"], report["landed"], report["bases"]
    assert (need["id"], landed["id"]) == (alpha, delta) and report["failed"] == [need]
    assert [each["id"] for each in need["holds_up"]] == [beta, gamma]
    assert (base["state"], base["commit"]) == ("green", machine.git("rev-parse", "main"))
    states = [each["state"] for each in landed["timeline"]]
    assert states == ["waiting", "agent", "checks", "landing"]
    assert landed["created_at"] < landed["started_at"] < landed["ended_at"] < report["until"]
    assert [(each["agent"], each["cost_usd"]) for each in report["agents"]] == [("script", 0.5)]
    remedies = {each["subject"]: each["remedy"] for each in report["refused"]}
    assert remedies["make lint"] == 'add to auto_allow: "Bash(make lint)"'
    assert "Bash(touch asked). Narrow or remove that rule" in remedies["touch asked"]
    shown = machine.cli("report").stdout
    assert shown.splitlines()[2] == "Needs you" and need["command"] in shown

    later = machine.json("report", "--since", "0")
    assert [each["id"] for each in later["needs_you"]] == [alpha] and not later["landed"]

    machine.write("by-hand", "")
    machine.commit()
    assert machine.json("report")["bases"][0]["state"] == "unknown"

    (machine.state / "policy.toml").write_text('[privacy]\nsensitive = ["payroll"]')
    for form in ("--json", "--markdown", "--all"):
        shown = machine.cli("report", form).stdout
        assert "payroll" not in shown and "Write alpha" in shown and "privacy.sensitive" in shown

    machine.cli(*shlex.split(need["command"])[1:], "--wait")
    machine.cli("work", "show", gamma, "--wait")
    report = machine.json("report")
    assert len(report["landed"]) == 4 and not report["needs_you"] and not report["waiting"]
    assert [each["id"] for each in report["repaired"]] == [alpha]
    assert report["bases"][0]["state"] == "green" and report["runs"][0]["ended_at"]
