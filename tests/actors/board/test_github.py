"""From an issue to a merged pull request, in a browser, with the real `gh` and a fake API."""

import pytest
from playwright.sync_api import expect

from support.browser import MARKUP
from support.github import SITE, check, review

marked = MARKUP.format


@pytest.mark.wide
def test_an_issue_is_started_and_its_pull_request_followed(machine, github, project, board, link):
    project()
    github.add_issue(marked("issue"))
    github.issues[0]["url"] = "javascript:alert(1)"
    board.open(link()).press("w")
    board.page.get_by_label("Agent").select_option("script")
    board.page.get_by_label("GitHub issue").fill("--web")
    board.press("Control+Enter")
    board.sees("dialog [role=alert]", "issue's number")
    board.page.get_by_label("GitHub issue").fill("#1")
    board.press("Control+Enter")
    expect(board(".github > *")).to_have_text(["Issue #1", "PR #1001", "Draft"])
    board.shows_as_text("issue")
    [anchor] = board("main a:not([href^='#/'])").all()
    assert anchor.get_attribute("href") == f"{SITE}/pull/1001"
    assert anchor.get_attribute("rel") == "noreferrer"

    def becomes(**fields):
        github.pulls[0].update(fields)
        machine.cli("prs", code=None)

    def item(label):
        board(".row", label).click()
        board.sees(".item-about", label)

    def retry(label):
        with board.page.expect_response("**/retry") as answered:
            board.answer("t", label)
        assert answered.value.ok

    becomes(
        checks=[check("FAILURE", marked("check"))], reviewed=[review("CHANGES_REQUESTED", "No")]
    )
    board.shows_as_text("check")
    expect(board("main", "work apply")).to_have_count(0)  # which would merge behind GitHub's back
    assert board.flaws() == []
    board.press("Escape")
    board.sees(".work-list .row .badge.bad", "PR #1001, CI failed")
    assert board.flaws() == []
    board.press("g", "i")
    item("Changes requested")
    expect(board(".actions button").first).to_contain_text("Retry")
    item("CI failed")
    expect(board(".item .prose")).to_have_text(f"PR #1001 fails {marked('check')}")
    assert board.flaws() == []

    retry("Retry")
    [work] = machine.json("work", "list")
    machine.show(work, "--wait")
    assert marked("check") in (machine.top / "prompt").read_text() and len(github.pulls) == 1

    # A round that GitHub has not seen must not wear the checks of the one before.
    becomes(checks=[check("SUCCESS")], reviewed=[])
    item("Pull request ready")
    board.sees(".item .github", "CI passed")
    github.failure = 422, {"message": marked("trouble")}
    machine.json("say", work["id"], "more", "--wait")
    item("GitHub is blocked")
    board.shows_as_text("trouble")
    expect(board(".item .github .badge")).to_have_text(
        ["Draft", "Lacks the last round", "GitHub is blocked"]
    )
    retry("Retry")
    machine.show(work, "--wait")
    github.failure = None
    machine.move("retry", work, "--wait")
    item("Pull request ready")
    assert github.refs() == {work["branch"]: machine.show(work, "--wait")["commit"]}

    retry("Look again")
    becomes(state="CLOSED")
    item("Pull request closed")
    retry("Look again")
    becomes(state="MERGED")
    board.press("g", "w")
    board.sees(".work-list .row:has-text('Landed') .badge.good", "PR #1001, Merged")
