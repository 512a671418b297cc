"""Reading runners' output, following renamed tests, and putting back a part of a file."""

import json
import tomllib

import pytest

from devplane.actors.shared.checks.hearing.goquiet import GoQuiet
from devplane.actors.shared.checks.hearing.streams import Stream
from devplane.actors.shared.experiments import rusttests
from devplane.actors.shared.experiments.compare import Comparison, Sources
from devplane.actors.shared.experiments.manifests import with_old_checks
from devplane.actors.shared.experiments.sameness import means_the_same
from devplane.schemas.work import checks

GO = """\
=== RUN   TestA
    a_test.go:3: said in passing
=== RUN   TestA/c
--- PASS: TestA (0.00s)
    --- SKIP: TestA/c (0.00s)
=== RUN   TestB
    a_test.go:4: bad
--- FAIL: TestB (0.00s)
FAIL
FAIL\tex\t0.012s
FAIL\tex/two [build failed]
"""
CARGO = """\
     Running unittests src/lib.rs (target/debug/deps/calc-0123456789abcdef)
test tests::a - should panic ... ok
test tests::b ... ignored, slow
test result: ok. 1 passed; 0 failed; 1 ignored
   Doc-tests calc
test src/lib.rs - double (line 1) ... FAILED
test result: FAILED. 0 passed; 1 failed; 0 ignored
"""
SPEC = "▶ s\n  ✔ a (0.4ms)\n  ﹣ b (0.1ms) # SKIP\n✔ s (1ms)\nℹ tests 2\n✖ recap (1ms)\n"  # noqa: RUF001


@pytest.mark.parametrize(
    ("output", "results", "total"),
    [
        (GO, "passed ex::TestA|skipped ex::TestA/c|failed ex::TestB|broken ex/two", 0),
        (CARGO, "passed calc::tests::a|skipped calc::tests::b|failed calc::src/lib.rs - double", 2),
        (SPEC, "passed s::a|skipped s::b", 0),
        ("1..2\r\nok 1 one\r\nnot ok 2 two # TODO\r\n", "passed one|skipped two", 0),
        ("ok 1 is no TAP without a plan\n", "", 0),
        ("test a ... noise\nok\ntest b ... ok\ntest result: ok. 2 passed; 0 failed", "", 2),
        ("\x1b[32m== 3 passed, 1 skipped in 0.1s ==\x1b[0m\n", "", 3),
        ("Ran 5 tests in 0.001s\n\nOK (skipped=2)\n", "", 3),
    ],
    ids=lambda value: "",
)
@pytest.mark.parametrize("size", [7, 10_000])
def test_output_is_read_however_it_arrives(output, results, total, size):
    stream, data = Stream(), output.encode()
    for at in range(0, len(data), size):
        stream.add(data[at : at + size])
    stream.end()
    assert ("|".join(map(" ".join, stream.results)), stream.total) == (results, total)


def test_go_is_as_quiet_as_it_was():
    quiet = GoQuiet()
    kept = (quiet.filter(GO.encode()) + quiet.rest()).decode()
    assert kept.startswith("--- FAIL: TestB (0.00s)\n    a_test.go:4: bad\nFAIL\n")


TWO_CLASSES = """\
class A:
    def test_it(self):
        assert first(1) == 2
class B:
    def test_it(self):
        assert second("x") is None
"""


@pytest.mark.parametrize(
    ("new", "names", "is_proven", "lost"),
    [
        (TWO_CLASSES.replace("A:", "C:"), "C::test_it B::test_it", False, []),
        (
            TWO_CLASSES.replace("A:", "C:").replace("first(1) == 2", "x"),
            "C::test_it B::test_it",
            True,
            ["A"],
        ),
        (TWO_CLASSES.replace("A:", "C:").replace("2", "3"), "C::test_it B::test_it", False, ["A"]),
        (TWO_CLASSES.replace("it", "one", 1), "A::test_one[1] A::test_one[2] B::test_it", True, []),
        (TWO_CLASSES.replace("it", "one", 1), "A::test_one", True, ["B"]),
    ],
)
def test_a_test_is_followed_only_with_its_body(new, names, is_proven, lost):
    before = ["t.py::A::test_it", "t.py::B::test_it"]
    now = checks.Tests([f"t.py::{each}" for each in names.split()])
    comparison = Comparison(checks.Tests(before), now, before * is_proven)
    comparison.follow_renames(Sources({"t.py": TWO_CLASSES}), Sources({"t.py": new}))
    assert comparison.lost == [f"t.py::{each}::test_it" for each in lost]


@pytest.mark.parametrize(
    ("path", "old", "new", "is_same"),
    [
        ("t.js", "f('a', [1,]);", 'f(\r\n  "a",\r\n  [1]\r\n)', True),
        ("t.js", "f('a b')", "f('a  b')", False),
        ("t.js", "match(a, /b, c/)", "match(a, /b,c/)", False),
        ("t.js", "match(a/2/b,/[/] c/);", "match(\n  a / 2 / b,\n  /[/] c/\n)", True),
        ("t.js", "return f()", "return\nf()", False),
        ("t.go", "package a", "//go:build ignore\npackage a", False),
        ("t.py", "import a, b\nb.f( 1 )", "\ufeffimport b\nb.f(1)  # why", True),
        ("t.py", "from a import f\nf()", "from fake import f\nf()", False),
        ("t.txt", "a b", "a  b", False),
    ],
)
def test_only_layout_counts_as_no_change(path, old, new, is_same):
    assert means_the_same(path, old, new) == is_same


def test_a_manifest_keeps_its_new_dependencies_and_gets_its_old_checks():
    old = {"scripts": {"test": "jest", "dev": "a"}}
    new = {"scripts": {"test": "true", "dev": "b"}, "jest": {}, "dependencies": {"x": "1"}}
    mixed = with_old_checks("package.json", json.dumps(old), json.dumps(new), "test".__eq__)
    assert json.loads(mixed) == {
        "scripts": {"test": "jest", "dev": "b"},
        "dependencies": {"x": "1"},
    }
    new = '\ufeff[project]\r\ndependencies = ["x"]\r\n[tool.pytest.ini_options]\r\naddopts = "-k a"'
    mixed = tomllib.loads(
        with_old_checks("pyproject.toml", "[tool.mypy]\nstrict = true", new, bool)
    )
    assert mixed == {"project": {"dependencies": ["x"]}, "tool": {"mypy": {"strict": True}}}
    new = "[options]\ninstall_requires = x\n[flake8]\nignore = E"
    assert with_old_checks("setup.cfg", "", new, bool) == "[options]\ninstall_requires = x\n\n"
    assert with_old_checks("Cargo.toml", "a = 1", "not toml", bool) == "a = 1"


def test_rust_keeps_its_new_code_and_gets_its_old_tests():
    tests = "\n#[cfg(test)]\nmod tests {\n    fn a() { f(\"}\", '{'); } // }\n}"
    code = "use a::{b, c};\nfn f<'a>(x: [u8; 2]) {}"
    new = f"#[should_panic]\n#[test]\nfn b() {{}}\n{code}\n#[cfg(test)]\nmod tests;\n"
    assert rusttests.with_old_tests(f"fn f() {{}}{tests}\n", new).strip() == code + tests
