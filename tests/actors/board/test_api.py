"""The HTTP API, against real work."""

import json
import time
from pathlib import Path

from support.asking import ask_once
from support.machine import FOREVER, until


def test_it_reads_what_the_commands_print(machine, api):
    machine.project()
    machine.script([{"say": "one"}, {"run": "ls"}, {"say": "two"}])
    work = machine.work("--wait")
    assert api.get("/api/work") == [work] == [api.get(f"/api/work/{work['id'][:5]}")]
    assert api.get("/api/inbox") == machine.json("inbox")
    assert api.get("/api/decisions") == machine.json("audit")
    assert api.get("/api/sessions") == machine.json("ls", "--all")
    events, path = machine.json("tail", work["id"]), f"/api/work/{work['id']}/events"
    assert api.get(path) == {"events": events, "more": False}
    assert api.get(f"{path}?limit=2") == {"events": events[-2:], "more": True}
    assert api.get(f"{path}?limit=2&after={events[0]['sequence']}")["events"] == events[1:3]
    assert api.get(f"{path}?before={events[2]['sequence']}")["events"] == events[:2]


def test_starting_work_needs_trust_and_happens_once(machine, api):
    machine.commit()
    machine.script([])
    request = {"repository": str(machine.repo), "title": "do it", "agent": "script"}
    status, answer = api.post("/api/work", **request)
    assert status == 409 and "devplane trust" in answer["error"]
    machine.cli("trust", "--yes")
    assert api.post("/api/work", **request, key="0123abcd")[1]["id"] == "w-0123abcd"
    machine.cli("work", "show", "w-0123abcd", "--wait")
    machine.cli("work", "finish", "w-0123abcd")
    assert api.post("/api/work", **request, key="0123abcd")[1]["phase"] == "done"
    assert [each["removed"] for each in api.get("/api/work")] == [True]


def test_a_verdict_goes_stale_unannounced_and_is_not_approved(machine, api):
    machine.project(gates={"check": ["true"]})
    machine.script([{"write": "a.txt", "text": "a"}])
    work = machine.work("--wait", "--accept-edits")
    path = f"/api/work/{work['id']}"
    serial = api.get(f"{path}/detail")["serial"]
    assert "moved on" in api.post(f"{path}/approve", serial=serial - 1)[1]["error"]
    with api.pushes() as pushes:
        rows = (push["work"][0] for push in pushes if "work" in push)
        assert not next(row for row in rows if row["verified"])["stale"]
        Path(work["worktree"], "a.txt").write_text("edited")
        assert next(rows)["stale"]
    status, answer = api.post(f"{path}/approve", serial=serial)
    assert status == 409 and "not verified" in answer["error"]
    assert api.post(f"{path}/verify")[0] == 200
    assert machine.show(work, "--wait")["verified"]
    assert "moved on" in api.post(f"{path}/verify", serial=serial)[1]["error"]
    assert api.post(f"{path}/approve")[1]["phase"] == "done"


def test_running_work_can_be_cancelled_and_resumed_but_not_approved(machine, api):
    machine.project(policy={"auto_allow": ["Bash(tail *)"]})
    machine.script([{"run": FOREVER}])
    work = machine.work()
    path = f"/api/work/{work['id']}"
    until(lambda: api.get("/api/decisions"))
    assert api.get(f"{path}/detail")["actions"] == ["cancel", "say"]
    assert api.post(f"{path}/approve")[0] == 409
    assert api.post(f"{path}/cancel")[1]["phase"] == "cancelled"
    machine.show(work, "--wait")
    assert api.get(f"{path}/detail")["actions"] == ["resume", "say"]
    assert api.post(f"{path}/resume")[0] == 200
    assert machine.show(work, "--wait")["phase"] == "review"


def test_a_plan_is_not_approved(machine, api):
    machine.project()
    ask_once(machine, _meta={"claudeCode": {"toolName": "ExitPlanMode"}})
    machine.work()
    [item] = until(lambda: api.get("/api/inbox"))
    status, answer = api.post(f"/api/inbox/{item['id']}/answer", answer="allow")
    assert status == 409 and "only in a terminal" in answer["error"]
    assert api.post(f"/api/inbox/{item['id']}/answer", answer="deny")[0] == 200


