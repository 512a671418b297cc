"""The results that go, cargo and node's runner print, TAP, and other runners' totals."""

import re

from devplane.actors.shared.system.output import TERMINAL_CODES

Result = tuple[str, str]  # a listener's word, and a name
MAX_RESULTS, MAX_LINE = 400_000, 2_000
WORDS = {
    **dict.fromkeys(["ok", "PASS", "pass", "✔"], "passed"),
    **dict.fromkeys(["not ok", "FAIL", "FAILED", "fail", "✖"], "failed"),
}
# Most output holds none of these, and is passed over without being split into lines.
HINT = re.compile(rb"ok|FAIL|PASS|SKIP|pass|fail|test|Running|examples|skip|1\.\.|\xe2")
GO_TEST = re.compile(r"\s*--- (PASS|FAIL|SKIP): (\S+) \(")
GO_PACKAGE = re.compile(r"(ok|FAIL) *\t(\S+)")
GO_JSON = re.compile(r'\{.*?"Action":"(pass|fail|skip)","Package":"([^"]+)","Test":"([^"]+)"')
CARGO_TARGET = re.compile(r" +(?:Running .*/([\w-]+)-[0-9a-f]{16}\)?|Doc-tests (\S+))$")
CARGO_TEST = re.compile(r"test (.+?)(?: \(line \d+\))?(?: - [a-z ]+)? \.\.\. (ok|FAILED|ignored)\b")
CARGO_TOTAL = re.compile(r"test result: \w+\. (\d+) passed; (\d+) failed")
NEXTEST = re.compile(r" +(PASS|FAIL) \[ *[\d.]+s\] (?:\(.*?\) )?(\S+) (\S+)$")
TAP_POINT = re.compile(r"( *)(ok|not ok) \d+ (?:- )?(.*?)(?: # (?:(?i:(skip|todo))|time=).*)?$")
TAP_PLAN = re.compile(r"1\.\.\d+")
NODE_POINT = re.compile(r"( *)([✔✖﹣▶⚠]) (.*?) \([\d.]+ms\)( # .*)?$")
NODE_TOTAL = re.compile(r"ℹ tests \d+")  # noqa: RUF001
A_FILE = re.compile(r"\S+\.[cm]?[jt]sx?")
TOTALS = re.compile(
    r"=* ?(\d+ \w+,? )+in [\d.]+s|\s*Tests:? +\d.*|\s*\d+ (passing|failing)\b"  # pytest, jest
    r"|Ran \d+ tests? in|\d+ examples?, .*|(OK|FAILED) \(.*"  # unittest, rspec
)
RAN = re.compile(r"(\d+) (?:passed|failed|passing|failing|tests? in|examples?)")
NOT_RUN = re.compile(r"(?:skipped|expected failures)=(\d+)|(\d+) pending")


class Stream:
    """One command's output."""

    def __init__(self) -> None:
        self.results: list[Result] = []
        self.total = 0  # of the tests that runners say they ran
        self._partial, self._target, self._is_tap = b"", "", False
        # Results count once their runner's own last line shows that they are results.
        self._go: list[Result] = []
        self._cargo: list[Result] = []
        self._tap, self._node = Points(), Points()

    def add(self, data: bytes) -> None:
        whole, _, partial = (self._partial + data).rpartition(b"\n")
        self._partial = partial[:MAX_LINE]
        held = len(self.results) + len(self._go) + len(self._cargo)
        held += len(self._tap.found) + len(self._node.found)
        if HINT.search(whole) and held < MAX_RESULTS:
            for line in TERMINAL_CODES.sub("", whole.decode("utf-8", "replace")).split("\n"):
                self._read(line[:MAX_LINE].rstrip())

    def end(self) -> None:
        self.add(b"\n")
        self.results += self._tap.take() if self._is_tap else []

    def _read(self, line: str) -> None:
        if found := GO_TEST.match(line):
            self._go.append((WORDS.get(found[1], "skipped"), found[2]))
        elif found := GO_PACKAGE.match(line):
            self.results += [(word, f"{found[2]}::{name}") for word, name in self._go]
            if found[1] == "FAIL" and all(word != "failed" for word, _ in self._go):
                self.results.append(("broken", found[2]))
            self._go = []
        elif found := GO_JSON.match(line) or NEXTEST.match(line):
            self.results.append((WORDS.get(found[1], "skipped"), f"{found[2]}::{found[3]}"))
        elif found := CARGO_TARGET.match(line):
            self._target = f"{found[1] or found[2]}::"
        elif found := CARGO_TOTAL.match(line):
            self.total += (ran := int(found[1][:9]) + int(found[2][:9]))
            # With --nocapture, tests write over one another's lines.
            is_whole = ran == sum(word != "skipped" for word, _ in self._cargo)
            self.results += self._cargo if is_whole else []
            self._cargo = []
        elif found := CARGO_TEST.match(line):
            self._cargo.append((WORDS.get(found[2], "skipped"), self._target + found[1]))
        elif found := TAP_POINT.match(line):
            self._tap.add(*found.groups())
        elif found := NODE_POINT.match(line):
            self._node.add(*found.groups())
        elif TAP_PLAN.match(line):
            self._is_tap = True
        elif NODE_TOTAL.match(line):
            self.results += self._node.take()
        elif found := TOTALS.match(line):
            self.total += sum(int(each[:9]) for each in RAN.findall(found[0]))
            self.total -= sum(int("".join(each)[:9]) for each in NOT_RUN.findall(found[0]))


class Points:
    """Results in which a suite comes after its tests, and is indented less."""

    def __init__(self) -> None:
        self.found: list[tuple[int, str, str]] = []

    def add(self, indent: str, mark: str, title: str, directive: str | None) -> None:
        depth, word = len(indent), "skipped" if directive else WORDS.get(mark, "skipped")
        first = len(self.found)
        while first and self.found[first - 1][0] > depth:
            first -= 1
        if inner := self.found[first:]:
            self.found[first:] = [(depth, said, f"{title}::{name}") for _, said, name in inner]
            if word == "failed" and all(said != "failed" for _, said, _ in inner):
                self.found.append((depth, "broken", title))
        elif depth or not A_FILE.fullmatch(title):
            self.found.append((depth, word, title))
        elif word == "failed":  # node names a file in which no test was reported
            self.found.append((depth, "broken", title))

    def take(self) -> list[Result]:
        taken, self.found = self.found, []
        return [(word, name) for _, word, name in taken]
