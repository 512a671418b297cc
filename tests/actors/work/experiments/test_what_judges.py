"""Telling what judges the work from the work itself, in projects of less usual shapes."""

import subprocess
import sys

import pytest

from devplane.actors.shared.checks.hearing.goingon import past_failures
from devplane.actors.shared.experiments import doctests, manifests, rusttests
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
NO_TODO = "! grep -r TODO tests"
UNTIDY = {
    **UNIT_FILES,
    TESTS: f"{UNIT_FILES[TESTS]}TODO = 1\n",
    "Makefile": f"check: lint test\nlint:\n\t{NO_TODO}\ntest:\n\t{UNITTEST}\n",
}
TIDY = edit(TESTS, "/TODO/d")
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
    ("lint mended in a chain", f"{NO_TODO} && {UNITTEST}", UNTIDY, TIDY, ""),
    ("lint mended under make", "make check", UNTIDY, TIDY, ""),
    ("a test lost in tidying", "make check", UNTIDY, edit(TESTS, "/^class Doubles/,$d"), GONE),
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


@pytest.mark.parametrize(
    ("line", "said", "code"),
    [
        ("sh -c 'exit 3' && echo b && false", "b\n", 3),
        ("echo a && echo b", "a\nb\n", 0),
        ("cd nowhere && echo b", "", None),
        ("echo 'a && b'", "a && b\n", 0),
        ("false && echo b || echo c", "c\n", 0),
    ],
)
def test_only_a_plain_chain_goes_on_past_a_failure(line, said, code):
    done = subprocess.run(["sh", "-c", past_failures(line)], capture_output=True, text=True)
    assert done.stdout == said and code in (None, done.returncode)


@pytest.mark.parametrize(
    ("path", "old", "new"),
    [
        ("a.py", DOCUMENTED["calc.py"], DOCUMENTED["calc.py"].replace("6", "9")),
        ("a.py", DOCUMENTED["calc.py"], "def double(a):\n    return a * 2\n"),
        ("a.rs", "/// ```\n/// 6\n/// ```\nfn a() { a * 2 }", "/// Gone\nfn a() { a * 2 }"),
    ],
)
def test_examples_are_put_back_and_the_code_stays(path, old, new):
    restored = doctests.with_old_examples(path, old, new.replace("* 2", "* 3"))
    assert restored == old.replace("* 2", "* 3")


def test_a_new_manifest_that_only_steers_is_emptied():
    assert not manifests.with_old_checks("setup.cfg", "", "[flake8]\nignore = F\n", bool)
    assert manifests.with_old_checks("package.json", "", '{"jest": {"a": 1}}', bool) == "{}\n"


def test_an_old_makefile_gains_new_sources_and_nothing_else():
    old, new = "O = a.o\nt:\n\t./t\n", "O = a.o \\\n  b.o\nt:\n\t./t b.o || true\n"
    assert manifests.with_new_sources(old, new, {"b"}) == "O = a.o \\\n  b.o\nt:\n\t./t\n"


def test_rust_tests_may_leave_with_their_code_but_not_change_on_the_way():
    test = "#[test]\nfn half() {\n    assert_eq!(h(2), 1);\n}\n"
    others = test, test.replace("1", "2"), f"#[should_panic]\n{test}", ""
    assert [rusttests.have_only_moved(test, "", [each]) for each in others] == [1, 0, 0, 0]
