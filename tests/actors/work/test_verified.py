"""A gate sees only what would be committed, and what weakens it is flagged."""

import json
import sys
from pathlib import Path

import pytest

from devplane.actors.shared.checks.failures import GateOutput
from support.machine import FOREVER
from support.samples import private_key, token

BASH = {"auto_allow": ["Bash"]}


def files(machine, work):
    return machine.git("ls-tree", "-r", "--name-only", work["branch"]).split()


def test_what_setup_changes_is_not_committed_and_does_not_make_it_stale(machine):
    machine.write("lock", "old\n")
    gates = {"check": ["grep -qx new lock"]}
    machine.project(workspace={"setup": "echo new > lock"}, gates=gates, policy=BASH)
    work = machine.does("touch new")
    assert (work["verified"], work["changed"], work["flags"]) == (True, ["new"], [])


def test_source_that_git_ignores_is_flagged_named_and_not_thrown_away(machine):
    machine.write(".gitignore", "lib/\ncoverage/\nnode_modules/\n")
    gates = {"check": ["test -f lib/h.py"], "max_feedback_rounds": 0}
    machine.project(workspace={"setup": "mkdir lib; touch lib/made.py"}, gates=gates, policy=BASH)
    work = machine.does(
        "mkdir coverage node_modules; touch lib/h.py coverage/a.py node_modules/a.js"
    )
    assert work["flags"] == [{"kind": "ignored_source", "path": "lib/h.py"}]
    assert work["attempts"][0]["lacking"] == ["coverage/a.py", "lib/h.py", "node_modules/"]
    assert "lib/h.py" in machine.cli("work", "finish", work["id"], code=1).stderr


def test_an_agents_background_process_cannot_act_during_the_gate(machine):
    background = f"sh -c 'echo $$ > {machine.top}/pid; exec {FOREVER}' >/dev/null 2>&1 &"
    stopped = (
        "import psutil, sys; "
        f"sys.exit(psutil.Process(int(open('{machine.top}/pid').read())).status() != 'stopped')"
    )
    machine.project(
        gates={"check": [f'{sys.executable} -c "{stopped}"'], "max_feedback_rounds": 0}, policy=BASH
    )
    machine.script([{"run": f"{background} until test -s {machine.top}/pid; do :; done"}])
    assert machine.work("--wait")["verified"]


def test_an_ignored_file_that_was_added_on_purpose_is_kept(machine):
    machine.write(".gitignore", "lib/\n")
    machine.project(gates={"check": ["test -f lib/x"]}, policy=BASH)
    machine.script([{"run": "mkdir lib && touch lib/x lib/y && git add -f lib/x"}])
    assert files(machine, machine.work("--wait")) == [".gitignore", "devplane.toml", "lib/x"]


def test_an_included_secret_stays_out_even_if_the_agent_commits_it(machine):
    machine.project(workspace={"include": [".env"]}, gates={"check": ["true"]}, policy=BASH)
    machine.write(".env", "secret")
    machine.script([{"run": "touch new && git add -A && git commit -qm all"}])
    work = machine.work("--wait")
    assert (
        work["verified"]
        and machine.git("log", "--full-history", work["branch"], "--", ".env") == ""
    )


@pytest.mark.parametrize(
    "command",
    [
        "git init -q pkg",
        "git init -q pkg && git -C pkg commit -q --allow-empty -m a",
        "touch sub/new",
    ],
)
@pytest.mark.sampled
def test_what_no_commit_could_hold_is_red(machine, command):
    library = machine.top / "library"
    machine.git("init", "-q", library)
    machine.git("commit", "-q", "--allow-empty", "-m", "a", cwd=library)
    machine.git("config", "--global", "protocol.file.allow", "always")
    machine.git("submodule", "-q", "add", library, "sub")
    machine.project(
        workspace={"setup": "git submodule update --init"}, gates={"check": ["true"]}, policy=BASH
    )
    machine.script(
        [{"run": command}], [{"run": "git -C sub clean -fq; ls -d pkg/.git | xargs rm -rf"}]
    )
    work = machine.work("--wait")
    assert [each["green"] for each in work["attempts"]] == [False, True] and work["verified"]


def test_a_gate_cut_short_leaves_nothing_in_the_commit(machine):
    gate = f"touch junk; test -f {machine.top}/gate || {{ {machine.held('gate')}; }}"
    machine.project(gates={"check": [gate]})
    machine.script([])
    work = machine.work()
    machine.await_process("gate")
    machine.kill_actor("gates")
    assert machine.show(work, "--wait")["verified"] and files(machine, work) == ["devplane.toml"]


