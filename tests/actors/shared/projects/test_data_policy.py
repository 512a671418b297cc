"""The four operations: their defaults, how tables combine, and what a denial leaves behind."""

import pytest

from devplane.hookclient.engine.datapolicy import DataPolicy, judge
from support.machine import toml
from support.vendors import Agent


def stored(machine):
    return b"".join(path.read_bytes() for path in machine.state.rglob("*") if path.is_file())


@pytest.mark.parametrize(
    ("mine", "theirs", "asked", "verdict"),
    [
        ({}, {}, ("observe",), "allow"),
        ({}, {}, ("store",), "allow"),
        ({}, {}, ("export", "paths"), "allow"),
        ({}, {}, ("export", "output"), "deny"),
        ({}, {}, ("export", "remote"), "deny"),
        ({}, {}, ("export", "remote", "", "opted in"), "allow"),
        ({}, {}, ("action",), "deny"),
        ({}, {}, ("action", "", "", "started"), "allow"),
        ({"export": "content"}, {}, ("export", "output"), "allow"),
        ({"export": "content"}, {}, ("export", "transcript"), "deny"),
        ({"export": "content"}, {"export": "metadata"}, ("export", "output"), "deny"),
        ({}, {"export": "content"}, ("export", "output"), "deny"),
        ({}, {"withhold": ["paths"]}, ("export", "paths"), "deny"),
        ({"store": False}, {"store": True}, ("store",), "deny"),
        ({"remote": False}, {"remote": True}, ("export", "remote", "", "opted in"), "deny"),
        ({}, {"actions": False}, ("action", "", "", "started"), "deny"),
        ({"sensitive": ["hr/*.csv"]}, {"sensitive": []}, ("store", "", "cat HR/pay.csv"), "deny"),
    ],
)
def test_defaults_are_conservative_and_a_repository_only_tightens(mine, theirs, asked, verdict):
    answer = judge(DataPolicy(mine, [theirs]), *asked)
    assert answer.verdict == verdict and answer.reason


def test_a_sensitive_call_loses_its_content_before_it_is_written_anywhere(connected):
    connected.configure(privacy={"sensitive": ["payroll/"]}, policy={"never_auto": ["Bash(rm *)"]})
    for _ in range(3):
        assert connected.verdict("rm payroll/CANARY") == "deny"
    connected.verdict("ls ordinary")
    assert b"CANARY" not in stored(connected)
    rows = connected.json("audit")
    assert [(e["verdict"], e["subject"]) for e in rows if e["tool"] == "Bash"] == [
        ("none", "ls ordinary"),
        *[("deny", "")] * 3,
    ]
    assert [each["rule"] for each in rows if each["tool"] != "Bash"] == ["privacy.sensitive"]
    routine = connected.json("audit", "--data", "--verdict", "allow")
    assert sorted(each["tool"] for each in routine) == ["data:observe", "data:store"]


@pytest.mark.parametrize(
    "text", ["[privacy]\nstore = false", "[privacy]\nobserve = false", "[privacy]\nstore = no"]
)
def test_a_session_that_may_not_be_recorded_leaves_only_verdicts(connected, text):
    connected.write("devplane.toml", text)
    connected.cli("start")
    with Agent(connected, "claude") as agent:
        connected.hook("SessionStart", "", {}, session_id=agent.id)
        agent.shell("echo CANARY")
        assert [each["subject"] for each in connected.json("audit", "--vendor", "claude")] == [""]
        assert connected.json("ls", "--all") == []
    assert b"CANARY" not in stored(connected)


def test_denied_storage_leaves_work_its_state_and_nothing_that_was_said(machine):
    fix = {"run": 'case "$PROMPT" in *OUT-CANARY*) touch made;; esac'}
    machine.script([{"say": "SAID-CANARY"}, {"run": "echo RAN-CANARY"}], [fix])
    check = "test -f made || { echo OUT-CAN''ARY; false; }"
    machine.project(
        gates={"check": [check]}, policy={"auto_allow": ["Bash"]}, privacy={"store": False}
    )
    work = machine.work("--wait")
    assert work["verified"] and [each["green"] for each in work["attempts"]] == [False, True]
    assert machine.json("tail", work["id"]) == []
    for verb in (["memory", "add", "NOTE-CANARY"], ["brief", "feedback", "stale"]):
        assert "privacy.store is false" in machine.cli(*verb, code=1).stderr
    assert len(machine.json("audit", "--vendor", "script")) == 2
    assert b"CANARY" not in stored(machine)


def test_actions_and_github_need_their_grant_and_can_be_denied_despite_it(machine):
    machine.script([{"say": "hello"}])
    machine.project(github={})
    work = machine.work("--wait")
    [row] = machine.json("audit", "--data", "data:action")
    assert (row["verdict"], row["subject"]) == ("allow", work["id"]) and "trusted" in row["reason"]
    (machine.state / "policy.toml").write_text(toml(privacy={"actions": False, "remote": False}))
    assert "privacy.actions" in machine.work(code=1)["error"]
    assert "privacy.actions" in machine.json("say", work["id"], "more", code=1)["error"]
    assert "privacy.remote" in machine.work("--issue=1", code=1)["error"]
    denied = machine.json("audit", "--verdict", "deny")
    assert sorted(each["rule"] for each in denied) == ["privacy.actions", "privacy.remote"]


def test_a_sessions_brief_obeys_each_repository_that_it_worked_in(connected):
    (other := connected.top / "other").mkdir()
    connected.git("init", "-q", other)
    (other / "devplane.toml").write_text(toml(privacy={"withhold": ["paths"]}))
    for path in (other / "CANARY", connected.repo / "ordinary"):
        connected.hook("PreToolUse", "Write", {"file_path": str(path)}, cwd=str(path.parent))
    assert "CANARY" not in connected.cli("brief", "--json").stdout
