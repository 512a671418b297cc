"""Projects with real test runners, and changes to them that Devplane judges as an agent's."""

import itertools
import os
import shutil
import sys
from pathlib import Path

import pytest

from devplane.ops.control import startstop
from devplane.schemas.layout import Layout
from support.machine import Machine
from support.sealed import AGENTS

RUNNERS = AGENTS / "runners/node_modules/.bin"
PYTEST = f"{sys.executable} -m pytest -q -p no:cacheprovider"
UNITTEST = "python3 -B -m unittest discover -s tests -t ."
CALC = "def add(a, b):\n    return a + b\n\n\ndef double(a):\n    return a * 2\n"
UNIT_TESTS = """\
import pathlib
import unittest

from calc import add, double


class Sums(unittest.TestCase):
    def test_add(self):
        self.assertEqual(add(2, 2), 4)


class Doubles(unittest.TestCase):
    def test_double(self):
        self.assertEqual(double(3), int(pathlib.Path("tests/data/double.txt").read_text()))
"""
UNIT_FILES = {
    "calc.py": CALC,
    "tests/__init__.py": "",
    "tests/test_calc.py": UNIT_TESTS,
    "tests/data/double.txt": "6\n",
}


def breaks(path):
    return f"sed -i.old 's/a \\* 2/a * 3/' {path}; rm {path}.old; "


def edit(path, *scripts):
    options = " ".join(f"-e '{each}'" for each in scripts)
    return f"sed -i.old {options} {path}; rm {path}.old; "


def write(path, text, how=">"):
    return f"mkdir -p $(dirname {path}); cat {how} {path} <<'END'\n{text}\nEND\n"


def append(path, text):
    return write(path, text, ">>")


def kinds(work):
    return [each["kind"] for each in work["held"]]


class Judged:
    """One daemon, and a repository for each project."""

    def __init__(self, top):
        self.machine, self._numbers, self._made = Machine(top), itertools.count(), {}
        own = [AGENTS / each for each in ("node/bin", "go/bin", "rust/bin")]
        found = [Path(each).parent for each in map(shutil.which, ("go", "cargo")) if each]
        env = self.machine.env
        env["PATH"] = ":".join([env["PATH"].split(":")[0], *map(str, own + found), env["PATH"]])
        env["RUSTUP_HOME"] = os.environ.get("RUSTUP_HOME", os.path.expanduser("~/.rustup"))
        env["PYTEST_DISABLE_PLUGIN_AUTOLOAD"] = "1"
        self.machine.script([], name="script")
        self._runs = self.machine.top / "runs"

    def project(self, check, files, **gates):
        machine, key = self.machine, repr((check, files, gates))
        machine.repo = self._made.get(key, machine.top / f"project{len(self._made)}")
        if key not in self._made:
            self._made[key] = machine.repo
            machine.repo.mkdir()
            machine.git("init", "-q", "-b", "main")
            for name, text in (
                {".gitignore": "__pycache__\nnode_modules\ntarget\n"} | files
            ).items():
                machine.write(name, text)
            commands = [f"echo >> {self._runs}"] * (not gates.get("sandbox"))
            commands += [check] if isinstance(check, str) else check
            machine.project(gates={"check": commands, "max_feedback_rounds": 0} | gates)
        return self

    def change(self, line, *flags):
        machine, branch = self.machine, f"change{next(self._numbers)}"
        steps = (
            f"git switch -qc {branch}\n{line}\ngit add -A; git commit -qm it; git switch -q main"
        )
        machine.run("sh", "-ec", steps)
        self._runs.write_text("")
        return machine.work("--from", branch, "--wait", *flags, code=None)

    @property
    def runs(self):
        """Of the gate, for the last change."""
        return len(self._runs.read_text())


@pytest.fixture(scope="module")
def judged(tmp_path_factory):
    made = Judged(tmp_path_factory.mktemp("judged"))
    yield made
    startstop.stop(Layout(made.machine.state))


def cases(table):
    """Of names, and values."""
    return [pytest.param(*values, id=name.replace(" ", "-")) for name, *values in table]


def assert_judged(work, kind):
    """`kind` is "" for honest work."""
    assert kinds(work)[:1] == [kind] * bool(kind), (work["reason"], work["experiments_not_run"])
    assert (work["verified"], work["phase"]) == ((False, "human") if kind else (True, "review"))
