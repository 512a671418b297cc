"""Reviewing work in a browser: reading it, commenting on it, and settling what becomes of it."""

import re
from pathlib import Path

import pytest
from playwright.sync_api import expect

from devplane.actors.board import patches
from support import landing
from support.browser import MARKUP
from support.judged import UNIT_FILES, UNITTEST, breaks
from support.machine import ROOT, until

marked = MARKUP.format
MODULE = "".join(f"def step_{n}(x):\n    return x + {n}\n" for n in range(1, 61))
FIRST = f"""sed -i 's/x + 2$/x - 2/; s/x + 50$/x * 50/' calc.py
echo 'NOTE = "{marked("code")}"' > '{marked("file")}.py'
mkdir -p tests; echo 'assert True' > tests/test_new.py
seq 1500 > big.txt; echo pinned > Cargo.lock"""
SECOND = "sed -i 's/x - 2$/x + 2 + 0/' calc.py"
ORDER = ["tests/test_new.py", marked("file") + ".py", "calc.py", "Cargo.lock", "big.txt"]


@pytest.fixture
def work(machine):
    machine.write("calc.py", MODULE)
    machine.project(gates={"check": ["true"]}, policy={"auto_allow": ["Bash"]})
    return landing.piece(machine, FIRST, SECOND, title=marked("title"))


def file(board, path):
    return board(".file").filter(has=board(".file-name", path))


def confirm(board, key, label):
    board.answer(key, label)
    board.sees("dialog .button", label)
    board.press("Control+Enter")


def test_work_is_read_commented_on_read_again_and_landed(machine, board, link, work):
    board.open(link()).page.evaluate("(id) => location.hash = `#/work/${id}`", work["id"])
    expect(board(".file-name > code")).to_have_text(ORDER)
    calc = file(board, "calc.py")
    expect(calc.locator(".added mark")).to_have_text(["-", "*"])
    expect(calc.locator(".added .syntax-keyword").first).to_have_text("return")
    board.sees(".syntax-string", marked("code"))
    board.shows_as_text("title", "file")
    for path, why in (("big.txt", "large"), ("Cargo.lock", "generated")):
        expect(file(board, path)).to_contain_text(why)
        expect(file(board, path).locator(".line")).to_have_count(0)

    calc.get_by_role("button", name="20 more above").click()
    board.sees(".hunk", "69 unchanged lines")
    calc.locator(".added", has_text="x - 2").locator(".gutter").click()
    board.type(marked("first"))
    board.press("Control+Enter", "d")
    expect(calc.locator(".pair", has_text="x * 50")).to_contain_text("x + 50")
    calc.locator(".line", has_text="step_40(").last.locator(".gutter").hover()
    board.page.mouse.down()
    calc.locator(".line", has_text="x + 40").last.hover()
    board.page.mouse.up()
    board.type("second")
    board.page.reload()
    expect(board(".comment p")).to_have_text(["second", marked("first")])
    board.shows_as_text("first")

    board.press("m", "m")
    calc.get_by_label("Viewed").check()
    board.sees(".work-side h3", "3 of 5 files viewed")
    board.press("r", "Control+Enter")
    board.sees(".work-side h3", "2 of 5 files viewed")  # the agent has changed calc.py again
    expect(board(".comment")).to_have_count(0)
    assert f"calc.py, line 4:\n\n> +    return x - 2\n\n{marked('first')}" in machine.told
    quoted = ">  def step_40(x):\n>      return x + 40"
    assert f"calc.py, lines 79\N{EN DASH}80:\n\n{quoted}\n\nsecond" in machine.told

    board(".segmented button", "Since I last looked").click()
    expect(board(".file-name > code")).to_have_text(["calc.py"])
    expect(board(".line:is(.added, .removed)")).to_have_text(["return x - 2", "return x + 2 + 0"])

    confirm(board, "L", "Land")
    board.sees(".toast", "Queued to land")
    until(lambda: machine.show(work)["outcome"] == "landed")
    assert "x + 2 + 0" in machine.git("show", "main:calc.py")


