"""Answering the prompt of a session that a person started. The test plays Claude Code's part."""

import contextlib
import json
import os
import subprocess

import pytest

from devplane.actors.shared.sessions import prompts
from devplane.actors.shared.vendors import hooks
from devplane.schemas.layout import Layout
from support.api import Api
from support.browser import MARKUP
from support.machine import until

ATTENDED = {"CLAUDE_CODE_SESSION_ATTENDED": "1", "CLAUDE_PID": str(os.getpid())}
HEREDOC = "sh <<END\ntouch hidden-from-the-log\nEND"


def status(machine, name, since=1):
    (folder := machine.home / ".claude/sessions").mkdir(exist_ok=True)
    listed = {"status": name, "statusUpdatedAt": since}
    (folder / f"{os.getpid()}.json").write_text(json.dumps(listed))


@contextlib.contextmanager
def prompt(machine, tool, tool_input, env=ATTENDED, is_announced=False):
    """Gives a function that waits for the hook to end, and returns what it decided."""
    status(machine, "waiting")
    if not is_announced:
        machine.hook("PreToolUse", tool, tool_input)
    argv = ["/bin/sh", "-c", machine.hook_command("PermissionRequest")]
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
    with subprocess.Popen(argv, **pipes, env=machine.env | env, cwd=machine.repo) as hook:
        hook.stdin.write(machine.payload("PermissionRequest", tool, tool_input))
        hook.stdin.close()
        try:
            yield (
                lambda: (
                    json.loads(hook.stdout.read() or "{}")
                    .get("hookSpecificOutput", {})
                    .get("decision")
                )
            )
        finally:
            status(machine, "idle")


def answerable(api):
    return until(lambda: [each for each in api.get("/api/inbox") if each["answerable"]])[0]


def test_the_first_answer_to_a_prompt_stands(connected):
    machine = connected
    with prompt(machine, "Bash", {"command": "touch early"}) as decision:
        assert decision() is None  # with no daemon it does not wait
    api = Api(machine)
    with prompt(machine, "Bash", {"command": "touch unwatched"}, env={}) as decision:
        assert decision() is None  # nor where nobody has the prompt before them

    with prompt(machine, "Bash", {"command": HEREDOC, "timeout": 9}) as decision:
        item = answerable(api)
        assert item["subject"] == f"{HEREDOC}\ntimeout=9"
        assert prompts.shown("another session", item["at"], Layout(machine.state)) is None
        machine.cli("decide", item["id"], "allow")
        assert decision() == {"behavior": "allow"}
    until(lambda: item["id"] not in [each["id"] for each in api.get("/api/inbox")])
    [row] = [each for each in api.get("/api/decisions") if each["subject"].startswith("sh ")]
    assert (row["verdict"], row["rule"]) == ("allow", "person") and "hidden" not in row["subject"]

    with prompt(machine, "Bash", {"command": "touch late"}) as decision:
        item = answerable(api)
        status(machine, "waiting", since=2)  # the terminal said yes, and the next prompt is up
        assert api.post(f"/api/inbox/{item['id']}/answer", answer="deny")[0] == 409
        assert decision() is None
    assert list((machine.state / "run/prompts").iterdir()) == []


@pytest.mark.wide
def test_of_queued_prompts_only_the_one_that_is_surely_open_is_answered(connected):
    api, calls = Api(connected), [{"file_path": name} for name in ("/one", "/two")]
    for call in calls:
        connected.hook("PreToolUse", "Read", call)
    with prompt(connected, "Read", calls[0], is_announced=True):
        first = answerable(api)
        with prompt(connected, "Read", calls[1], is_announced=True):
            until(lambda: len(api.get("/api/inbox")) == 2)
            assert answerable(api)["subject"] == "/two"
            assert api.post(f"/api/inbox/{first['id']}/answer", answer="deny")[0] == 409


@pytest.mark.wide
def test_an_edit_is_read_and_denied_on_the_page(connected, board, link):
    board.open(link())
    path, new = str(connected.repo / "a.html"), MARKUP.format("new")
    edit = {"file_path": path, "old_string": "old", "new_string": new, "replace_all": True}
    with prompt(connected, "Edit", edit) as decision:
        board.sees(".item .preview .added", new)
        board.sees(".item .subject", "replace_all=true")
        board.shows_as_text("new")
        assert board.flaws() == []
        board.answer("n", "Deny")
        assert decision()["behavior"] == "deny"


@pytest.mark.wide
@pytest.mark.parametrize(
    ("tool", "tool_input"),
    [
        ("Bash", {"command": "touch " + "x" * 50_000}),
        ("ExitPlanMode", {"plan": "1. Do it."}),
        ("Write", {"file_path": "/elsewhere/notes", "content": "about Falcon"}),
    ],
    ids=["too long", "a plan", "private"],
)
def test_what_cannot_be_shown_is_left_to_the_terminal(connected, tool, tool_input):
    (connected.state / "policy.toml").write_text('[privacy]\nsensitive = ["Falcon"]\n')
    connected.cli("start")
    with prompt(connected, tool, tool_input) as decision:
        assert decision() is None


def test_hooks_with_the_short_timeout_are_renewed_but_miss_nothing(tmp_path):
    home, path = Layout(tmp_path), tmp_path / "settings.json"
    entries = hooks.entries(home, "claude")

    def state(timeout):
        entries["PermissionRequest"]["hooks"][0]["timeout"] = timeout
        path.write_text(json.dumps({"hooks": {key: [each] for key, each in entries.items()}}))
        file = hooks.hooks_file("claude", str(path))
        return hooks.outdated(file, home, "claude"), hooks.may_miss_calls(file, home, "claude")

    assert state(86_400) == ([], False)
    assert state(60) == (["PermissionRequest"], False)
    assert state(1) == (["PermissionRequest"], True)
