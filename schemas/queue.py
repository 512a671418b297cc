"""The landing queue of one base branch. It names work by id; who is in it is the work's to say."""

from typing import Literal

from msgspec import Struct

from devplane.schemas.work.checks import GateReport

TRIES = 2  # of a tree that is red


class Entry(Struct, frozen=True):
    id: str
    commit: str
    judge: str  # a digest of the check that must pass, and of how it is run
    changed: list[str] = []
    proven_tree: str = ""  # on which the work's own gate passed, under the same judge
    proven_in: str = ""  # a digest of that gate's environment
    is_urgent: bool = False
    is_forced: bool = False
    obstacle: str = ""  # in a person's checkout
    commands: list[str] = []  # of its judge
    ticks: bool = False  # whether it has a task file, in which no person has edits


class Merge(Struct, frozen=True):
    """A piece of work on top of a commit. One with conflicts has no commit."""

    commit: str = ""
    tree: str = ""
    conflicts: list[str] = []


class Verdict(Struct, frozen=True):
    is_green: bool
    environment: str
    tries: int = 1  # 0 if the check could not run on it
    tests: list[str] = []  # that failed, where their names are known
    report: GateReport | None = None  # of the last try, if that was red


class Car(Struct, frozen=True):
    entry: Entry
    merge: Merge


class Move(Struct, frozen=True):
    """Taking the branch from `old` to the last car."""

    old: str
    cars: list[Car]
    is_green: bool  # which only a forced piece need not be

    @property
    def new(self) -> str:
        return self.cars[-1].merge.commit


class Line(Struct, frozen=True):
    """Where one piece stands, for a person."""

    id: str
    state: Literal["queued", "checking", "landing", "repairing", "waiting", "paused"]
    reason: str = ""


class Queue(Struct, frozen=True):
    id: str
    repository: str
    branch: str
    revision: int = 0
    tip: str = ""
    tree: str = ""
    environment: str = ""
    entries: list[Entry] = []
    repairing: dict[str, list[str]] = {}  # the files of each piece that is with its agent
    merges: dict[str, Merge] = {}  # by the commit beneath, and the work's
    verdicts: dict[str, Verdict] = {}  # by judge and tree, oldest first
    suspects: list[str] = []  # those whose files a failure has named
    unrunnable: dict[str, str] = {}  # why, for each piece on which alone the check cannot run
    moving: Move | None = None  # stored before the branch is touched
    runs: int = 0  # of checks, ever
    lines: list[Line] = []
    doing: str = ""  # what is being checked, in words
