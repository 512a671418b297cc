"""Leave to write findings, or a note of being blocked, covers that file, and no other call."""

import pytest

from devplane.actors.policy.driven import judge
from devplane.actors.shared.driven.verdict import BLOCKED, FINDINGS
from devplane.schemas.messages import Judge, ToolCall
from devplane.schemas.work.notes import BLOCKED_FILE, FINDINGS_FILE


@pytest.fixture
def decide(tmp_path):
    main, tree = tmp_path.resolve() / "main", tmp_path.resolve() / "tree"
    for folder in (main, tree):
        folder.mkdir()
    (main / "devplane.toml").write_text('[policy]\nnever_auto = ["Bash(rm *)", "mcp__db"]\n')

    def answer(tool, parameters, folder="."):
        places = str(tree), str(main), str(tree / folder), str(tmp_path / "claude")
        calls = [ToolCall(tool, parameters)]
        request = Judge("w", "scripted", "s", "c", calls, *places, False, True, True)
        seen = judge(request, str(tmp_path / "state"))
        return seen.verdict, seen.rule

    return answer


def test_it_may_write_the_file(decide):
    assert decide("Write", {"file_path": FINDINGS_FILE}) == ("allow", FINDINGS)


def test_another_call_gains_nothing_by_pointing_at_the_file(decide):
    assert decide("Bash", {"command": "rm x"}, folder=FINDINGS_FILE) == ("deny", "Bash(rm *)")
    assert decide("mcp__db__drop", {"": FINDINGS_FILE}) == ("deny", "mcp__db")


def test_any_agent_may_say_that_it_is_blocked(decide):
    assert decide("Write", {"file_path": BLOCKED_FILE}) == ("allow", BLOCKED)
    assert (
        decide("Bash", {"command": f"mkdir -p .devplane && echo why > {BLOCKED_FILE}"})[0]
        == "allow"
    )
    assert decide("Write", {"file_path": ".devplane/prompts/review.md"})[0] != "allow"
