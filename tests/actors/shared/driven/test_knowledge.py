"""The tables of options and the reading of sed, held against the installed programs."""

import random
import shutil
import subprocess

import pytest

from devplane.actors.shared.driven import localgit, readers
from devplane.actors.shared.driven.languages import sed_only_filters
from devplane.actors.shared.driven.options import kinds
from devplane.hookclient.engine.shell import operands
from support.selection import FULL


def run(folder, *argv):
    quiet = {"stdin": subprocess.DEVNULL, "capture_output": True, "timeout": 30}
    return subprocess.run(argv, cwd=folder, text=True, errors="replace", **quiet)


def valued(listed):
    return [name for name, kind in kinds(listed).items() if kind.startswith("=")]


gnu = pytest.mark.skipif("GNU" not in run("/", "sed", "--version").stdout, reason="needs GNU's")
TABLES = {
    **readers.READS,
    **readers.READS_ONE,
    **readers.LISTS,
    **{name: getattr(readers, name.upper()) for name in ("grep", "sed", "jq", "diff", "tree")},
    "rg": readers.RIPGREP,
}


@gnu
@pytest.mark.parametrize("program", [*filter(shutil.which, TABLES)])
def test_an_option_said_to_take_a_value_does(tmp_path, program):
    """Otherwise the file after it would go unchecked."""
    for option in valued(TABLES[program]):
        said = run(tmp_path, program, *["pattern"] * (program == "rg"), option).stderr.lower()
        assert any(word in said for word in ("requires", "takes", "missing")), (option, said)


def test_so_does_each_of_git(machine):
    for command, listed in localgit.OPTIONS.items():
        for option in valued(listed):
            done = run(machine.repo, "git", *command.split(), option)
            if option != "--points-at":  # last on the line, it means HEAD
                assert done.returncode and done.stderr, (command, option)


def test_the_engine_finds_the_same_files_in_a_search():
    for listed, known in (
        (readers.GREP, operands.GREP_VALUED),
        (readers.RIPGREP, operands.RG_VALUED),
    ):
        assert {*valued(listed)} <= {*known.split()}


@gnu
def test_no_script_that_passes_is_one_that_sed_finds_unsafe(tmp_path):
    starts = ["s/", "s|", "/", "1", "s/a/", "s/[", "/[", "s,["]
    pieces = [*"///||,[[]]\\\\;;{} \n^pgwer!", "[:alpha:]", "[.", ".]", "w x", "/w x", "s/"]
    chance, passed = random.Random(1), set()
    while len(passed) < (5_000 if FULL else 150):
        script = chance.choice(starts) + "".join(chance.choices(pieces, k=chance.randint(2, 9)))
        if {*script} & {*"wer"} and sed_only_filters(script):
            passed.add(script)
    for script in passed:
        assert "sandbox" not in run(tmp_path, "sed", "--sandbox", "-n", script).stderr, script
    assert "sandbox" in run(tmp_path, "sed", "--sandbox", "s/[/]/x/w x").stderr
