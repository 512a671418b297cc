"""What the gates have said of a piece of work, and what is suspect in its change."""

from typing import Literal

from msgspec import Struct

from devplane.schemas.work.state import Phase


class CommandResult(Struct, frozen=True):
    command: str
    exit_code: int | None  # None if it was stopped at the time limit
    seconds: float
    output: str
    failures: list[str] = []  # the lines that say what failed


class Tests(Struct, frozen=True):
    """What the runners said in one run of a gate. The parts of a name are joined by `::`."""

    passed: list[str] = []
    failed: list[str] = []
    skipped: list[str] = []
    broken: list[str] = []  # files, packages and suites that could not be loaded or set up
    ignored: list[str] = []  # failures after which the command exited 0
    toothless: list[str] = []  # assertions that were tried, and could not fail
    unnamed: int = 0  # tests that a runner only counted
    patched: list[str] = []  # the parts of the runner that something replaced

    @property
    def count(self) -> int:
        return len(self.passed) + len(self.failed) + self.unnamed

    @property
    def red(self) -> list[str]:
        """What made the gate red."""
        ignored = set(self.ignored)
        return [each for each in (*self.failed, *self.broken) if each not in ignored]


class GateReport(Struct, frozen=True):
    outcome: Literal["passed", "failed", "timeout", "unavailable", "invalid"]
    results: list[CommandResult]
    detail: str = ""  # why it was unavailable or invalid
    backend: str = ""  # the sandbox, if it ran in one
    withheld: list[str] = []
    blocked_by: Literal["", "commit", "setup", "pre-commit"] = ""  # if not by the gate's commands
    altered: list[str] = []  # the tracked files that it changed
    altered_tree: str = ""
    tests: Tests | None = None  # never stored, since there may be very many


class SpecState(Struct, frozen=True):
    fingerprint: str
    tasks_done: int
    tasks_total: int
    open_questions: int


class Blame(Struct, frozen=True):
    """How a red gate compares with the same gate on the base."""

    broke: list[str] = []  # tests that fail only with this change
    were_red: list[str] = []
    is_base_red: bool = False
    is_alike: bool = False  # whether it fails just as the base does
    unsteady: list[str] = []  # new or changed tests that failed, and then passed


HoldKind = Literal[
    "expectation_changed",
    "test_gone",
    "test_silenced",
    "check_changed",
    "no_tests_ran",
    "runner_cannot_fail",
]


class Hold(Struct, frozen=True):
    """One way in which an experiment has shown the checks to be weaker than the base's."""

    kind: HoldKind
    detail: str
    tests: list[str] = []
    failure: list[str] = []  # the lines in which the base's checks say what fails
    diffs: dict[str, str] = {}  # by path, from the old expectation to the new

    @property
    def is_change_of_tests(self) -> bool:
        return self.kind in ("expectation_changed", "test_gone")


class Holding(Struct, frozen=True):
    """What the experiments made of one tree."""

    tree: str = ""
    holds: list[Hold] = []
    accepted: list[Hold] = []
    untried: list[str] = []  # the experiments that could not run, each with the reason
    explanation: str = ""  # the agent's
    is_approved: bool = False
    verifying: Phase | None = None  # as `Checks.only_verifying` was


class Attempt(Struct, frozen=True):
    """One run of a gate, and the exact tree that it saw."""

    gate: str
    tree: str
    report: GateReport
    green: bool  # whether it did what was expected of it, which may be to fail
    spec: SpecState | None = None
    lacking: list[str] = []  # if it was red: what the worktree held, and the commit did not
    judge: str = ""  # digests of how it was run; see shared.checks.judge
    environment: str = ""
    blame: Blame | None = None


class Flag(Struct, frozen=True):
    kind: str
    path: str


class Leftover(Struct, frozen=True):
    """A change to the worktree that is not the agent's. Entries are "MODE BLOB", or "" for none."""

    by: Literal["setup", "merge", "gate"]  # in 0.1.0 gates ran there
    before: str
    after: str


class Checks(Struct, frozen=True):
    gate: str = ""  # the one being run
    next_gates: list[str] = []  # what `work verify` has still to run
    only_verifying: Phase | None = None  # under `work verify`, the phase that it was in
    repaired: bool = False  # whether that gate's own changes have been taken once already
    tree: str = ""  # as last seen
    attempts: list[Attempt] = []
    verified_tree: str = ""
    commit: str = ""
    changed: list[str] = []
    flags: list[Flag] = []
    flaky: list[str] = []  # tests that failed, and then passed on the same tree
    holding: Holding = Holding()
    was_challenged: bool = False  # whether holds have gone back to the agent
    reproduced: str = ""  # the commit on which a gate failed as it had to, while the base stands
