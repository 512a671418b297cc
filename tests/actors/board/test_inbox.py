"""Answering from the inbox, in a browser."""

import time

import pytest
from playwright.sync_api import expect

from devplane.actors.shared.system.stamps import read_cache, write_cache
from devplane.schemas.layout import Layout
from support.machine import until


def ask(machine, command, name="script"):
    machine.script([{"run": command}], name=name)
    return machine.work(agent=name, title=f"work of {name}")


def test_a_permission_is_explained_and_answered_in_one_key(machine, board, link):
    machine.project(policy={"auto_allow": ["Bash(make *)"]})
    board.context.grant_permissions(["clipboard-read", "clipboard-write"])
    board.open(link()).sees(".empty", "devplane work start")
    no = machine.top / "no"
    machine.script([{"run": "make -v; git tag allowed"}, {"run": f"touch {no}"}])
    work = machine.work()
    expect(board(".subject")).to_have_text("make -v; git tag allowed")
    expect(board(".subject mark")).to_have_text("git tag allowed")
    expect(board.page).to_have_title("(1) Inbox · Devplane")
    board.press("c")
    board.sees(".toast", "Copied the rule")
    assert board.page.evaluate("navigator.clipboard.readText()") == '"Bash(git tag allowed)"'
    board.answer("y", "Allow once")
    board.sees(".subject", "touch")
    board.answer("n", "Deny")
    machine.show(work, "--wait")
    assert machine.git("tag") == "allowed" and not no.exists()
    assert [(d["verdict"], d["rule"]) for d in machine.json("audit")] == [
        ("deny", "person"),
        ("allow", "person"),
    ]


def test_a_key_never_lands_on_another_item(machine, board, link):
    machine.project()
    ask(machine, "touch first", "first")
    board.page.clock.install(time=time.time())
    board.open(link()).sees(".subject", "touch first")
    ask(machine, "touch second", "second")
    ask(machine, "touch third", "third")
    machine.write("devplane.toml", "[policy]\nnever_auto = ['Bash(']\n")  # arrives above them all
    machine.cli("inbox")
    expect(board(".row")).to_have_count(4)
    expect(board(".row").first).to_contain_text("Broken configuration")
    expect(board(".subject")).to_have_text("touch first")

    waiting = {each["subject"]: each["id"] for each in machine.json("inbox")}
    machine.cli("decide", waiting["touch first"], "deny")
    board.sees(".item", "dealt with elsewhere")
    board.press("y", "n", "s")

    board(".row", "touch second").click()
    expect(board(".actions button", "Allow once")).to_be_enabled()
    board.page.clock.pause_at(time.time() + 5)
    board.page.keyboard.down("y")
    board.sees(".subject", "touch third")
    board.page.keyboard.down("y")  # held
    board.page.keyboard.up("y")
    board.press("y")  # pressed twice
    board.sees(".toast", "Nothing was sent")
    assert board.posted() == [f"inbox/{waiting['touch second']}/answer"]

    board.page.clock.run_for(1_000)
    expect(board(".actions button", "Allow once")).to_be_enabled()
    board.type("oh yes")  # with no field to take it
    board.press("Control+k", "Enter", "Escape")
    assert len(board.posted()) == 1
    board.page.clock.resume()
    board.answer("n", "Deny")
    board.sees(".toast", "Denied: Bash: touch third")


def test_retry_snooze_approve_and_reply(machine, board, link):
    prompts = machine.top / "prompts"
    steps = '[{ role = "build", gate = "check" }, { human = "merge" }]'
    machine.configure(
        gates={"check": ["test -f fixed"], "max_feedback_rounds": 0},
        policy={"auto_allow": ["Bash"]},
    )
    with (machine.repo / "devplane.toml").open("a") as file:
        file.write(f"[pipelines.quick]\nsteps = {steps}\n")
    machine.commit()
    machine.cli("trust", "--yes")
    (script := machine.top / "fix.sh").write_text(f'touch fixed; echo "$PROMPT" >> {prompts}')
    machine.script([], reloaded=[[{"run": f"sh {script}"}]])
    work = machine.work("--wait", code=1)
    board.open(link()).sees(".item", "Checks failed")

    board.answer("s", "Snooze")
    board.sees(".empty", "Nothing needs you")
    assert machine.json("inbox") == []
    board("button", "Snoozed 1").click()
    board.answer("s", "Wake")
    board.sees(".empty", "Nothing is snoozed")
    board("button", "Needs you").click()

    board.answer("t", "Retry")
    board.sees(".item", "Waits for approval")
    board.press("r")
    board.type("yes, and no: test it")  # each of these letters is also a command
    board.press("Control+Enter")
    until(lambda: "yes, and no: test it" in prompts.read_text())
    machine.show(work, "--wait")
    expect(board("textarea")).to_have_value("")
    board.answer("y", "Approve")
    board.sees(".empty", "Nothing needs you")
    assert machine.show(work)["phase"] == "done"


@pytest.mark.wide
def test_a_session_started_by_hand_is_answered_in_its_terminal(connected, board, link, api):
    connected.project()
    board.open(link())
    connected.verdict("npm publish")
    board.sees(".item", "answer it in its own terminal")
    board.sees(".copyable", "Bash(npm publish)")
    expect(board(".actions button")).to_have_text(["Snoozes"])
    [item] = api.get("/api/inbox")
    assert api.post(f"/api/inbox/{item['id']}/answer", answer="allow")[0] == 409
    board.press("g", "s")
    board.sees(".sessions section", "1 waiting")
    connected.verdict("cargo build", session_id="another")
    board.press("/")
    board.type("cargo")
    expect(board(".row")).to_contain_text(["asks about Bash: cargo build"])
    board.press("Enter", "Enter")
    expect(board(".decisions .row")).to_contain_text(["cargo build"])


@pytest.mark.wide
def test_a_kind_that_the_page_does_not_know_is_shown_and_can_be_retried(machine, board, link):
    machine.project(gates={"check": ["false"], "max_feedback_rounds": 0})
    machine.script([])
    work = machine.work("--wait", code=1)
    machine.cli("snooze", work["id"])
    # The cache of findings is the one source of items that takes any kind.
    path, [item] = machine.state / "cache/checks.json", machine.json("inbox", "--all")
    item |= {"id": "x-1", "kind": "novel_kind", "detail": "Something new", "snoozed_until": None}
    write_cache(Layout(machine.state), path, read_cache(path) | {"items": [item]})
    board.open(link())
    for text in ("Novel kind", "do it", "Something new", f"devplane work retry {work['id']}"):
        board.sees(".item", text)
    board.answer("t", "Retry")
    until(lambda: len(machine.show(work)["attempts"]) == 2)
