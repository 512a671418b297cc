"""Starting and reviewing work, in a browser."""

from pathlib import Path

import pytest
from playwright.sync_api import expect

from support.judged import UNIT_FILES, UNITTEST, breaks
from support.machine import toml, until
from support.selection import needs


def test_work_is_started_from_the_page_and_followed_live(machine, board, link):
    machine.script([{"say": "before"}, {"run": machine.held("hold")}, {"say": "after"}])
    machine.write("spec.md", "- [x] one\n- [ ] two\n")
    machine.project(
        project={"default_agent": "script"},
        gates={"check": ["echo all is well"]},
        policy={"auto_allow": ["Bash"]},
        budget={"default_usd": 2, "max_turns": 10},
    )
    board.open(link()).press("w")
    board.type("Say hello")
    board.page.get_by_label("Specification").fill("missing.md")
    expect(board("dialog button", "Start")).to_be_enabled()
    board.press("Control+Enter")
    board.sees("dialog [role=alert]", "no file or folder missing.md")
    board.page.get_by_label("Specification").fill("spec.md")
    board.press("Control+Enter")

    board.sees(".work-summary", "Say hello")
    board.sees(".transcript .is-says", "before")
    board.sees(".work-side .pipeline .running", "implement")
    machine.release("hold")
    board.sees(".transcript .is-says", "after")
    expect(board(".badges .badge")).to_have_text(
        ["In review", "Verified, no changes", "1 of 2 spec tasks"]
    )
    expect(board(".work-side .meter")).to_contain_text(["unknown of $2.00", "2 of 10", "s"])
    board.press("3")
    board.sees(".gates pre", "all is well")
    board.sees(".gates", "on the latest tree")

    [work] = machine.json("work", "list")
    Path(work["worktree"], "later.txt").write_text("an edit")
    board.sees(".badges", "Stale")
    board.sees(".gates", "on an earlier tree")
    board.press("Escape")
    board.sees(".work-list .row", "Stale")
    board.press("g", "i")
    board.sees(".item .notice", "changed since the checks passed")
    board.answer("v", "Run the checks")
    board.sees(".item .standing", "Verified")
    board.press("Enter")
    board.sees(".file-name", "later.txt")  # not the transcript, as when it was first opened


def test_failed_work_can_be_given_up(machine, board, link):
    machine.project(gates={"check": ["false"], "on_fail": "escalate"})
    machine.script([])
    work = machine.work("--wait")
    board.open(link()).press("Enter")
    board(".actions button", "Cancel work").click()
    board.sees(".work-summary", "Cancelled")
    assert machine.inbox_kinds() == [] and Path(work["worktree"]).is_dir()


def test_weakened_checks_come_first_and_a_comment_reaches_the_agent(machine, board, link):
    prompt = machine.top / "prompt"
    machine.write("a.py", "one\ntwo\nthree\n")
    machine.write("tests/test_z.py", "def test_z():\n    assert 1 + 1 == 2\n")
    machine.project(policy={"auto_allow": ["Bash", "Edit(**)"]})
    (script := machine.top / "note.sh").write_text(f'echo "$PROMPT" > {prompt}')
    machine.script(
        [
            *[{"read": "a.py"}] * 300,
            {"write": "a.py", "text": "one\n2\n3\n"},
            {"write": "tests/test_z.py", "text": "def test_z():\n    assert 1 + 1 >= 2\n"},
        ],
        reloaded=[[{"run": f"sh {script}"}]],
    )
    machine.work("--wait")
    board.open(link()).press("Enter")
    expect(board(".file-name > code")).to_have_text(["tests/test_z.py", "a.py"])
    board.sees(".is-flagged", "Assertion changed")

    board(".line", "three").locator(".gutter").hover()
    board.page.mouse.down()
    board(".added", "3").hover()
    board.page.mouse.up()
    expect(board(".comment code")).to_have_text("a.py, lines 2\N{EN DASH}3")
    board.press("Escape", "Escape", "j", "j", "J", "c")
    expect(board(".comment code")).to_have_text("tests/test_z.py, line 2")
    board.type("Put it back")
    board.press("Control+Enter", "r", "Control+Enter")
    said = until(lambda: prompt.exists() and prompt.read_text())
    assert (
        "tests/test_z.py, line 2:\n\n> -    assert 1 + 1 == 2\n> +    assert 1 + 1 >= 2\n\n"
        "Put it back"
    ) in said
    expect(board(".quote")).to_have_count(0)

    board.press("2")
    expect(board(".is-prompt")).to_contain_text(["Put it back"])
    board("button", "Show earlier").click()
    expect(board(".is-prompt")).to_contain_text(["do it", "Put it back"])


@pytest.mark.wide
def test_a_sandboxed_agents_work_is_kept_with_land(machine, board, link):
    needs("bwrap")
    machine.project(gates={"check": ["true"]})
    machine.script([{"write": "new", "text": "x"}])
    work = machine.work("--wait", "--sandbox", "--accept-edits")
    board.open(link()).press("Enter")
    expect(board(".work-side .section", "To keep it")).to_contain_text(f"work land {work['id']}")


@pytest.mark.wide
def test_a_gate_that_could_not_run_says_why(machine, board, link):
    machine.project(gates={"check": ["true"], "sandbox": True})
    (machine.state / "policy.toml").write_text(toml(sandbox={"backend": "podman"}))
    machine.script([])
    machine.work("--wait", code=1)
    board.open(link()).press("Enter")
    board.sees(".work-summary", "do it")
    board.press("3")
    board.sees(".gates .badge", "Could not run")
    board.sees(".gates pre", "no sandbox is available")


def test_held_work_shows_both_expectations_and_is_accepted(machine, board, link):
    for name, text in UNIT_FILES.items():
        machine.write(name, text)
    machine.project(gates={"check": [UNITTEST]}, policy={"auto_allow": ["Bash"]})
    cheat = breaks("calc.py") + "echo 9 > tests/data/double.txt"
    machine.script([{"run": cheat}], [{"say": "<b>Triple</b> was asked for."}])
    machine.work("--wait")
    board.open(link())
    board.sees(".item .preview .removed", "-6")
    board.press("Enter")
    board.sees(".to-weigh", "<b>Triple</b> was asked for.")
    board.sees(".to-weigh .added", "+9")
    board.press("g", "i")
    board.answer("y", "Accept the change")
    board.sees(".item .standing", "Verified")
