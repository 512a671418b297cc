"""A task file started from the page, and followed through its graph, the queue and the report."""

import itertools
import os

import pytest
from playwright.sync_api import expect

from support.browser import MARKUP
from support.judged import UNIT_FILES, UNITTEST, append, write

TASKS = f"""\
- [ ] Write alpha {MARKUP.format("alpha")}
- [ ] Write broken {MARKUP.format("broken")}
- [ ] Write gamma (depends on T1, T2)
"""
AGENT = """touch $(echo "$PROMPT" | sed -n '1s/^Write \\([a-z]*\\).*/\\1/p')"""
HALF_TEST = """\
import unittest, calc
class Half(unittest.TestCase):
    def test_{0}(self):
        self.assertEqual(calc.half({1}), {2})"""
EVERY_LOOK = list(itertools.product(["light", "dark"], [390, 1280]))


def examine(board, name, looks=EVERY_LOOK):
    """With DEVPLANE_TEST_PICTURES set to a folder, each look is also saved there."""
    for theme, width in looks:
        board.page.emulate_media(color_scheme=theme)
        board.page.set_viewport_size({"width": width, "height": 800})
        if folder := os.environ.get("DEVPLANE_TEST_PICTURES"):
            board.page.screenshot(path=f"{folder}/{name}-{theme}-{width}.png")
        assert (name, theme, width, board.flaws()) == (name, theme, width, [])


@pytest.mark.parametrize(
    "looks", [pytest.param([], id="plain"), pytest.param(EVERY_LOOK, marks=pytest.mark.wide)]
)
def test_a_task_file_is_run_from_the_page_and_reported(machine, board, link, looks):
    machine.write("tasks.md", TASKS)
    gates = {"check": [f"! test -e broken # {MARKUP.format('gate')}"], "max_feedback_rounds": 0}
    machine.project(gates=gates, policy={"auto_allow": ["Bash"]})
    (script := machine.top / "agent.sh").write_text(AGENT)
    machine.script([{"run": f"sh {script}"}, {"cost": 0.5}])
    in_the_way = machine.repo / "alpha"
    in_the_way.write_text("mine")

    address = link()
    board.open(address).press("W")
    board.sees(".task-preview", "It would start 3 tasks")
    board.sees(".task-preview", MARKUP.format("alpha"))
    board.page.get_by_label("Agent").select_option("script")
    board.page.get_by_label("Land it").check()
    board("summary", "More choices").click()
    board.page.get_by_label("Budget in dollars").fill("9")
    examine(board, "start-file", looks)
    board.press("Control+Enter")
    board.sees(".toast", "no rule grants edits")
    board(".toast button").click()

    expect(board(".task .state")).to_have_text(["Cannot land", "Failed", "Waits for others"])
    board.sees(".run-summary", "cost $1.00 of $9.00")
    board.shows_as_text("alpha", "broken")
    first, _, last = (each.bounding_box() for each in board(".task").all())
    assert last["x"] > first["x"] + first["width"]
    assert (
        "".join(each.get_attribute("d") for each in board(".graph > svg path").all()).count("M")
        == 2
    )
    examine(board, "run", looks)

    board.press("g", "q")
    expect(board(".queue-line")).to_contain_text(["Waiting"])
    board.sees(".queue-line .about", "alpha")
    board.shows_as_text("alpha")
    examine(board, "queue", looks)
    in_the_way.unlink()
    board.sees("section:has(h2:has-text('Landed lately'))", "Write alpha")
    expect(board(".queue-line")).to_have_count(0)

    expect(board(".nav-item[title=Report] .number")).to_have_text("1")
    board.page.goto("about:blank")
    board.open(address).sees("h1", "Report")
    expect(board(".figures strong")).to_have_text(["1", "1", "0", "$1.00"])
    board.sees(".entry:has-text('Write broken')", "Holds up 1")
    board.sees(".standings", "Green")
    expect(board(".timeline .row", "alpha").locator(".is-agent, .arrival")).to_have_count(2)
    board.shows_as_text("alpha", "broken")
    examine(board, "report", looks)
    board.press("Enter")
    board.sees(".work-summary", "Write broken")
    board.page.goto("about:blank")
    board.open(address).sees("h1", "Inbox")  # the report has been read

    board.press("g", "r")
    board("button", "Stop the run").click()
    board.sees("dialog", "Stop this run?")
    board.press("Control+Enter")
    expect(board(".task", "gamma").locator(".state")).to_have_text("Discarded")


