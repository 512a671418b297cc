"""The record of a piece of work's plan. Its text is in files of its own, named by their hash."""

from typing import Literal

from msgspec import Struct


class PlanStep(Struct, frozen=True):
    text: str
    names: list[str]  # whatever in it could be a path
    files: list[str]  # those of them that plainly are
    gates: list[str]  # the gates that it names, or whose commands it quotes


class Revision(Struct, frozen=True):
    sha256: str
    at: float
    by: Literal["agent", "person"]


class Draft(Struct, frozen=True):
    """A revision that has been published, and what it says."""

    revision: Revision
    steps: list[PlanStep]
    open_questions: list[str]


class Surveyed(Struct, frozen=True):
    """A look at the worktree that a plan is for."""

    tree: str
    fingerprint: str
    changed: str = ""  # since the plan's own fingerprint, in words


class Approval(Struct, frozen=True):
    sha256: str
    worktree: str
    fingerprint: str
    at: float
    used: bool = False  # whether the run that it was given for has begun


class Opinion(Struct, frozen=True):
    text: str
    usd: float = 0


class Critique(Struct, frozen=True):
    sha256: str
    agent: str
    text: str


class Plan(Struct, frozen=True):
    tree: str = ""  # that it is made for
    fingerprint: str = ""  # of that tree, the branch, and the ignored files
    revisions: list[Revision] = []
    steps: list[PlanStep] = []
    open_questions: list[str] = []
    critique: Critique | None = None
    approval: Approval | None = None
    checkpoints: dict[str, list[str]] = {}  # path: entry before, after

    @property
    def sha256(self) -> str:
        return self.revisions[-1].sha256 if self.revisions else ""
