"""The set-up view."""

import pytest
from playwright.sync_api import expect


def test_configuration_is_read_back_as_it_breaks(connected, board, link):
    machine = connected
    machine.configure(gates={"check": ["make test"]}, policy={"never_auto": ["Bash(rm *)"]})
    machine.commit()
    machine.script([])
    board.open(link())
    assert machine.verdict("rm x") == "deny"  # which is how an untrusted repository becomes known
    board.press(",")
    for text in ("Not trusted", "make test", "Bash(rm *)"):
        board.sees(".setup .file", text)
    actors = [each["name"] + each["state"] for each in machine.daemon()["actors"]]
    expect(board(".actors li")).to_contain_text(actors)
    expect(board("main :is(input, textarea, select)")).to_have_count(0)

    board.press("w")
    board.type("try it")
    board.page.get_by_label("Agent").select_option("script")
    board.press("Control+Enter")
    board.sees("dialog [role=alert]", "is not trusted")
    board.press("Escape")
    assert machine.json("work", "list") == []

    machine.write("devplane.toml", "[policy\n")
    board.sees(".setup .notice", "Its last good rules are in force")
    board.sees(".setup .notice", "devplane.toml:1")
    machine.kill_actor("gates")
    board.sees(".actors li", "1 restart")


@pytest.mark.wide
def test_a_starter_is_offered_only_where_it_would_overwrite_nothing(machine, board, link):
    board.open(link())
    board.press(",")
    board.sees(".setup .notice", "None yet")
    expect(board(".setup")).not_to_contain_text("> devplane.toml")
    machine.commit()
    machine.cli("trust", "--yes")
    board.sees(".setup .file .notice", "devplane init > devplane.toml")
