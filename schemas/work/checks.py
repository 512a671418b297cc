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


class Flag(Struct, frozen=True):
    kind: str
    path: str


class Leftover(Struct, frozen=True):
    """A change that setup or a gate made. Entries are "MODE BLOB", or "" for no file."""

    by: Literal["setup", "gate"]
    before: str
    after: str


class Checks(Struct, frozen=True):
    gate: str = ""  # the one being run
    next_gates: list[str] = []  # what `work verify` has still to run
    only_verifying: Phase | None = None  # under `work verify`, the phase that it was in
    tree: str = ""  # as last seen
    attempts: list[Attempt] = []
    verified_tree: str = ""
    commit: str = ""
    changed: list[str] = []
    flags: list[Flag] = []
