"""A common mistake gets what happened and what to do next, never a traceback."""

import errno
import json
import os
import signal
import subprocess

import psutil
import pytest

from devplane.hookclient.engine.model import MAX_RULE
from devplane.ops.terminal import mistakes
from support.machine import until


@pytest.mark.parametrize(
    ("arguments", "advice"),
    [
        (["wrok"], "Did you mean 'work'?"),
        (["start", "fix the test"], "devplane work start"),
        (["explain", "rm", "-rf", "a"], "in quotes"),
        (["memory", "add", "use", "pnpm"], "in quotes"),
        (["audit", "--verdict", "denied"], "'deny'"),
        (["work"], "after the whole command"),
    ],
)
def test_wrong_usage_has_a_next_step_for_people_and_scripts(machine, arguments, advice):
    done = machine.cli(*arguments, "--json", code=2)
    answer = json.loads(done.stdout)
    assert advice in done.stderr and advice in answer["error"] and answer["ok"] is False


def test_an_id_that_is_unknown_or_not_text_is_refused(machine):
    machine.cli("start")
    assert "`devplane work list`" in machine.cli("show", "abc", code=1).stderr
    assert "not UTF-8" in machine.cli("work", "show", os.fsdecode(b"\xe9"), code=2).stderr


def test_a_terminal_that_is_not_utf_8_gets_what_it_can_show(machine):
    machine.cli("memory", "add", "café → 日")
    said = machine.cli("memory", "list", env={"PYTHONIOENCODING": "latin-1"}).stdout
    assert b"caf\xe9 -> \\u65e5" in os.fsencode(said)


def spawn(machine, *arguments, **streams):
    argv = [machine.program, *arguments]
    return subprocess.Popen(
        argv, cwd=machine.repo, env=machine.env, stderr=subprocess.PIPE, text=True, **streams
    )


def test_a_closed_pipe_is_not_remarked_on(machine):
    reader, writer = os.pipe()
    os.close(reader)
    with spawn(machine, "audit", stdout=writer) as process:
        os.close(writer)
        assert process.stderr.read() == ""


@pytest.mark.skipif(not os.path.exists("/dev/full"), reason="needs /dev/full")
def test_output_that_cannot_be_written_is_one_line(machine):
    with open("/dev/full", "w") as full, spawn(machine, "ls", "--json", stdout=full) as process:
        [line] = process.stderr.readlines()
    assert "Free some space" in line and process.returncode == 1


def test_ctrl_c_at_a_question_changes_nothing(machine):
    keyboard, terminal = os.openpty()
    with spawn(machine, "trust", stdin=terminal, stdout=subprocess.DEVNULL) as process:
        said = ""
        while "[y/N]: " not in said:
            said += process.stderr.read(1) or pytest.fail(said)
        # Python's `input` swallows a signal that arrives while it flushes the prompt.
        until(lambda: psutil.Process(process.pid).status() == psutil.STATUS_SLEEPING)
        process.send_signal(signal.SIGINT)
        os.write(keyboard, b"y\n")
        assert process.stderr.read().strip() == "error: interrupted"
    os.close(keyboard)
    os.close(terminal)
    assert process.returncode == 130 and not machine.json("check")["trusted"]


def test_a_refusal_by_the_system_names_the_file_and_a_remedy():
    said = mistakes.of_system(OSError(errno.EACCES, "Permission denied", "/a"))
    assert said == "/a: Permission denied. Check its owner and its permissions, then try again."


def test_explain_takes_a_tools_path_and_points_out_its_case(machine):
    machine.configure(policy={"never_auto": ["Read(.env)"]})
    assert machine.json("explain", "--tool", "Read", ".env")["verdict"] == "deny"
    assert "--tool Read" in machine.cli("explain", "--tool", "read", ".env").stderr


def test_explain_offers_an_exact_rule_only_where_one_would_fit(machine):
    machine.project(policy={"auto_allow": ["Bash(make *)"]})
    longest = "make $DATE ".ljust(MAX_RULE - len("Bash()"), "a")
    assert "exactly this text" in machine.json("explain", longest)["reason"]
    for command in (longest + "a", "make ".ljust(10_001, "a")):
        assert "too long for an exact rule" in machine.json("explain", command)["reason"]
    machine.configure(policy={"auto_allow": [f"Bash({longest})"]})
    assert machine.json("explain", longest)["verdict"] == "allow"


def test_ctrl_c_during_the_first_imports_gives_no_traceback(machine):
    machine.write("slow/click.py", "import signal; signal.raise_signal(signal.SIGINT)")
    done = machine.cli("ls", env={"PYTHONPATH": str(machine.repo / "slow")}, code=130)
    assert done.stderr == ""
