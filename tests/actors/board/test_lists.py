"""What the lists say, and how they are narrowed, in a browser."""

from pathlib import Path

import pytest
from playwright.sync_api import expect

from devplane.ops.setup.trusting import set_trust
from devplane.schemas.layout import Layout
from support.machine import toml, until
from support.otlp import Exporter, logs, request

pytestmark = pytest.mark.wide


def test_each_ending_reads_differently_and_the_list_is_filtered(machine, board, link):
    gates = {"check": ["! test -e broken"], "max_feedback_rounds": 0}
    machine.project(gates=gates)

    def work(title, *flags, **options):
        machine.script([{"write": title, "text": "x"}] * (title != "idle"), name=title)
        return machine.work("--accept-edits", "--wait", *flags, title=title, agent=title, **options)

    work("broken", code=1)
    work("merged", "--land")
    machine.move("approve", work("kept"))
    machine.move("finish", work("dropped"), "--force")
    work("idle")
    twin = machine.top / "other" / "repo"
    machine.git("clone", "-q", str(machine.repo), str(twin))
    set_trust(Layout(machine.state), str(twin), trusted=True)
    work("twin", cwd=twin)

    board.open(link()).press("g", "w")
    titles = board(".row .title")
    expect(titles).to_have_text(["broken", "twin", "idle", "dropped", "kept", "merged"])
    expect(board(".row .state")).to_have_text(
        ["Failed", "In review", "In review", "Discarded", "Done, unmerged", "Landed"]
    )
    expect(board(".row .project").nth(1)).to_have_text("other/repo")
    expect(board(".row .project").first).to_have_text(f"{machine.top.name}/repo")
    board.press("4")
    expect(titles).to_have_count(3)
    board.page.get_by_label("State", exact=True).select_option("Landed")
    board.page.reload()
    expect(titles).to_have_text(["merged"])
    board.press("g", "i", "g", "w", "/")
    board.type("no changes")
    expect(titles).to_have_text(["idle"])
    board.page.set_viewport_size({"width": 390, "height": 800})
    for part in (".title", ".project", ".state", ".verdict"):
        assert board(f".row {part}").bounding_box()["width"] > 20
    assert board.flaws() == []
    board.press("Escape", "g", "w")
    expect(titles).to_have_count(6)


def test_a_hint_goes_with_a_retry_and_a_message_is_withdrawn(machine, board, link):
    gates = {"check": ["echo it is wrong; test -f fixed"], "max_feedback_rounds": 0}
    machine.project(gates=gates, policy={"auto_allow": ["Bash"]})
    told = machine.top / "told"
    (script := machine.top / "fix.sh").write_text(
        f'touch fixed; echo "$PROMPT" >> {told}; {machine.held("hold")}'
    )
    machine.script([], reloaded=[[{"run": f"sh {script}"}]])
    work = machine.work("--wait", code=1)
    board.open(link()).sees(".item", "Checks failed")
    board.press("r")
    board.type("make the file")
    board.press("Escape")
    board.answer("t", "Retry with your hint")
    said = until(lambda: told.exists() and told.read_text())
    assert "make the file" in said and "it is wrong" in said

    board.press("g", "w")
    board(".row", "Working").click()
    expect(board(".composer textarea")).to_have_value("")
    machine.cli("say", work["id"], "<b>never mind")
    expect(board(".messages li")).to_contain_text(["With the agent", "Queued<b>never mind"])
    board(".messages button", "Withdraw").click()
    expect(board(".messages li")).to_have_count(1)
    machine.release("hold")
    board.sees(".work-summary", "In review")
    assert "never mind" not in told.read_text()

    Path(work["worktree"], "fixed").unlink()
    machine.move("verify", work, code=1)
    board.sees(".work-summary", "Failed")
    board.sees(".work-summary", "test -f fixed")  # the cause, whatever else is so


def test_sessions_rules_and_errors_are_named(machine, board, link):
    board.open(link()).sees(".empty .copyable", "devplane init")
    board.sees(".empty .copyable", "devplane connect")
    machine.cli("connect", "claude", "--yes")
    machine.project(policy={"never_auto": ["Bash(rm *)"]})
    (machine.state / "policy.toml").write_text(toml(policy={"never_auto": ["Bash(dd *)"]}))
    machine.verdict("rm x", session_id="earlier")
    machine.verdict("dd y", session_id="earlier")
    reading = {"session_id": "waiting-one", "tool_use_id": "parallel"}
    machine.hook("PreToolUse", "Read", {"file_path": "a"}, **reading)
    machine.verdict("npm publish", session_id="waiting-one")
    machine.hook("PostToolUse", "Read", {"file_path": "a"}, **reading)
    board.sees(".item-about", "Session waiting-")
    board.press("/")
    board.type("auto_allow")
    expect(board(".row")).to_have_count(1)
    board.press("Escape", "g", "s")
    expect(board(".row", "waiting-").locator(".state")).to_have_text("Waiting")
    Exporter(machine).post(logs(request("earlier", cache_read_tokens=890)))
    board.sees(".row:has-text('earlier')", "1K tokens")

    board.press("g", "d", "/")
    board.type("denied claude")
    expect(board(".row")).to_have_count(2)
    board(".row", "rm x").click()
    board.sees(".decision", f"never_auto in {machine.repo}/devplane.toml")
    board(".row", "dd y").click()
    board.sees(".decision", f"never_auto in {machine.state}/policy.toml")

    machine.write("devplane.toml", "first = 1\n")
    machine.cli("inbox")
    board.press("g", "i")
    board(".row", "Broken configuration").click()
    board.answer("s", "Snooze")
    expect(board(".row", "Broken configuration")).to_have_count(0)
    machine.write("devplane.toml", "second = 22\n")
    machine.cli("inbox")
    board.sees(".row", "Broken configuration")
