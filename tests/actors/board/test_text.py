"""Whatever an agent or a repository wrote is shown as text, and none of it is hidden."""

import json

import pytest
from playwright.sync_api import expect

from support.asking import ask_once
from support.browser import MARKUP
from support.machine import Machine


@pytest.fixture
def machine(tmp_path):
    machine = Machine(tmp_path, repo=MARKUP.format("project"))
    yield machine
    machine.cli("stop")


def test_markup_in_every_field_stays_text(connected, board, link):
    machine, marked = connected, MARKUP.format
    machine.project(
        project={"name": marked("name")},
        gates={"check": [f"cat '{marked('file')}' # {marked('gate')}"]},
        policy={"auto_allow": ["Edit(**)"], "never_auto": [f"Bash(echo '{marked('rule')}')"]},
    )
    edit = {"write": marked("file"), "text": marked("content")}
    steps = [{"say": marked("says")}, edit, {"cost": 1}, {"run": f"touch '{marked('command')}'"}]
    machine.script(steps)
    machine.work(title=marked("title"))
    board.open(link())
    shown = board.shows_as_text

    shown("command", "title", "project")
    board.answer("n", "Deny")
    board.sees(".toast", marked("command"))
    board.sees(".item", "Ready for review")
    board.press("Enter")
    shown("title", "file", "content")
    board.press("2")
    shown("says", "command", "gate")
    board.press("3")
    board.sees(".result pre", marked("content"))
    shown("gate")

    machine.verdict(f"echo '{marked('rule')}'", session_id=marked("session"))
    payload = {"session_id": marked("session"), "tool_use_id": marked("call")}
    machine.verdict(tool=marked("tool"), tool_input={"command": marked("input")}, **payload)
    board.press("g", "i")
    board(".row", "Permission").click()
    shown("tool")
    board.press("g", "s")
    shown("tool", "project")
    board.press("g", "w")
    shown("title", "project")
    board.press("g", "d")
    board(".row", marked("tool")).click()
    shown("rule", "tool", "session", "call", "command")
    board.press("g", "p")
    board.sees("table", marked("project"))
    board.press(",")
    shown("name", "gate", "rule")
    machine.write("devplane.toml", f"{json.dumps(marked('key'))} = 1\n")
    shown("key")
    board.press("Control+k")
    board.sees("dialog", marked("title"))
    shown()


def test_nothing_in_a_command_can_hide(machine, board, link):
    machine.project()
    machine.script([{"run": "touch \u202esafe\u200b\r\x1b[2K\u00a0" + "\n" * 50 + "touch last"}])
    machine.work()
    board.open(link())
    expect(board(".subject .unseen")).to_have_text(["U+202E", "U+200B U+000D U+001B", "U+00A0"])
    board.sees(".notice", "characters that are invisible")
    board.sees(".notice", "51 lines")
    expect(board(".subject")).to_contain_text("touch last")
    assert not {*"\u202e\u200b\r\x1b"} & {*board.page.content()}
    board.answer("n", "Deny")
    board.sees(".toast .unseen", "U+202E")


def test_an_edit_is_previewed_as_text(machine, board, link):
    machine.project()
    change = {"type": "diff", "path": "a.html", "oldText": "old", "newText": MARKUP.format("new")}
    ask_once(machine, kind="edit", rawInput={"path": "a.html"}, content=[change])
    machine.work()
    board.open(link())
    expect(board(".preview div")).to_have_text(["@@ -1 +1 @@", "-old", "+" + change["newText"]])
    board.answer("n", "Deny")
    board.sees(".toast", "Denied")
