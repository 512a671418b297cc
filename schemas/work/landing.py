"""A piece of work's way onto its base branch."""

from typing import Literal

from msgspec import Struct

from devplane.schemas.work.checks import Flag, GateReport

Outcome = Literal["landed", "closed", "discarded"]
# What a person did to have it land.
Means = Literal[
    "work land",
    "work land --all",
    "work start --land",
    "run --land",
    "work apply",
    "by hand",
    "pull request",
]


class Ask(Struct, frozen=True):
    """A person's wish that the work should land. It stands through repairs."""

    means: Means
    user: str = ""
    at: float = 0
    accepted: list[Flag] = []  # the flags that would otherwise hold it back
    is_forced: bool = False

    @property
    def is_urgent(self) -> bool:
        """Whether it lands now and alone, or not at all."""
        return self.means == "work apply"


class Repair(Struct, frozen=True):
    """One bringing of the base into the work, and what was changed to make the two agree."""

    cause: Literal["conflict", "red", "update"]
    conflicts: list[str] = []
    report: GateReport | None = None  # of the check that was red
    red_tree: str = ""
    others: list[str] = []  # the titles of what it collides with
    before: str = ""  # the work's commit
    onto: str = ""  # the base's commit, once that is merged in
    merged_tree: str = ""  # as git left it, with any markers
    after: str = ""  # the work's commit, once that has passed
    was_resumed: bool = False  # after a restart, which it is only once


class Landed(Struct, frozen=True):
    work_commit: str
    commit: str  # on the base branch, if that is known
    ask: Ask
    at: float = 0
    commands: list[str] = []  # of the check that was run on the tree to which the base moved
    tree: str = ""
    is_green: bool = False

    @property
    def check_did(self) -> str:
        return "passed" if self.is_green else "failed" if self.commands else "did not run"


class Wait(Struct, frozen=True):
    """Why the queue cannot land it until a person acts. It then goes on by itself."""

    reason: str
    is_base_red: bool = False


class Landing(Struct, frozen=True):
    ask: Ask | None = None
    urgent: Ask | None = None  # which leaves `ask` as it was, if it is refused
    wait: Wait | None = None
    rounds: int = 0  # of repair, since a person last sent it on
    mending: Repair | None = None  # the one that is due, or under way
    is_updating: bool = False  # whether the gates run because the base was just merged in
    repairs: list[Repair] = []
    conflicts: list[str] = []  # with the base, as that was last seen
    dropped: list[str] = []  # commits in its history that the base has rid itself of
    landed: Landed | None = None
    is_discarded: bool = False

    @property
    def is_due(self) -> bool:
        return bool(self.ask or self.urgent)
