"""The installed hook command, run as Claude Code runs it."""

import json
import shutil
import sys

import pytest

from devplane.ops.launcher import ENTRY
from support.machine import DATA, DEVPLANE

EVENTS = ("PreToolUse", "PermissionRequest")
DENY_RM = {"never_auto": ["Bash(rm -rf *)"]}


def test_pretooluse_carries_a_prohibition_or_nothing(connected):
    connected.project(policy=DENY_RM | {"always_ask": ["Bash(git push *)"], "auto_allow": ["Bash"]})
    answers = [
        connected.hook("PreToolUse", "Bash", {"command": c})
        for c in ("rm -rf x", "git push", "make")
    ]
    assert [each.get("permissionDecision") for each in answers] == ["deny", "ask", None]
    assert answers[0]["hookEventName"] == "PreToolUse"
    assert [connected.verdict(c) for c in ("rm -rf x", "git push", "make")] == [
        "deny",
        "ask",
        "allow",
    ]
    assert (
        connected.hook("PermissionRequest", "Bash", {"command": "rm -rf x"})["decision"]["behavior"]
        == "deny"
    )
    assert connected.verdict("make", permission_mode="plan") == "none"


def test_bad_input_never_grants_or_crashes(connected):
    connected.project(policy={"auto_allow": ["Bash"]})
    for event in EVENTS:
        whole = connected.payload(event, "Bash", {"command": "make"})
        for text in ("", " \n", "not json", "[]", "null", '"x"', "\udcff\x00", "[" * 100_000, "{}"):
            assert connected.hook_raw(event, text) == ""
        odd = [connected.payload(event, "Bash", value) for value in (None, [], {"command": 7}, {})]
        for text in (
            whole[:-9],
            whole + "x",
            '{"a":' * 100_000,
            *odd,
            connected.payload(event, 7, {}),
        ):
            said = connected.hook_raw(event, text)
            assert (
                said == "" or json.loads(said)["hookSpecificOutput"]["permissionDecision"] == "ask"
            )


def test_captured_payloads_are_understood(connected):
    (connected.state / "policy.toml").write_text('[policy]\nnever_auto = ["*"]')
    for path in (DATA / "claude-hooks").iterdir():
        event = path.name.partition(".")[0]
        said = connected.hook_raw(event if event in EVENTS else EVENTS[0], path.read_text())
        assert ('"deny"' in said) == (event in EVENTS), path.name


def test_imports_cannot_be_shadowed(connected):
    connected.configure(policy=DENY_RM)
    for name in (
        "devplane/__init__",
        "_json",
        "_socket",
        "tomllib",
        "sitecustomize",
        "schemas/__init__",
    ):
        connected.write(f"{name}.py", "print('shadowed'); raise SystemExit(2)")
    assert (
        connected.verdict(
            "rm -rf x", env={"PYTHONPATH": str(connected.repo), "PYTHONHOME": "/none"}
        )
        == "deny"
    )


def test_an_ordinary_decision_imports_almost_nothing(connected):
    connected.configure(policy=DENY_RM)
    payload = connected.payload("PreToolUse", "Bash", {"command": "ls && rm -rf x"})

    def imports(*arguments):
        done = connected.run(
            sys.executable, "-I", "-S", "-X", "importtime", *arguments, stdin=payload
        )
        return {line.rpartition("|")[2].strip() for line in done.stderr.splitlines()}

    hook = (ENTRY, connected.state, "claude", "PreToolUse")
    assert "tomllib" in imports(*hook)
    added = imports(*hook) - imports("-c", "pass")
    assert {name for name in added if not name.startswith("devplane.hookclient")} <= {
        "_json",
        "_socket",
        "gc",
    }


def test_the_hook_is_silent_once_devplane_is_gone(connected):
    connected.configure(policy=DENY_RM)
    script = connected.state / "hook.sh"
    script.write_text(script.read_text().replace(str(ENTRY), "/gone/launch.py"))
    assert connected.verdict("rm -rf x") == "none"
    shutil.rmtree(connected.state)
    assert connected.verdict("rm -rf x") == "none"
    assert not connected.state.exists()


@pytest.mark.parametrize("found_by", ["the PATH", "any command"])
def test_the_hook_follows_a_moved_installation(connected, found_by):
    connected.configure(policy=DENY_RM)
    script = connected.state / "hook.sh"
    script.write_text(script.read_text().replace(sys.executable, "/gone/python"))
    if found_by == "the PATH":
        connected.env["PATH"] += f":{DEVPLANE.parent}"
    else:
        connected.cli("check")
    assert connected.verdict("rm -rf x") == "deny"


@pytest.mark.cold
def test_a_state_folder_that_cannot_be_written_still_decides(connected):
    connected.configure(policy=DENY_RM)
    for name in ("cache", "last-good"):
        (connected.state / name).write_text("a file in the way")
    (connected.state / "pending-decisions.jsonl").mkdir()
    assert connected.verdict("rm -rf x") == "deny"


def test_a_damaged_or_outdated_bundle_is_not_run(connected):
    connected.configure(policy=DENY_RM)
    copy, bundle = connected.own_installation(), connected.state / "cache/claude.bundle"

    def reason():
        return connected.hook("PreToolUse", "Bash", {"command": "rm -rf x"})[
            "permissionDecisionReason"
        ]

    assert "denied this" in reason()
    bundle.write_bytes(bundle.read_bytes().replace(b"denied this", b"dunied this"))
    assert "denied this" in reason()
    dialect = copy / "hookclient/dialect.py"
    dialect.write_text(dialect.read_text().replace("denied this", "refused this"))
    assert "refused this" in reason()
