"""What the driver and the policy actor answer a call, with no agent running."""

import asyncio
import json

import pytest

from devplane.actors.driver.calldesk import CallDesk
from devplane.actors.driver.meter import Meter
from devplane.actors.driver.relay import SOCKET_NAME
from devplane.actors.driver.transcript import Transcript
from devplane.actors.policy.driven import judge
from devplane.actors.shared.driven.verdict import FINDINGS
from devplane.ops.demo.agent import OPTIONS
from devplane.schemas.messages import Judge, ToolCall


@pytest.fixture
def tree(tmp_path):
    (tree := tmp_path.resolve() / "tree").mkdir()
    (tree / "deep/er").mkdir(parents=True)
    return tree


def reviewers_rule(tree, path):
    places = (str(tree), str(tree.with_name("main")), str(tree), str(tree.with_name("claude")))
    calls = [ToolCall("Write", {"file_path": path})]
    request = Judge("w", "scripted", "s", "c", calls, *places, False, True, True)
    seen = judge(request, str(tree.with_name("state")))
    return seen.verdict, seen.rule


def test_a_reviewer_may_write_its_findings(tree):
    for path in (".devplane/findings.md", f"{tree}/./.devplane/findings.md"):
        assert reviewers_rule(tree, path) == ("allow", FINDINGS)


@pytest.mark.parametrize(
    "path",
    [
        ".devplane/findings.md" + "/" * 5_000 + "../../devplane.toml",
        "link/../../.devplane/findings.md",  # outside, for a tool that folds `..` first
    ],
    ids=["long", "folded"],
)
def test_no_other_file_passes_for_the_findings(tree, path):
    (tree / "link").symlink_to("deep/er")
    assert reviewers_rule(tree, path)[0] != "allow"


class OnlyTheFirst:
    """Allows one call, as a person might."""

    def __init__(self):
        self.answers = iter([""])

    async def refusal(self, *_):
        return next(self.answers, "refused")


@pytest.mark.parametrize(
    ("kind", "raw", "is_next_turn", "answer"),
    [
        ("read", {"path": "./x"}, False, "yes"),
        ("read", {"path": "./x"}, True, "no"),
        ("edit", {"path": "./x"}, False, "no"),
        ("execute", {"command": "./x"}, False, "no"),
    ],
)
def test_a_hooks_approval_covers_that_call_alone(
    tree, monkeypatch, kind, raw, is_next_turn, answer
):
    async def read_then_ask():
        desk = CallDesk("copilot", OnlyTheFirst(), Meter(), Transcript(None, "w", False))
        desk.begin_turn("s")
        await desk.listen(SOCKET_NAME)
        reader, writer = await asyncio.open_unix_connection(SOCKET_NAME)
        writer.write(json.dumps({"toolName": "view", "toolArgs": {"path": "./x"}}).encode())
        writer.write_eof()
        assert await reader.read() == b"\n"
        writer.close()
        desk.close()
        if is_next_turn:
            desk.begin_turn("s")
        call = {"toolCallId": "c", "kind": kind, "rawInput": raw}
        return await desk.answer({"toolCall": call, "options": OPTIONS})

    monkeypatch.chdir(tree)
    assert asyncio.run(read_then_ask())["outcome"]["optionId"] == answer