def test_spend_keeps_an_unknown_cost_unknown(machine, api):
    machine.project()
    machine.script([{"cost": 0.25}], name="priced")
    machine.script([{"run": "touch x"}], name="silent")
    machine.work("--wait", agent="priced")
    work = machine.work(agent="silent")
    item = until(lambda: [each for each in api.get("/api/inbox") if each["answerable"]])[0]
    api.post(f"/api/inbox/{item['id']}/answer", answer="deny")
    machine.show(work, "--wait")
    for days, buckets in ((1, 24), (30, 30)):
        spend = api.get(f"/api/spend?days={days}")
        figures = ("name", "usd", "unknown", "interruptions")
        assert [[each[name] for name in figures] for each in spend["by_agent"]] == [
            ["priced", 0.25, 0, 0],
            ["silent", None, 1, 1],
        ]
        [project] = spend["by_project"]
        assert [project[name] for name in figures] == [str(machine.repo), 0.25, 1, 1]
        assert len(spend["starts"]) == buckets and spend["starts"][-1] <= time.time()
        assert [each["usd"] for each in project["series"] if each["usd"] is not None] == [0.25]


def test_a_diff_keeps_awkward_names_and_lines_apart(machine, api):
    machine.write("old name.txt", "one\ntwo\nthree\nfour\n")
    machine.write("gone.txt", "-- x\n")
    machine.write("run.sh", "true\n")
    machine.project(policy={"auto_allow": ["Bash"]})
    change = machine.top / "change.sh"
    change.write_text(
        """mv 'old name.txt' 'néw "name".txt'; rm gone.txt; chmod +x run.sh; ln -s run.sh link
        printf 'a\\0b' > data.bin
        printf 'diff --git a/x b/x\\n@@ -1 +9 @@\\r\\nend' > 'a b.patch'
        seq 20005 > 'z long.txt'"""
    )
    machine.script([{"run": f"sh {change}"}])
    work = machine.work("--wait")
    files = {each["path"]: each for each in api.get(f"/api/work/{work['id']}/diff")["files"]}
    assert {path: (each["status"], each["note"]) for path, each in files.items()} == {
        "a b.patch": ("added", ""),
        "data.bin": ("added", "binary"),
        "gone.txt": ("deleted", ""),
        "link": ("added", "a link"),
        'néw "name".txt': ("renamed", ""),
        "run.sh": ("modified", "now executable"),
        "z long.txt": ("added", ""),
    }
    assert files['néw "name".txt']["old_path"] == "old name.txt"
    assert files["gone.txt"]["lines"][1] == ["-", 1, None, "-- x"]
    assert files["a b.patch"]["lines"][1:4] == [
        ["+", None, 1, "diff --git a/x b/x"],
        ["+", None, 2, "@@ -1 +9 @@\r"],
        ["+", None, 3, "end"],
    ]
    long = files["z long.txt"]
    assert long["added"] == 20_005 == len(long["lines"]) - 1 + long["lines_left_out"]
    assert sum(len(each["lines"]) for each in files.values()) == 20_000


def test_open_keeps_the_token_off_the_command_line(machine, api):
    link = f"{api.url}/#token={api.token}"
    assert machine.json("open") == {"ok": True, "url": link}
    assert machine.cli("open").stdout.strip() == link
    assert machine.cli("open", env={"BROWSER": "false"}).stdout.strip() == link
    browser = machine.top / "browser"
    browser.write_text(f'#!/bin/sh\nprintf %s "$1" > {browser}.url\n')
    browser.chmod(0o700)
    said = machine.cli("open", env={"BROWSER": str(browser)}).stdout
    given = until(lambda: (path := Path(f"{browser}.url")).exists() and path.read_text())
    forwarder = Path(given.removeprefix("file://"))
    assert api.token not in said + given and link in forwarder.read_text()
    assert forwarder.stat().st_mode & 0o077 == 0
    assert api.token not in json.dumps([each.cmdline() for each in machine.processes()])