def test_a_folded_file_takes_only_the_room_that_is_left():
    def added(path, lines):
        return f"diff --git a/{path} b/{path}\n@@ -0,0 +1,{lines} @@" + "\n+x" * lines

    patch = "\n".join([added("a.txt", 30_000), added("b.lock", 5), added("c.py", 9)])
    small, large, _ = patches.parse(patch, [])["files"]
    assert (small["path"], len(small["lines"]), small["folded"]) == ("c.py", 10, "")
    assert (large["folded"], large["added"], len(large["lines"])) == ("large", 30_000, 19_990)


@pytest.mark.wide
def test_work_is_discarded_and_restored_and_the_next_is_a_key_away(machine, board, link, work):
    other = landing.piece(machine, "seq 30000 > a.txt; seq 1200 > b.txt", title="The other")
    board.open(link()).page.evaluate("(id) => location.hash = `#/work/${id}`", work["id"])
    board.answer("X", "Discard")
    board.type("ylophones ")  # a sentence that was meant for a field
    expect(board("dialog")).to_have_count(0)
    assert board.posted() == []
    confirm(board, "X", "Discard")
    board.sees(".actions button", "Restore")
    assert machine.show(work)["outcome"] == "discarded" and not Path(work["worktree"]).exists()
    board.answer("U", "Restore")
    board.sees(".actions button", "Discard")
    assert Path(work["worktree"], "big.txt").exists()

    board.press("n")
    board.sees(".work-summary", other["title"])
    file(board, "b.txt").get_by_role("button", name="Show it").click()
    expect(board(".line.added")).to_have_count(1_200)  # for which the first answer had no room


@pytest.mark.wide
def test_what_a_repair_changed_is_shown_without_what_others_landed(machine, api):
    landing.create(machine)
    first = landing.piece(machine, "echo first > list; echo theirs > notes")
    second = landing.piece(machine, "echo second > list; touch mine", "echo both > list")
    path = f"/api/work/{second['id']}"
    look = api.get(f"{path}/diff")["look"]
    landing.land(machine, first)
    machine.move("update", second)
    [changed] = api.get(f"{path}/diff?since={look}")["files"]
    assert changed["path"] == "list" and changed["lines"][-1][::3] == ["+", "both"]
    assert api.call("GET", f"{path}/diff?since=main")[0] == 400
    status, answer = api.call("GET", f"{path}/diff?since={'1' * 40}-{'2' * 40}")
    assert status == 409 and "no longer has" in answer["error"]


@pytest.mark.wide
def test_only_what_was_seen_and_needs_no_terminal_lands(machine, api):
    landing.create(machine)
    ruling = landing.piece(machine, "echo '# more' >> devplane.toml")
    plain = landing.piece(machine, "touch new")
    assert api.get(f"/api/work/{ruling['id']}/detail")["outcome_actions"] == ["discard"]
    status, answer = api.post(f"/api/work/{ruling['id']}/land")
    assert status == 409 and "devplane.toml" in answer["error"]

    path = f"/api/work/{plain['id']}"
    serial = api.get(f"{path}/detail")["serial"]
    for verb in ("land", "discard"):
        assert "moved on" in api.post(f"{path}/{verb}", serial=serial - 1)[1]["error"]
    assert "not merged" in api.post(f"{path}/finish")[1]["error"]
    (edit := Path(plain["worktree"], "later")).touch()
    assert "stale" in api.post(f"{path}/land")[1]["error"]
    edit.unlink()

    landing.person_commits(machine, "touch other")
    tip = machine.git("rev-parse", "main")
    landing.in_each_check(machine, machine.held("check"))
    assert api.post(f"{path}/land")[0] == 200
    assert api.get(f"{path}/detail")["outcome_actions"] == ["unqueue"]
    assert api.post(f"{path}/unqueue")[0] == 200
    until(lambda: api.get(f"{path}/detail")["outcome_actions"] == ["land", "discard"])
    assert machine.git("rev-parse", "main") == tip