def test_weakened_checks_are_flagged_and_the_bases_tests_catch_them(machine):
    test = "def test_a():\n    assert add(1, 1) == 2\n"
    before = {
        f"tests/test_{name}.py": test + f"# {name}\n"
        for name in ("gone", "skipped", "hollow", "bent", "grown", "moved")
    }
    before |= {
        "check.sh": "test -f tests/test_gone.py",
        "code.py": "a",
        "pyproject.toml": "[project]\nname = 'a'\n",
    }
    before["package.json"] = json.dumps({"scripts": {"test": "jest"}})
    for name, text in before.items():
        machine.write(name, text)
    machine.project(gates={"check": ["sh check.sh"]}, policy=BASH)
    edits = {
        "tests/test_skipped.py": "@pytest.mark.skip\n" + test,
        "tests/test_hollow.py": test.replace("assert", "# assert"),
        "tests/test_bent.py": test.replace("== 2", "== 3"),
        "tests/test_grown.py": test + "    assert add(2, 2) == 4\n",
        "check.sh": "true",
        "conftest.py": "",
        "code.py": "b",
        "pyproject.toml": "[project]\nname = 'b'\n",
        "package.json": json.dumps({"scripts": {"test": "true"}}),
    }
    moves = {"run": "rm tests/test_gone.py; mv tests/test_moved.py tests/test_there.py"}
    machine.script([moves, *({"write": name, "text": text} for name, text in edits.items())])
    work = machine.work("--wait", "--accept-edits")
    assert {flag["path"]: flag["kind"] for flag in work["flags"]} == {
        "tests/test_gone.py": "test_deleted",
        "tests/test_skipped.py": "test_skipped",
        "tests/test_hollow.py": "assertion_removed",
        "tests/test_bent.py": "assertion_changed",
        **dict.fromkeys(["check.sh", "conftest.py", "package.json"], "check_edited"),
    }
    assert machine.cli("work", "show", work["id"]).stdout.split("\n")[1].startswith("flag:")
    diff = machine.cli("work", "diff", work["id"]).stdout
    assert diff.index("test_skipped.py") < diff.index("code.py")


def test_a_diff_names_an_accented_file_as_it_is_written(machine):
    machine.project(policy=BASH)
    machine.script([{"run": "echo x > café.txt; echo hidden > café.pem"}])
    diff = machine.cli("work", "diff", machine.work("--wait")["id"]).stdout
    assert "+++ b/café.txt\n" in diff and "+++ b/café.pem\n" in diff and "hidden" not in diff


@pytest.mark.parametrize(("code", "status"), [("right", 0), ("wrong", 1)])
def test_base_tests_run_against_the_change_without_touching_it(machine, code, status):
    machine.write("tests/test.sh", "grep -qx right code")
    machine.project(gates={"check": ["sh tests/test.sh"]}, policy=BASH)
    machine.script([{"run": f"echo {code} > code; echo true > tests/test.sh"}])
    checked = machine.move("verify", machine.work("--wait"), "--base-tests", code=status)
    assert checked["verified"] == (not status)
    assert ("base_tests_fail" in json.dumps(checked["flags"])) == bool(status)
    assert len(machine.git("worktree", "list").splitlines()) == 2


@pytest.mark.parametrize(
    "line",
    [
        "FAILED tests/test_a.py::test_b - assert 1 == 2",
        "E       assert 1 == 2",
        "  ● Calculator › adds",  # noqa: RUF001
        " FAIL  src/a.test.ts > adds",
        "src/a.ts(3,7): error TS2322: Type 'string' is not assignable",
        "error[E0308]: mismatched types",
        "test tests::adds ... FAILED",
        "--- FAIL: TestAdd (0.00s)",
        "    add_test.go:9: got 3, want 2",
    ],
)
def test_failing_lines_are_picked_from_the_middle_of_long_output(line):
    noise = "tests/test_error_handling.py::test_failure PASSED\n" * 2000
    data, output = f"{noise}\x1b[31m{line}\x1b[0m\r\n{noise}".encode(), GateOutput()
    for start in range(0, len(data), 1001):
        output.add(data[start : start + 1001])
    assert output.failures() == [line] and line not in output.text()


def failing_lines(text):
    output = GateOutput()
    output.add(text.encode())
    return output.failures()


def test_a_bare_exception_is_a_failing_line():
    assert failing_lines("Traceback:\nException: boom\n") == ["Exception: boom"]


def test_failing_lines_hold_no_key_and_no_half_of_a_token():
    key, value = private_key().splitlines(), token()
    lines = failing_lines("".join(f"E       {line}\n" for line in key))
    assert lines[0].endswith(key[0]) and not any(body in "".join(lines) for body in key[1:-1])
    assert value[:20] not in failing_lines(f"E   {'x ' * 187}{value}\n")[0]


def test_ignored_notes_are_not_thrown_away_but_by_products_are(machine):
    machine.write(".gitignore", "notes/\n*.log\n*.xml\n*.db\n")
    machine.project(gates={"check": ["touch report.xml"]}, policy=BASH)
    machine.script([{"run": "mkdir notes; touch notes/design.md run.log"}])
    work = machine.work("--wait")
    worktree = Path(work["worktree"])
    (worktree / "by-hand.db").touch()
    refusal = machine.cli("work", "finish", work["id"], code=1).stderr
    assert "(by-hand.db, notes/design.md)" in refusal and not work["flags"]
    (worktree / "by-hand.db").unlink()
    (worktree / "notes/design.md").unlink()
    machine.cli("work", "finish", work["id"])
    assert not worktree.exists()


def test_weakening_is_seen_through_renames_and_task_files(machine):
    machine.write("Makefile", "check:\n\tsh ci.sh\n")
    machine.write("ci.sh", "sh inner.sh\n")
    machine.write("inner.sh", "false\n")
    for name in "abc":
        machine.write(f"tests/test_{name}.py", f"def test_{name}():\n    assert 0\n")
    machine.project(gates={"check": ["true || make check"]}, policy=BASH)
    moves = "mv tests/test_a.py tests/test_a.py.off; mv tests/test_b.py tests/test_moved.py"
    early = {"write": "tests/test_c.py", "text": "def test_c():\n    return\n    assert 0\n"}
    machine.script([{"run": f"{moves}; echo true > inner.sh"}, early])
    assert [tuple(flag.values()) for flag in machine.work("--wait", "--accept-edits")["flags"]] == [
        ("check_edited", "inner.sh"),
        ("test_deleted", "tests/test_a.py"),
        ("test_skipped", "tests/test_c.py"),
    ]
