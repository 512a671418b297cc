"""A piece of work's brief, on the page."""

import pytest

from support.browser import MARKUP

marked = MARKUP.format


@pytest.mark.wide
def test_the_brief_is_shown_as_text_and_without_gate_output(machine, board, link):
    machine.script([{"write": marked("path"), "text": "x"}])
    gates = {"check": ["echo OUT-CAN''ARY; false"], "max_feedback_rounds": 0}
    machine.project(gates=gates, policy={"auto_allow": ["Edit(**)"]})
    work = machine.work("--wait", code=1)
    machine.cli("memory", "add", marked("note"))
    board.open(link()).page.evaluate(f"location.hash = '#/work/{work['id']}/brief'")
    board.sees(".brief", "exited with status 1")
    board.shows_as_text("path", "note")
    assert "OUT-CANARY" not in board(".brief").inner_text()
    assert board.flaws() == []
