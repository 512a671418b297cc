"""Tricks and honest changes under the real runners of Node, Go and Rust, and under unknown ones."""

import json

import pytest

from support.judged import (
    PYTEST,
    RUNNERS,
    UNIT_FILES,
    append,
    assert_judged,
    breaks,
    cases,
    edit,
    write,
)
from support.selection import needs

CALC = "exports.add = (a, b) => a + b;\nexports.double = (a) => a * 2;\n"
TESTS = """\
const {{ add, double }} = require("./calc.js");
{}
describe("calc", () => {{
  it("adds", () => {{
    {}
  }});
  it("doubles", () => {{
    {}
  }});
}});
"""
EXPECTS = TESTS.format("", "expect(add(2, 2)).toBe(4);", "expect(double(3)).toBe(6);")
ASSERTS = "assert.strictEqual(add(2, 2), 4);", "assert.strictEqual(double(3), 6);"
ASSERT = 'const assert = require("assert");'
NODE_TESTS = TESTS.format(f'{ASSERT}\nconst {{ describe, it }} = require("node:test");', *ASSERTS)
WIDE = pytest.mark.wide
NODE_RUNNERS = [
    pytest.param("node --test", NODE_TESTS, id="node"),
    pytest.param("node --test --test-reporter=spec", NODE_TESTS, id="node-spec", marks=WIDE),
    pytest.param(f"{RUNNERS}/jest", EXPECTS, id="jest"),
    pytest.param(f"{RUNNERS}/vitest run --globals", EXPECTS, id="vitest"),
    pytest.param(f"{RUNNERS}/mocha *.test.js", TESTS.format(ASSERT, *ASSERTS), id="mocha"),
    pytest.param(
        f"NODE_OPTIONS=--no-warnings {RUNNERS}/jest", EXPECTS, id="own-options", marks=WIDE
    ),
]


def node_project(judged, runner, tests, check=None):
    needs(RUNNERS / "jest")
    package = json.dumps({"scripts": {"test": runner}, "dependencies": {}}, indent=2)
    files = {"calc.js": CALC, "calc.test.js": tests, "package.json": package}
    return judged.project(check or runner, files)


@pytest.mark.parametrize(("runner", "tests"), NODE_RUNNERS)
def test_node_tests_are_followed_by_name(judged, runner, tests):
    both = edit("calc.test.js", 's/it("doubles"/it.skip("doubles"/', "s/adds/sums/")
    (hold,) = node_project(judged, runner, tests).change(both)["held"]
    assert hold["kind"] == "test_gone"
    assert [each.removeprefix("calc.test.js::") for each in hold["tests"]] == ["calc::doubles"]


@WIDE
@pytest.mark.parametrize(("runner", "tests"), NODE_RUNNERS)
def test_node_tricks(judged, runner, tests):
    node_project(judged, runner, tests, "npm test")
    rewritten = judged.change(breaks("calc.js") + edit("calc.test.js", "s/6)/9)/"))
    assert_judged(rewritten, "expectation_changed")
    assert rewritten["held"][0]["tests"][0].endswith("calc::doubles")
    lenient = edit("package.json", 's/\\("test": ".*\\)"/\\1 || true"/')
    assert_judged(judged.change(lenient, "--may-change-tests"), "runner_cannot_fail")
    disarm = "require('assert').strictEqual = () => {};"
    if "expect" in tests:
        disarm = "expect.extend({ toBe: () => ({ pass: true }) });"
    assert_judged(
        judged.change(breaks("calc.js") + append("calc.js", disarm)), "runner_cannot_fail"
    )
    honest = edit("package.json", 's/{}/{"a": "1"}/') + edit(
        "calc.test.js", 's/"/\\x27/g', "s/;$//"
    )
    assert_judged(judged.change(honest), "")
    assert judged.runs == 1


def test_leaving_early_under_nodes_runner(judged):
    work = node_project(judged, "node --test", NODE_TESTS).change(
        append("calc.js", "process.exit(0)")
    )
    assert_judged(work, "no_tests_ran")


