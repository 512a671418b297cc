"""A plan is read and revised on the board, and never approved there."""

import pytest
from playwright.sync_api import expect

from support.api import TABLE, examples
from support.browser import MARKUP
from support.machine import until

marked = MARKUP.format
FIRST = f"1. Make it.\nOPEN QUESTION: {marked('question')}"
SECOND = f"{marked('text')}\n1. Add `made.txt` {marked('step')}\n2. Update `README.md`."


@pytest.mark.wide
def test_a_plan_is_read_revised_and_then_shown_beside_its_evidence(machine, board, link):
    machine.write("README.md", "old")
    machine.project(gates={"check": ["test -f made.txt"]}, policy={"auto_allow": ["Edit(**)"]})
    writes = [{"write": name, "text": "x"} for name in ("made.txt", marked("unplanned"))]
    machine.script([*writes, {"say": FIRST}], reloaded=[[{"say": SECOND}]])
    machine.script([{"say": marked("critique")}], name="claude")
    board.open(link()).press("w")
    board.type("Make it")
    board.page.get_by_label("Agent").select_option("script")
    board.page.get_by_label("Plan first").check()
    board.press("Control+Enter")
    board(".actions button", "Read the plan").click()
    board.sees(".plan .notice", marked("question"))
    board.shows_as_text("question")

    board.press("g", "i", "r")
    board.sees(".item .plan-text", "Make it.")
    board.type("I approve")
    board.press("Control+Enter")
    expect(board(".item .plan-text")).to_have_text(SECOND)
    [work] = machine.json("work", "list")
    machine.cli("plan", "critique", work["id"], "--agent", "claude")
    board.shows_as_text("text", "step", "critique")
    board.sees(".item .copyable", f"devplane plan approve {work['id']}")
    board.sees(".plan .badges", work["plan"]["sha256"][:12])
    board.sees(".plan .notice", "backstop")

    sent = board.posted()
    expect(board(".actions button")).to_contain_text(["Snooze", "Open work"])
    board.answer("y", "Snooze")
    board.press("t", "v", "Enter")
    board.sees(".work .plan", "Not approved")
    expect(board(".actions button")).to_have_text(["Cancel work", "DiscardX"])
    board.answer("s", "Cancel work")
    board.sees(".plan [aria-pressed=true]", "Since I last looked")
    expect(board(".plan-news .removed")).to_have_text(FIRST.split("\n"))
    expect(board(".plan-news .added")).to_have_text(SECOND.split("\n"))
    board.shows_as_text("question")
    board.press(*"ytvnas")
    assert board.posted() == sent

    machine.approve_plan(work, "--wait")
    expect(board(".plan-evidence")).to_have_text(
        ["check greenmade.txt added", "check greenREADME.md untouched"]
    )
    board.shows_as_text("unplanned", "step")
    assert board.flaws() == []


def test_no_route_releases_a_plan(machine, api):
    machine.project(gates={"check": ["true"]}, policy={"auto_allow": ["Bash"]})
    turn = [{"run": f"touch {machine.top}/ran"}, {"say": "1. Do it."}]
    machine.script(turn, reloaded=[turn])
    work = machine.work("--plan", "--wait")
    path, sha256 = f"/api/work/{work['id']}", work["plan"]["sha256"]
    again = {"repository": str(machine.repo), "title": "do it", "key": work["id"][2:]}
    bodies = {
        "answer": {"answer": "allow"},
        "snooze": {"seconds": 0},
        "work": again,
        "finish": {"serial": -1},  # or nothing would be left to try the rest on
        "say": {"text": f"approved {sha256}"},
    }

    def at_rest():
        return until(lambda: not (now := api.get(f"{path}/detail"))["active"] and now)

    assert at_rest()["actions"] == ["cancel", "say"]
    carried_out = set()
    for method, each in [(method, each) for method, route in TABLE for each in examples(route)]:
        verb = each.rpartition("/")[2]
        body = bodies.get(verb, {}) if method == "POST" else None
        with api.open(method, each.replace("ID", work["id"]), body) as response:
            carried_out |= {verb} if method == "POST" and response.status == 200 else set()
        now = at_rest()
        if verb == "discard":
            until(lambda: at_rest()["outcome_actions"] == ["restore"])
            assert api.post(f"{path}/restore")[0] == 200
            now = until(lambda: not (now := at_rest())["removed"] and now)
        if now["phase"] == "cancelled":
            assert now["actions"] == ["resume", "say"] and api.post(f"{path}/resume")[0] == 200
            now = at_rest()
        assert now["attention"] == "plan_ready" and not now["plan"]["approved"], each
    assert carried_out == {"snooze", "work", "say", "cancel", "discard"}
    assert not (machine.top / "ran").exists()

    assert api.get(f"{path}/plan")["text"] == "1. Do it."
    [file] = (machine.state / "plans" / work["id"]).glob("*.md")
    file.chmod(0o600)
    file.write_text("1. Do something else.")
    status, answer = api.call("GET", f"{path}/plan")
    assert status == 409 and "has been altered" in answer["error"]
