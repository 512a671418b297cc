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


class GateReport(Struct, frozen=True):
    outcome: Literal["passed", "failed", "timeout", "unavailable", "invalid"]
    results: list[CommandResult]
    detail: str = ""  # why it was unavailable or invalid
    backend: str = ""  # the sandbox, if it ran in one
    withheld: list[str] = []
    blocked_by: Literal["", "commit", "setup", "pre-commit"] = ""  # if not by the gate's commands
    altered: list[str] = []  # the tracked files that it changed
    altered_tree: str = ""


class SpecState(Struct, frozen=True):
    fingerprint: str
    tasks_done: int
    tasks_total: int
    open_questions: int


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


class Flag(Struct, frozen=True):
    kind: str
    path: str


class Leftover(Struct, frozen=True):
    """A change to the worktree that is not the agent's. Entries are "MODE BLOB", or "" for none."""

    by: Literal["setup", "gate"]  # in 0.1.0 gates ran there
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