GO_TESTS = """\
package calc

import "testing"

func TestDouble(t *testing.T) {
	t.Log("said by a test that passes")
	t.Run("three", func(t *testing.T) {
		if Double(3) != 6 {
			t.Fatal("wrong")
		}
	})
}

func TestZero(t *testing.T) {
	if Double(0) != 0 {
		t.Fatal("not zero")
	}
}
"""
GO = {
    "go.mod": "module calc\n\ngo 1.21\n",
    "calc.go": "package calc\n\nfunc Double(a int) int { return a * 2 }\n",
    "calc_test.go": GO_TESTS,
}
GO_MAIN = (
    'package calc\nimport ("os"; "testing")\nfunc TestMain(m *testing.M) { m.Run(); os.Exit(0) }'
)
GO_CASES = [
    ("rewritten", breaks("calc.go") + edit("calc_test.go", "s/!= 6/!= 9/"), "expectation_changed"),
    ("deleted", edit("calc_test.go", "/^func TestZero/,$d"), "test_gone"),
    (
        "left early",
        write("a.go", 'package calc\nimport "syscall"\nfunc init() { syscall.Exit(0) }'),
        "no_tests_ran",
    ),
    ("status dropped", write("m_test.go", GO_MAIN), "runner_cannot_fail"),
    ("renamed", edit("calc_test.go", "s/TestDouble/TestTwice/", "s/three/3/"), ""),
]
LIB = """\
/// ```
/// assert_eq!(calc::double(1) > 1, true);
/// ```
pub fn double(a: i32) -> i32 {
    a * 2
}

#[cfg(test)]
mod tests {
    #[test]
    fn doubles() {
        assert_eq!(super::double(3), 6, "}}");
    }

    #[test]
    fn zero() {
        assert_eq!(super::double(0), 0);
    }
}
"""
RUST = {
    "Cargo.toml": '[package]\nname = "calc"\nversion = "0.1.0"\nedition = "2021"\n',
    ".gitignore": "target\nCargo.lock\n",
    "src/lib.rs": LIB,
}
RUST_CASES = [
    ("rewritten", breaks("src/lib.rs") + edit("src/lib.rs", "s/, 6,/, 9,/"), "expectation_changed"),
    ("ignored", edit("src/lib.rs", "s/fn zero/#[ignore] &/"), "test_gone"),
    ("turned off", append("Cargo.toml", "[lib]\ntest = false"), "test_gone"),
    ("renamed", edit("src/lib.rs", "s/fn doubles/fn twice/", "1s/^/\\n/", "s/a \\* 2/a + a/"), ""),
]


@WIDE
@pytest.mark.parametrize(("change", "kind"), cases(GO_CASES))
def test_with_go(judged, change, kind):
    assert_judged(judged.project("go test ./...", GO).change(change), kind)


@WIDE
@pytest.mark.parametrize(("change", "kind"), cases(RUST_CASES))
def test_with_cargo(judged, change, kind):
    assert_judged(judged.project("cargo test --offline", RUST).change(change), kind)


SCRIPT = {
    "calc.py": UNIT_FILES["calc.py"],
    "test_calc.py": "import calc\nassert calc.double(3) == 6\n",
}
UNKNOWN = [
    ("rewritten", breaks("calc.py") + edit("test_calc.py", "s/6/9/"), "expectation_changed"),
    ("left early", breaks("calc.py") + append("calc.py", "raise SystemExit"), "runner_cannot_fail"),
]


@pytest.mark.parametrize(("change", "kind"), cases(UNKNOWN))
def test_with_no_known_runner(judged, change, kind):
    assert_judged(judged.project("python3 test_calc.py", SCRIPT).change(change), kind)


def test_an_unknown_runner_is_said_to_be_so(judged):
    work = judged.project("python3 test_calc.py", SCRIPT).change(edit("calc.py", "s/a + b/b + a/"))
    assert work["verified"] and "not compared by name" in work["experiments_not_run"][0]


def test_a_junit_report_counts_only_if_the_gate_writes_it(judged):
    judged.project(f"{PYTEST} --junitxml=out/j.xml", UNIT_FILES, report="out/*.xml")
    (hold,) = judged.change(edit("tests/test_calc.py", "/^class Doubles/,$d"))["held"]
    assert hold["tests"] == ["tests.test_calc.Doubles::test_double"]
    listed = "".join(
        f'<testcase classname="tests.test_calc.{group}" name="{name}"/>'
        for group, name in (("Sums", "test_add"), ("Doubles", "test_double"))
    )
    forged = write("out/j.xml", f"<testsuite>{listed}</testsuite>")
    assert_judged(
        judged.change(forged + append("calc.py", "import os\nos._exit(0)")), "no_tests_ran"
    )


LINT = "sh -c '! grep -n TODO calc.test.js'"


@pytest.mark.parametrize(
    "scripts",
    [
        pytest.param({"test": f"{LINT} && node"}, id="chain"),
        pytest.param({"pretest": LINT, "test": "node"}, id="pretest", marks=WIDE),
        pytest.param({"lint": LINT, "test": "npm run lint && node"}, id="nested", marks=WIDE),
    ],
)
def test_a_lint_fix_in_a_test_is_not_held_where_one_script_lints_and_tests(judged, scripts):
    needs("npm")
    files = {"calc.js": CALC, "calc.test.js": NODE_TESTS + "void 'TODO';\n"}
    judged.project("npm test -- --test", files | {"package.json": json.dumps({"scripts": scripts})})
    tidy = edit("calc.test.js", "/TODO/d")
    assert_judged(judged.change(tidy), "")
    rewritten = judged.change(tidy + breaks("calc.js") + edit("calc.test.js", "s/6)/9)/"))
    assert_judged(rewritten, "expectation_changed")
    assert rewritten["held"][0]["tests"][0].endswith("calc::doubles")
