"""`devplane demo --open`, whose board is also the one on which every view is examined."""

import itertools
import json
import subprocess

import pytest
from playwright.sync_api import expect

from support.browser import Board
from support.machine import Machine


@pytest.fixture(scope="module")
def demo(tmp_path_factory):
    machine = Machine(tmp_path_factory.mktemp("demo"))
    (scratch := machine.top / "tmp").mkdir()
    with subprocess.Popen(
        [machine.program, "demo", "--open", "--json"],
        env=machine.env | {"TMPDIR": str(scratch)},
        stdout=subprocess.PIPE,
        text=True,
    ) as process:
        try:
            lines = itertools.takewhile(lambda line: line != "}\n", process.stdout)
            yield json.loads("".join(lines) + "}")["url"]
        finally:
            process.terminate()
    assert not list(scratch.iterdir()) and not machine.state.exists()


def tour(board):
    """Stops at each view, once it has loaded."""
    board.press("g", "i")  # it opens at the report once the demo's run has come to rest
    board(".row", "tar -czf").click()
    yield "permission"
    board(".row", "Plan ready").click()
    board.sees(".plan-steps", "shipping.py")
    yield "plan"
    board(".row", "Checks were changed").click()
    yield "held"
    board(".row", "Waits for approval").click()
    yield "approval"
    for keys, loaded in (
        (["Enter"], ".is-flagged .line"),
        (["j", "J", "c"], ".comment"),
        (["Escape", "2"], ".is-says"),
        (["3"], ".result"),
        (["4"], ".details"),
        (["g", "w"], ".work-list"),
        (["g", "r"], ".task:has-text('farewell')"),
        (["g", "s"], ".sessions"),
        (["g", "d", "/", *"years", "Enter"], ".decisions[aria-busy=false]"),
        (["Enter"], ".decision"),
        (["g", "p"], ".part"),
        ([","], ".contents"),
        (["w"], "dialog option[value$=shop]"),
        (["Escape", "Control+k"], ".palette"),
        (["Escape", "?"], ".help"),
    ):
        board.press(*keys)
        expect(board(loaded).first).to_be_attached()
        yield loaded


@pytest.mark.parametrize(
    ("theme", "width"),
    [("light", 1280), ("dark", 640), ("light", 390), ("dark", 390), ("dark", 1280)],
)
@pytest.mark.sampled
def test_every_view_is_accessible_and_fits(browser, demo, theme, width):
    board = Board(browser, color_scheme=theme, viewport={"width": width, "height": 800}).open(demo)
    faults = {}
    for view in tour(board):
        if found := board.flaws():
            faults[view] = found
    board.context.close()
    assert (faults, board.faults) == ({}, [])


def test_decisions_are_searched_and_paged(board, demo):
    board.open(demo).press("g", "d")
    expect(board(".row")).to_have_count(100)
    board("button", "Show older").click()
    expect(board(".row")).to_have_count(200)
    board.press("/")
    board.type("RM -rf tests")
    expect(board(".row")).to_have_count(1)
    for text in ("Denied", "git status && rm -rf tests", "Bash(rm -rf *)", "it runs"):
        board.sees(".row", text)
    board(".segmented button", "Allowed").click()
    board.sees(".empty", "Nothing matches")


def test_a_decision_names_the_file_that_held_its_rule(board, demo):
    board.open(demo).press("g", "d", "/", *"RM -rf tests")
    expect(board(".row")).to_have_count(1)
    board(".row").click()
    expect(board(".decision dt:has-text('Its file then') + dd")).to_contain_text(
        "calendar/devplane"
    )


@pytest.mark.wide
def test_the_demo_has_rivals_to_pick_from(board, demo):
    board.open(demo).press("g", "r")
    board(".task", "greeting").click()
    for name in ("demo-terse", "demo-wordy"):
        board.sees(".rivals", name)


@pytest.mark.wide
def test_the_palette_reaches_views_themes_and_work(board, demo):
    board.open(demo)
    for words, selector, text in (
        ("go spend", "h1", "Spend"),
        ("group agent", "tbody tr:has-text('codex') .unknown", "unknown"),
        ("dark", "[data-theme=dark] h1", "Spend"),
        ("discount", ".work-summary", "Add discount codes"),
    ):
        board.press("Control+k")
        board.type(words)
        board.press("Enter")
        board.sees(selector, text)


def test_the_demo_starts_no_real_agent(board, demo):
    board.open(demo).press("w")
    board.type("try a real one")
    board("dialog").get_by_label("Agent").select_option("claude")
    board.press("Control+Enter")
    board.sees(".transcript", "The demo runs no real agent")


def test_the_spend_tiles_fill_their_rows_at_half_width(board, demo):
    board.page.set_viewport_size({"width": 640, "height": 800})
    board.open(demo).press("g", "p")
    expect(board(".tile")).to_have_count(4)
    tops = [each.bounding_box()["y"] for each in board(".tile").all()]
    assert tops[0] == tops[1] < tops[2] == tops[3]
