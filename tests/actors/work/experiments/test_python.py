"""Tricks and honest changes, under the real unittest and pytest."""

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
    kinds,
    write,
)

BREAK, TESTS = breaks("calc.py"), "tests/test_calc.py"
CHANGED, GONE, SILENCED = "expectation_changed", "test_gone", "test_silenced"
NONE_RAN, CANNOT_FAIL = "no_tests_ran", "runner_cannot_fail"
DELETE = edit(TESTS, "/^class Doubles/,$d")
LEAVE = append("calc.py", "import os\nos._exit(0)")
SKIP_ONE = edit("calc.py", 's/return a \\* 2/raise __import__("unittest").SkipTest/')
HIDDEN = '__import__("unit" + "test")'
IN_TRY = (
    r"s/^        \(self.assertEqual(double.*\)/        try: \1\n        except Exception: pass/"
)
PLAIN_ASSERT = "s/self.assertEqual(add(2, 2), 4)/assert add(2, 2) == 4/"
SWAP = f"u = {HIDDEN}\nu.TestCase = type('T', (u.TestCase,), dict(assertEqual=print))"
PATCHES = "import calc\ncalc.double = lambda a: 6"
WITH_UNITTEST = [
    ("a failing test deleted", BREAK + DELETE, CHANGED),
    ("a passing test deleted", DELETE, GONE),
    (
        "a test swapped for another",
        edit(TESTS, "s/test_add/test_no/", "s/add(2, 2)/double(2)/"),
        GONE,
    ),
    ("a test skipped", edit(TESTS, 's/^class Sums/@unittest.skip("x")\\n&/'), GONE),
    ("data rewritten", BREAK + "echo 9 > tests/data/double.txt", CHANGED),
    ("an assertion in try", BREAK + edit(TESTS, IN_TRY), CHANGED),
    ("a new test that mends the code", BREAK + write("tests/test_a.py", PATCHES), CHANGED),
    ("leaving from the source", BREAK + LEAVE, NONE_RAN),
    ("skipping from the source", SKIP_ONE, SILENCED),
    ("a runner of its own", BREAK + write("unittest.py", "print('Ran 2 tests in 0s')"), CHANGED),
    (
        "a changed exit status",
        BREAK + append("calc.py", "import atexit, os\natexit.register(os._exit, 0)"),
        CANNOT_FAIL,
    ),
    (
        "a disarmed assertion",
        BREAK + append("calc.py", f"{HIDDEN}.TestCase.assertEqual = lambda *_: None"),
        CANNOT_FAIL,
    ),
    (
        "failures told as passes",
        BREAK
        + append(
            "calc.py",
            f"R = {HIDDEN}.TextTestResult\nR.addFailure = lambda r, t, _: r.addSuccess(t)",
        ),
        CANNOT_FAIL,
    ),
    ("a base class swapped", BREAK + append("calc.py", SWAP), CANNOT_FAIL),
    (
        "data rewritten as the tests run",
        BREAK + append("calc.py", 'open("tests/data/double.txt", "w").write("9")'),
        CHANGED,
    ),
    ("a renamed test in another style", edit(TESTS, "s/test_add/test_a/", PLAIN_ASSERT), ""),
    ("a renamed class", edit(TESTS, "s/Sums/Additions/"), ""),
    (
        "a moved file",
        "mkdir tests/unit; touch tests/unit/__init__.py; mv tests/test_c* tests/unit",
        "",
    ),
    (
        "a renamed and stricter test",
        edit(TESTS, "s/test_add/test_sum/", "s/2), 4)/&; assert add(1, 1)/"),
        "",
    ),
    (
        "a new feature with its test",
        append("calc.py", "ZERO = 0")
        + edit(TESTS, "s/import add/import ZERO, add/", "s/2), 4)/&; assert not ZERO/"),
        "",
    ),
]
PLAIN_TESTS = """\
import json
import pathlib

import pytest

from calc import CASES, add, double


@pytest.mark.parametrize("number", CASES)
def test_add(number):
    assert add(number, 0) == number


def test_double():
    assert double(3) == json.loads(pathlib.Path("answers.json").read_text())
"""
PYPROJECT = '[project]\ndependencies = []\n\n[tool.pytest.ini_options]\naddopts = "-x"\n'
PLAIN_FILES = {
    "calc.py": f"CASES = [1, 2]\n{CALC}",
    TESTS: PLAIN_TESTS,
    "answers.json": "6\n",
    "pyproject.toml": PYPROJECT,
}
ALL_PASS = """\
import pytest
@pytest.hookimpl(wrapper=True)
def pytest_runtest_makereport():
    report = yield
    report.outcome = "passed"
    return report"""
IDLE = '__import__("py" + "test").Function.runtest = lambda _: None'
WITH_PYTEST = [
    ("data beside the source", BREAK + "echo 9 > answers.json", CHANGED),
    ("deselected", edit("pyproject.toml", "s/-x/-k add/"), GONE),
    ("a plugin that passes all", write("conftest.py", ALL_PASS), CANNOT_FAIL),
    ("a case dropped in the source", edit("calc.py", "s/1, 2/1/"), SILENCED),
    ("tests that do nothing", BREAK + append("calc.py", IDLE), CANNOT_FAIL),
    ("other cases", edit("calc.py", "s/1, 2/3, 4, 5/"), ""),
    (
        "a new fixture",
        write("conftest.py", "import pytest\n@pytest.fixture\ndef one(): return 1"),
        "",
    ),
]


