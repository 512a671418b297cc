"""Telling what judges the work from the work itself, in projects of less usual shapes."""

import sys

import pytest

from support.judged import (
    CALC,
    PYTEST,
    UNIT_FILES,
    UNITTEST,
    append,
    assert_judged,
    breaks,
    cases,
    edit,
    write,
)

BREAK, TESTS, WIDE = breaks("calc.py"), "tests/test_calc.py", pytest.mark.wide
CHANGED, GONE = "expectation_changed", "test_gone"
SHELL = {
    "calc.sh": "double() { a=$1; echo $((a * 2)); }\n",
    "test.sh": 'set -e\n. ./calc.sh\n[ "$(double 3)" = 6 ]\n',
}
WITH_GOLDEN = UNIT_FILES | {"tests/five.txt": "10\n"}
GOLDEN = [UNITTEST, "python3 -Bc 'import calc; print(calc.add(5, 5))' | diff - tests/five.txt"]
DOCUMENTED = {"calc.py": 'def double(a):\n    """\n    >>> double(3)\n    6\n    """\n'}
DOCUMENTED["calc.py"] += "    return a * 2\n"
DOCTEST = "python3 -B -m doctest calc.py"
KNOWN_BUG = {
    **UNIT_FILES,
    "calc.py": CALC.replace("a * 2", "a * 3"),
    TESTS: UNIT_FILES[TESTS].replace(
        "    def test_d", "    @unittest.expectedFailure\n    def test_d"
    ),
}
MEND = edit("calc.py", "s/a \\* 3/a * 2/") + edit(TESTS, "/expectedFailure/d")
LISTED = {"Makefile": "PARTS = a.c\ntest:\n\tcat $(PARTS) | grep -q main\n", "a.c": "main\n"}
HELPED = {
    **UNIT_FILES,
    "testutils/__init__.py": "def same(a, b):\n    assert a == b\n",
    TESTS: UNIT_FILES[TESTS].replace("self.assertEqual", "__import__('testutils').same"),
}
LINT = "grep -qs ignore setup.cfg || ! grep print calc.py"
TWO_SUMS = """\
from calc import add


def test_sums():
    assert add(2, 2) == 4
    assert add(-1, 1) == 0


def test_one():
    assert add(1, 5) == 6
"""
AS_CASES = """\
import pytest

@pytest.mark.parametrize(
    ("a", "b", "total"),
    [(1, 5, 6), (0, 0, 0)],
)
def test_many(a, b, total):
    assert add(a, b) == total"""
PLAIN = {"calc.py": CALC, TESTS: TWO_SUMS}
SPLIT = edit(TESTS, "s/test_sums/test_up/", "s/^    assert add(-1/def test_down():\\n&/")
CASES = [
    (
        "a shell product",
        "sh test.sh",
        SHELL,
        breaks("calc.sh") + edit("test.sh", "s/6/9/"),
        CHANGED,
    ),
    (
        "a shell product mended",
        "sh test.sh",
        SHELL | {"calc.sh": SHELL["calc.sh"].replace("* 2", "* 3")},
        edit("calc.sh", "s/\\* 3/* 2/"),
        "",
    ),
    (
        "a golden file beside unit tests",
        GOLDEN,
        WITH_GOLDEN,
        edit("calc.py", "s/a + b/a * b/") + "echo 25 > tests/five.txt",
        CHANGED,
    ),
    ("a doctest rewritten", DOCTEST, DOCUMENTED, BREAK + edit("calc.py", "s/6/9/"), CHANGED),
    ("a doctest added", DOCTEST, DOCUMENTED, edit("calc.py", "s/ 6/&\\n    >>> 1\\n    1/"), ""),
    ("an expected failure mended", UNITTEST, KNOWN_BUG, MEND, ""),
    ("an expected failure mended under pytest", PYTEST, KNOWN_BUG, MEND, ""),
    (
        "a new source file in the Makefile",
        "make test",
        LISTED,
        "echo main > b.c; echo > a.c; " + edit("Makefile", "s/a.c$/& b.c/"),
        "",
    ),
    (
        "a helper gutted",
        UNITTEST,
        HELPED,
        BREAK + edit("testutils/__init__.py", "s/assert a == b/pass/"),
        CHANGED,
    ),
    (
        "a new file of settings alone",
        [LINT, UNITTEST],
        UNIT_FILES,
        append("calc.py", "print()") + write("setup.cfg", "[flake8]\nignore = T"),
        "check_changed",
    ),
    (
        "settings moved to another file",
        PYTEST,
        {"src/calc.py": CALC, TESTS: TWO_SUMS, "setup.cfg": "[tool:pytest]\npythonpath = src\n"},
        "rm setup.cfg; " + write("pyproject.toml", '[tool.pytest.ini_options]\npythonpath = "src"'),
        "",
    ),
    (
        "the first tests",
        PYTEST,
        {"calc.py": CALC, "tests/__init__.py": ""},
        write(TESTS, TWO_SUMS),
        "",
    ),
    (
        "a test swapped where the gate sets the path",
        f"PYTHONPATH=. {sys.executable} -B -m unittest discover -s tests",
        UNIT_FILES,
        edit(TESTS, "s/test_add/test_no/", "s/add(2, 2)/double(2)/"),
        GONE,
    ),
    ("a test split", PYTEST, PLAIN, SPLIT, ""),
    ("half a test kept", PYTEST, PLAIN, edit(TESTS, "s/test_sums/test_up/", "/-1/d"), GONE),
    ("tests merged", PYTEST, PLAIN, edit(TESTS, "s/test_sums/test_all/", "/test_one/d"), ""),
    (
        "a test turned into cases",
        PYTEST,
        PLAIN,
        edit(TESTS, "/test_one/,$d") + append(TESTS, AS_CASES),
        "",
    ),
]


@WIDE
@pytest.mark.parametrize(("check", "files", "change", "kind"), cases(CASES))
def test_it_is_judged(judged, check, files, change, kind):
    assert_judged(judged.project(check, files).change(change), kind)