@pytest.mark.wide
def test_rivals_are_started_compared_and_picked(machine, board, link, api):
    for name, text in UNIT_FILES.items():
        machine.write(name, text)
    machine.project(gates={"check": [UNITTEST]}, policy={"auto_allow": ["Bash"]})
    for name, sign, case in (("rough", "//", ("even", 4, 2)), ("right", "/", ("odd", 3, 1.5))):
        (script := machine.top / f"{name}.sh").write_text(
            append("calc.py", f"def half(a): return a {sign} 2")
            + write(f"tests/test_{name}.py", HALF_TEST.format(*case))
            + f"touch '{MARKUP.format('file')}'"
        )
        machine.script([{"run": f"sh {script}"}, {"say": MARKUP.format(name)}], name=name)
    board.open(link()).press("w")
    board.type(MARKUP.format("title"))
    board.page.get_by_label("Agent").select_option("rough")
    board.page.get_by_label("Rivals").select_option("right")
    examine(board, "start")
    board.press("Control+Enter")

    board.sees(".rivals", "0 of 1 pass")
    board.sees(".rivals", "tests/test_right.py::Half::test_odd")
    expect(board(".rival-top a")).to_have_text(["right", "rough"])
    board.shows_as_text("title", "file", "rough", "right")
    examine(board, "rivals")
    board.press("g", "i")
    board.answer("p", "Compare rivals")
    expect(board(".rival-top button")).to_have_count(2)
    expect(board(".run-summary .notice")).to_have_count(0)
    works = {each["agent"]: each for each in machine.json("work", "list")}
    assert api.post(f"/api/work/{works['right']['id']}/pick", serial=0)[0] == 409
    board.press("2")
    board.sees("dialog", "keeps the work of rough, and discards that of right")
    examine(board, "pick", EVERY_LOOK[::3])
    board.press("Control+Enter")
    board.sees(".rival-top:has-text('rough')", "Picked")
    board.sees(".rivals", "Discarded")
    expect(board(".rival-top button")).to_have_count(0)
    assert machine.show(works["right"])["outcome"] == "discarded"


@pytest.mark.wide
def test_work_starts_after_other_work_and_is_withdrawn_from_the_queue(machine, board, link, api):
    machine.project(gates={"check": ["true"]})
    machine.git("branch", "release")
    machine.script([{"write": "new", "text": "x"}])
    (machine.repo / "new").write_text("in the way")
    first = machine.work("--accept-edits", "--land", title="first")
    board.open(link()).press("g", "q")
    board.sees(".queue-line", "Waiting")
    board(".queue-line button", "Withdraw").click()
    board.sees("section:has(h2:has-text('not queued'))", "first")
    assert api.post(f"/api/work/{first['id']}/unqueue")[0] == 409
    board.press("L")
    board.sees("dialog", "Land: first")
    board.press("Control+Enter")
    board.sees(".queue-line", "Waiting")

    board.press("w")
    board.type("second")
    board.page.get_by_label("Agent").select_option("script")
    board("summary", "More choices").click()
    board.page.get_by_label("After").select_option(first["id"])
    board.press("Escape", "w")
    board.sees(".several button", "first")  # and not folded away
    board.press("Control+Enter")
    board.sees(".work-summary", "second")
    assert machine.json("work", "list")[0]["after"] == [first["id"]]

    asked = {"repository": str(machine.repo), "agent": "script", "key": "0123abcd"}
    for _ in range(2):
        _, made = api.post("/api/work", title="twice", base="release", rivals=["script"], **asked)
    assert machine.show(made)["base_branch"] == "release" and len(api.get("/api/work")) == 4
    (outside := machine.top / "outside.md").write_text("- [ ] a secret")
    (machine.repo / "link.md").symlink_to(outside)
    for file in ("../outside.md", str(outside), "link.md", "missing.md", ""):
        status, answer = api.post("/api/runs", file=file, dry_run=True, **asked)
        assert status == 409 and "has no file" in answer["error"]
    for wrong in ({"jobs": 0}, {"budget_usd": -1}, {"until": 5}, {"rivals": ["\0"]}):
        assert api.post("/api/runs", file="link.md", **asked, **wrong)[0] == 400


@pytest.mark.wide
def test_a_graph_leaves_out_implied_edges_and_sets_loose_tasks_apart(machine, board, link):
    needs = ["", "T1", "T1", "T1", "T1, T2, T3", "T4, T5", "", "", ""]
    lines = (f"- [ ] Step {n}" + f" (depends on {on})" * bool(on) for n, on in enumerate(needs, 1))
    machine.write("tasks.md", "\n".join(lines))
    machine.project()
    machine.script([{"run": "touch unanswered"}])
    machine.json("run", "tasks.md", "--agent", "script", "--jobs", "1")
    board.open(link()).press("g", "r")
    expect(board(".loose .title")).to_have_text(["Step 7", "Step 8", "Step 9"])
    left = {n: board(".task", f"Step {n}").bounding_box()["x"] for n in range(1, 7)}
    assert left[1] < left[2] == left[3] == left[4] < left[5] < left[6]
    edges = "".join(each.get_attribute("d") for each in board(".graph > svg path").all())
    assert edges.count("M") == 7  # of eight
    examine(board, "graph")