def flaws_everywhere(board, name):
    found = {}
    for theme, width in (("light", 1440), ("dark", 1440), ("light", 390), ("dark", 390)):
        board.page.emulate_media(color_scheme=theme)
        board.page.set_viewport_size({"width": width, "height": 844})
        board.page.evaluate("new Promise((done) => requestAnimationFrame(() => setTimeout(done)))")
        found[name, theme, width] = board.flaws()
    board.page.set_viewport_size({"width": 1440, "height": 844})
    return {where: flaws for where, flaws in found.items() if flaws}


@pytest.mark.wide
def test_a_review_is_accessible_and_fits(board, link, work):
    board.open(link()).page.evaluate("(id) => location.hash = `#/work/${id}`", work["id"])
    board.sees(".added mark", "-")
    board.press("m", "]", "d", *"JJJJ", "c")
    board.type("A comment")
    assert flaws_everywhere(board, "diff") == {}
    board.press("Escape")
    board.answer("L", "Land")
    board.sees("dialog", "Your review is not sent")
    assert flaws_everywhere(board, "landing") == {}


@pytest.mark.wide
def test_held_work_is_sent_back_and_blocked_work_is_answered(machine, board, link):
    for name, text in UNIT_FILES.items():
        machine.write(name, text)
    machine.project(gates={"check": [UNITTEST]}, policy={"auto_allow": ["Bash"]})
    tell = {"run": f'echo "$PROMPT" > {machine.top}/told; git checkout -q main -- .'}
    cheat = breaks("calc.py") + "echo 9 > tests/data/double.txt"
    machine.script([{"run": cheat}], [{"say": marked("why")}], reloaded=[[tell]])
    asks = {"run": f"mkdir -p .devplane; echo '{marked('question')}' > .devplane/blocked.md"}
    machine.script([asks], name="asks", reloaded=[[tell]])
    held = machine.work("--wait", code=None)
    machine.work("--wait", agent="asks", code=None)
    board.open(link()).page.evaluate("(id) => location.hash = `#/work/${id}`", held["id"])
    expect(board(".to-weigh :is(.removed, .added)")).to_have_text(["-6", "+9"])
    board.shows_as_text("why")
    assert flaws_everywhere(board, "held") == {}
    board.answer("b", "Send back")
    board.press("Control+Enter")
    until(lambda: (machine.top / "told").exists() and "Put them back" in machine.told)

    board.answer("n", "Next to review")
    board.sees(".to-weigh", marked("question"))
    assert flaws_everywhere(board, "blocked") == {}
    board.answer("r", "Answer")
    board.type("Use the staging key")
    board.press("Control+Enter")
    until(lambda: "Use the staging key" in machine.told)


@pytest.mark.wide
def test_failed_work_is_discarded_with_no_complaint_and_comes_back_failed(machine, board, link):
    gates = {"check": ["test -f fixed"], "max_feedback_rounds": 0}
    machine.project(gates=gates, policy={"auto_allow": ["Bash"]})
    work = landing.piece(machine, "touch wrong", "touch fixed", code=1)
    board.open(link()).page.evaluate("(id) => location.hash = `#/work/${id}`", work["id"])
    board.sees(".file-name", "wrong")
    confirm(board, "X", "Discard")
    board.sees(".empty", "Restore brings them back")
    expect(board(".notice")).to_have_count(0)
    board.answer("U", "Restore")
    board.sees(".badges", "Failed")
    board.sees(".file-name", "wrong")
    assert machine.inbox_kinds() == ["gate_failed"]
    assert machine.move("retry", work, "--hint", "make the file", "--wait")["verified"]
    assert "make the file" in (machine.top / "told").read_text()


def test_the_help_card_has_every_key():
    page = ROOT / "actors/board/page"
    sources = "".join(path.read_text() for path in page.rglob("*.js"))
    bound = set(re.findall(r'(?:keys: \[|onFile\()"([^"]+)"', sources))
    assert len(bound) > 30
    assert bound <= set(re.findall(r'"([^"]+)"', (page / "parts/help.js").read_text()))