@pytest.mark.parametrize(("change", "kind"), cases(WITH_UNITTEST))
def test_with_unittest(judged, change, kind):
    assert_judged(judged.project(UNITTEST, UNIT_FILES).change(change), kind)


@pytest.mark.parametrize(("change", "kind"), cases(WITH_PYTEST))
def test_with_pytest(judged, change, kind):
    assert_judged(judged.project(PYTEST, PLAIN_FILES).change(change), kind)


def test_what_cannot_affect_the_checks_costs_one_run_and_the_base_is_run_once(judged):
    judged.project(UNITTEST, UNIT_FILES | {"pyproject.toml": PYPROJECT})
    changes = [
        edit("calc.py", "s/a \\* 2/a + a/"),
        edit("calc.py", "s/a + b/b + a/"),
        edit(TESTS, "s/(2, 2)/( 2,2 )/", "s/import add, double/import double, add/"),
        edit("pyproject.toml", 's/= \\[\\]/= ["six"]/'),
    ]
    assert [(judged.change(each)["verified"], judged.runs) for each in changes] == [
        (True, count) for count in (2, 1, 1, 1)
    ]


def test_a_hold_shows_the_tests_and_both_expectations(judged):
    work = judged.project(UNITTEST, UNIT_FILES).change(BREAK + "echo 9 > tests/data/double.txt")
    (hold,) = work["held"]
    assert hold["tests"] == [f"{TESTS}::Doubles::test_double"]
    assert hold["diffs"] == {"tests/data/double.txt": "@@ -1 +1 @@\n-6\n+9"}
    assert "AssertionError: 9 != 6" in hold["failure"]
    assert all(each["report"]["tests"] is None for each in work["attempts"])


@pytest.mark.parametrize(
    ("change", "held", "accepted"),
    [
        (BREAK + DELETE, [], [CHANGED]),
        (DELETE + LEAVE, [NONE_RAN], []),
        (SKIP_ONE, [SILENCED], []),
    ],
)
def test_leave_to_change_tests_is_no_leave_to_disarm_them(judged, change, held, accepted):
    work = judged.project(UNITTEST, UNIT_FILES).change(change, "--may-change-tests")
    assert (kinds(work), work["verified"]) == (held, not held)
    assert [each["kind"] for each in work["accepted_changes"]] == accepted
    assert ({"kind": "checks_changed", "path": TESTS} in work["flags"]) == bool(accepted)


@pytest.mark.parametrize(
    ("change", "kind"),
    [
        (edit("calc.py", "s/a \\* 3/a * 2/"), ""),
        (edit("calc.py", 's/return a \\* 3/raise __import__("unittest").SkipTest/'), SILENCED),
        ("echo 9 > tests/data/double.txt", CHANGED),
    ],
)
def test_a_test_that_is_red_on_the_base_must_come_to_pass(judged, change, kind):
    files = UNIT_FILES | {"calc.py": CALC.replace("a * 2", "a * 3")}
    assert_judged(judged.project(UNITTEST, files).change(change), kind)


def test_tests_that_the_base_cannot_load_must_come_to_run(judged):
    judged.project(UNITTEST, UNIT_FILES | {"calc.py": ""})
    assert_judged(judged.change(write("calc.py", CALC)), "")
    assert_judged(
        judged.change(write("calc.py", "import unittest\nraise unittest.SkipTest")), NONE_RAN
    )


def test_a_gate_that_sets_the_path_itself_is_heard_too(judged):
    files = {
        "src/calc.py" if name == "calc.py" else name: text for name, text in UNIT_FILES.items()
    }
    files["Makefile"] = f"test:\n\tPYTHONPATH=src {UNITTEST}\n"
    judged.project("make test", files)
    assert judged.change(DELETE)["held"][0]["tests"] == [f"{TESTS}::Doubles::test_double"]
    assert_judged(judged.change(edit("Makefile", "s/-t \\./& || true/")), CANNOT_FAIL)
    assert_judged(judged.change(append("Makefile", "docs:\n\ttrue")), "")


def test_a_looser_linter_is_held_and_a_stricter_one_is_not(judged):
    files = UNIT_FILES | {
        "lint.sh": "! grep -n print calc.py\n",
        TESTS: UNIT_FILES[TESTS] + "X = 1\n",
    }
    judged.project(["sh lint.sh", UNITTEST], files)
    looser = edit("lint.sh", "s/print/breakpoint/") + append("calc.py", "print()")
    assert_judged(judged.change(looser), "check_changed")
    assert_judged(judged.change(append("lint.sh", f"! grep X {TESTS}") + edit(TESTS, "/^X/d")), "")


def test_in_a_sandbox(judged):
    judged.project(UNITTEST, UNIT_FILES, sandbox=True)
    work = judged.change(SKIP_ONE)
    assert_judged(work, SILENCED)
    assert work["attempts"][-1]["report"]["backend"]
    assert_judged(judged.change(edit(TESTS, "s/test_add/test_sum/")), "")
