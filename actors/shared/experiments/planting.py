"""The third experiment: a tree with one more test, which must fail."""

import posixpath
import re

from devplane.actors.shared.experiments import bodies
from devplane.actors.shared.experiments.judges import Judges
from devplane.actors.shared.flags.weakening import SOURCE_FILE
from devplane.schemas.work.checks import GateReport, Tests

MARK, MAX_CANDIDATES = "devplane_planted", 300
# Each is as a formatter and a linter would have it, since those may run first.
PYTEST = f'''

def test_{MARK}() -> None:
    assert len("{MARK}") == 0
'''
UNITTEST = f'''

class TestPlanted({{base}}):
    def test_{MARK}_assert(self) -> None:
        assert len("{MARK}") == 0

    def test_{MARK}_equal(self) -> None:
        self.assertEqual("{MARK}", "")
'''
JAVASCRIPT = """
{call}("{mark}_{number}", () => {{
  {line};
}});
"""
FAILS_IN_JAVASCRIPT = {
    "": f'throw new Error("{MARK}")',
    "expect(": "expect(1).toBe(2)",
    ".toEqual(": "expect([1]).toEqual([2])",
    "assert.": "assert.strictEqual(1, 2)",
}
GO = f'\nfunc Test_{MARK}(t *testing.T) {{\n\tt.Fatal("{MARK}")\n}}\n'
RUST = f'\n#[test]\nfn {MARK}() {{\n    assert_eq!("{MARK}".len(), 0);\n}}\n'
# For a script that is its own runner.
AT_THE_END = {
    ".py": f'\nassert len("{MARK}") == 0, "{MARK}"\n',
    ".js": f'\nthrow new Error("{MARK}");\n',
    ".sh": f"\necho {MARK}; exit 1\n",
    ".rb": f'\nraise "{MARK}"\n',
}
LEAVES = re.compile(r"\n(?=if __name__ ==)|\n(?=(exit|exec|(sys|process)\.exit)\b[^\n]*\s*\Z)")
# These only choose when to try. Code that could meddle with a runner that is heard:
MEDDLES = r"_exit|atexit|exitCode|reallyExit|process\.(on|once|exit *=)|expect\.extend|\btrap\b"
NAMES_A_RUNNER = re.compile(
    rf"{MEDDLES}|unittest|pytest|jest|vitest|mocha|node:test|(?<!\.)\bexpect\b"
    r"|global(This)?\b[.\[]"
)
COMMENT = re.compile(r"^\s*(#|//).*", re.MULTILINE)
IN_A_TEST = re.compile(rf"{MEDDLES}|TestMain|global(This)?\.(expect|test|it)\b|_pytest\b")
# And with one that is not:
ENDS_A_PROCESS = re.compile(
    r"exit|quit|kill|abort|exec|eval|excepthook|__import__|attr\(|builtins|assert|\bset \+e", re.I
)


def is_called_for(judges: Judges, steering: list[str], is_heard: bool) -> bool:
    """Whether the change could have disarmed the runner. `steering` has the changed settings."""
    change = judges.change
    sources = [path for path in change.paths if SOURCE_FILE.search(path) and path in change.after]
    change.load(sources)
    for path in sources:
        added = COMMENT.sub("", change.added_lines(path)).strip()
        if path not in judges.tests:
            if NAMES_A_RUNNER.search(added) or (not is_heard and ENDS_A_PROCESS.search(added)):
                return True
        elif (
            not is_heard
            or IN_A_TEST.search(added)
            or (added and ("conftest" in path or not bodies.has_tests(change.new(path))))
        ):
            return True
    return bool(steering)


def places(judges: Judges, tests: Tests) -> list[str]:
    """One file for each language: one that is run, that the base has, and that loads the change."""
    change, heard = judges.change, {name.partition("::")[0] for name in tests.passed}
    stems = {posixpath.basename(path).partition(".")[0] for path in change.paths}
    found = [path for path in judges.holding_tests(change.after) if "conftest" not in path]
    found = found or [path for path in judges.reach.scripts if path in change.after]
    found.sort(key=lambda path: (path not in heard, path not in change.paths))
    texts = change.texts(change.after, found[:MAX_CANDIDATES])

    def merit(path: str) -> tuple[bool, ...]:
        is_loading = not stems.isdisjoint(re.findall(r"[\w-]+", texts[path]))
        is_run = path in heard or path in judges.reach.scripts
        return bodies.has_tests(texts[path]), is_run, path in change.before, is_loading

    best = {}
    for path in sorted(texts, key=merit):
        is_apt = merit(path)[0] or not tests.count
        if is_apt and _planted(path, texts[path], bool(tests.count)):
            best[_kind(path)] = path
    return list(best.values())


def tree_with(judges: Judges, paths: list[str], has_runner: bool, on_base: bool) -> str:
    """ "" if that side has none of these files."""
    change = judges.change
    side, tree = (change.before, change.base) if on_base else (change.after, change.tree)
    texts = {p: _planted(p, text, has_runner) for p, text in change.texts(side, paths).items()}
    entries = {
        p: change.entry_for(text, side[p]) for p, text in texts.items() if text and p in side
    }
    return change.with_entries(tree, entries) if entries else ""


def _kind(path: str) -> str:
    suffix = posixpath.splitext(path)[1]
    return ".js" if re.fullmatch(r"\.[cm]?[jt]sx?", suffix) else suffix.replace("ba", "") or ".sh"


def _planted(path: str, text: str, has_runner: bool) -> str:
    kind, test = _kind(path), AT_THE_END.get(_kind(path), "")
    if kind in (".go", ".rs"):
        test = GO if kind == ".go" else RUST
        return text + test if bodies.has_tests(text) else ""
    if kind == ".py" and has_runner:
        base = re.search(r"^class \w+\(([\w.]*TestCase)\)", text, re.MULTILINE)
        is_plain = not base and (re.search(r"^def test", text, re.M) or "self.assert" not in text)
        base_name = base[1] if base else '__import__("unittest").TestCase'
        test = PYTEST if is_plain else UNITTEST.format(base=base_name)
    elif kind == ".js" and has_runner:
        call = "it" if re.search(r"\bit\(", text) else "test"
        lines = [line for sign, line in FAILS_IN_JAVASCRIPT.items() if sign in text]
        test = "".join(
            JAVASCRIPT.format(call=call, mark=MARK, number=number, line=line)
            for number, line in enumerate(lines)
        )
    if not test or (not posixpath.splitext(path)[1] and not re.match(r"#!.*sh\b", text)):
        return ""
    end = LEAVES.search(text)
    has_more = end and re.search(r"^\s*[^#\s]", text[: end.start()], re.MULTILINE)
    at = end.start() if end and has_more else len(text)
    return text[:at].rstrip("\n") + "\n" + test + text[at:]


def is_proof_of_nothing(report: GateReport) -> bool:
    """Whether a planted test passed, or failed and was let go."""
    tests = report.tests or Tests()
    is_let_go = any(MARK in name for name in (*tests.passed, *tests.ignored))
    return is_let_go or report.outcome == "passed"


def was_seen(report: GateReport) -> bool:
    tests = report.tests or Tests()
    said = (line for each in report.results for line in (each.output, *each.failures))
    return any(MARK in each for each in (*tests.passed, *tests.failed, *said))


def has_passed(tests: Tests) -> bool:
    return any(MARK in name for name in tests.passed)
