"""What can happen to a piece of work."""

from dataclasses import field

from devplane.actors.shared.plans.fingerprints import Surveyed as Surveyed
from devplane.schemas.github import PullRequest
from devplane.schemas.leanclass import record
from devplane.schemas.plans import Critique, Draft
from devplane.schemas.work import (
    Attempt,
    Flag,
    GateReport,
    Leftover,
    Opened,
    Question,
    TurnResult,
    Usage,
    Verb,
)

BASE_TESTS = "base-tests"  # as an attempt's gate


@record
class Prepared:
    git_dir: str
    included: list[str]
    setup_report: GateReport | None
    leftovers: dict[str, Leftover]


@record
class Seen:
    """The worktree, as the agent left it."""

    tree: str
    leftovers: dict[str, Leftover] = field(default_factory=dict)
    changed: list[str] = field(default_factory=list)
    flags: list[Flag] = field(default_factory=list)
    findings: str = ""
    uncommittable: str = ""
    checkpoints: dict[str, list[str]] = field(default_factory=dict)


@record
class Checked:
    attempt: Attempt
    leftovers: dict[str, Leftover] = field(default_factory=dict)
    altered: list[str] = field(default_factory=list)


@record
class Committed:
    commit: str


@record
class Planned:
    turn: TurnResult
    changed: str = ""
    draft: Draft | None = None
    problem: str = ""  # why there is no draft


@record
class Broke:
    reason: str
    kind: str = "run_failed"


Outcome = (
    Surveyed | Planned | Prepared | Opened | TurnResult | Seen | Checked | Committed | Broke | None
)


@record
class Finished:
    """The stage with this serial is over. None is the outcome of one that has nothing to say."""

    serial: int
    outcome: Outcome
    at: float = 0


@record
class Reported:
    serial: int
    usage: Usage
    stalled: bool


@record
class Overdue:
    """A gate with no time limit has run for as long as a silence that counts as a stall."""

    serial: int


@record
class Heir:
    """The agent that takes over in a handoff."""

    name: str
    argv: list[str]
    is_seen: bool  # whether all its calls reach the rules


@record
class Commanded:
    id: str
    verb: Verb
    force: bool = False
    feedback: str = ""  # from the pull request, for `retry`
    review_key: str = ""
    heir: Heir | None = None


@record
class Vanished:
    merged: bool


@record
class Restarted:
    """What was held only in memory is gone."""


@record
class Asked:
    question: Question


@record
class Answered:
    question_id: str


@record
class Pulled:
    pull: PullRequest


@record
class PlanEdited:
    id: str
    base: str
    draft: Draft


@record
class PlanApproved:
    id: str
    sha256: str
    seen: Surveyed
    at: float


@record
class Critiqued:
    critique: Critique


Event = (
    PlanEdited
    | PlanApproved
    | Critiqued
    | Pulled
    | Finished
    | Reported
    | Overdue
    | Commanded
    | Vanished
    | Restarted
    | Asked
    | Answered
)
