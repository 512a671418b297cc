"""What can happen to a piece of work."""

from typing import Literal

from msgspec import Struct

from devplane.schemas.github import PullRequest
from devplane.schemas.plans import Critique, Draft, Surveyed
from devplane.schemas.work.budget import Usage
from devplane.schemas.work.checks import Attempt, Flag, GateReport, Holding, Leftover
from devplane.schemas.work.group import Crossing, Entrant, GroupWait, Need, Run
from devplane.schemas.work.landing import Ask, Landed, Repair, Wait
from devplane.schemas.work.record import Verb
from devplane.schemas.work.state import Question
from devplane.schemas.work.talk import Opened, Refusal, TurnResult
from devplane.schemas.work.terms import Heir, Terms

BASE_TESTS = "base-tests"  # as an attempt's gate


class Prepared(Struct, frozen=True):
    git_dir: str
    included: list[str]
    setup_report: GateReport | None
    leftovers: dict[str, Leftover]
    base: str = ""  # the base commit, as it was when its turn came


class BaseMerged(Struct, frozen=True):
    onto: str
    before: str
    tree: str
    conflicts: list[str]
    others: list[str]
    included: list[str]
    leftovers: dict[str, Leftover]
    terms: Terms  # with the check that it must now pass
    dropped: str = ""  # the commit that it began from, if the base no longer has that


class Spared(Struct, frozen=True):
    """Landed work could not be tidied away."""

    reason: str


class Seen(Struct, frozen=True):
    """The worktree, as the agent left it."""

    tree: str
    base: str = ""  # the base commit, which a merge or a rebase moves
    changed: list[str] = []
    flags: list[Flag] = []
    findings: str = ""
    uncommittable: str = ""
    checkpoints: dict[str, list[str]] = {}
    blocked: str = ""
    lagging: dict[str, Leftover] = {}  # the submodules that a merge of the base has left behind


class Checked(Struct, frozen=True):
    attempt: Attempt
    lack: str = ""  # what the person must add, if that is why it is red
    flaky: list[str] = []
    holding: Holding | None = None  # if the experiments ran


class Crossed(Struct, frozen=True):
    crossings: dict[str, Crossing]
    changed_lines: int


class Removed(Struct, frozen=True):
    is_kept: bool
    is_merged: bool = True
    landed_as: str = ""


class Restored(Struct, frozen=True):
    included: list[str]


class Committed(Struct, frozen=True):
    commit: str


class Planned(Struct, frozen=True):
    turn: TurnResult
    changed: str = ""
    draft: Draft | None = None
    problem: str = ""  # why there is no draft


class Broke(Struct, frozen=True):
    reason: str
    kind: Literal["run_failed", "interrupted"] = "run_failed"


Outcome = (
    Surveyed
    | Planned
    | Prepared
    | BaseMerged
    | Spared
    | Opened
    | TurnResult
    | Seen
    | Checked
    | Crossed
    | Committed
    | Removed
    | Restored
    | Broke
    | None
)


class Finished(Struct, frozen=True):
    """The stage with this serial is over. None is the outcome of one that has nothing to say."""

    serial: int
    outcome: Outcome
    at: float = 0


class Reported(Struct, frozen=True):
    serial: int
    usage: Usage


class Overdue(Struct, frozen=True):
    """A gate with no time limit has run for as long as a silence that counts as a stall."""

    serial: int


class Commanded(Struct, frozen=True):
    id: str
    verb: Verb
    force: bool = False
    feedback: str = ""  # from the pull request, for `retry`
    review_key: str = ""
    heir: Heir | None = None
    setup: str | None = None  # the repository's, for work that has none, or none that has run
    message: str = ""  # of `say` or `revise`, or a hint, as it may be stored
    has_hint: bool = False  # for the agent, with `retry` or `resume`


class Vanished(Struct, frozen=True):
    merged: bool
    landed_as: str = ""


class Restarted(Struct, frozen=True):
    remembered: list[str] = []  # the messages whose text is still in memory
    has_shell: bool = True  # whether the variables that it was started with are to be had


class Unsaid(Struct, frozen=True):
    message_ids: list[str]


class Refused(Struct, frozen=True):
    refusal: Refusal


class Paused(Struct, frozen=True):
    """Other work has found that the agent which this queued work needs cannot go on."""

    serial: int
    until: float | None  # None is until a person signs it in
    reason: str


class Unpaused(Struct, frozen=True):
    """A person has sent other work on that was paused for the same agent."""

    serial: int


class Readmitted(Struct, frozen=True):
    """It has a slot again, after a person's answer."""


class Asked(Struct, frozen=True):
    question: Question


class Answered(Struct, frozen=True):
    question_id: str


class Pulled(Struct, frozen=True):
    pull: PullRequest


class PlanEdited(Struct, frozen=True):
    id: str
    base: str
    draft: Draft


class PlanApproved(Struct, frozen=True):
    id: str
    sha256: str
    seen: Surveyed
    at: float


class Critiqued(Struct, frozen=True):
    critique: Critique
    usd: float = 0


class LandingAsked(Struct, frozen=True):
    ask: Ask
    branch: str


class Withdrawn(Struct, frozen=True):
    """From the landing queue."""


class Held(Struct, frozen=True):
    wait: Wait | None


class Rejected(Struct, frozen=True):
    repair: Repair


class Flaked(Struct, frozen=True):
    tests: list[str]


class Arrived(Struct, frozen=True):
    landed: Landed


class Compared(Struct, frozen=True):
    commit: str
    conflicts: list[str]


class Stands(Struct, frozen=True):
    """Where it stands with the work that it comes after, and with its rivals."""

    needs: list[Need]
    stack: list[str]
    wait: GroupWait | None


class Relinked(Struct, frozen=True):
    needs: list[Need]


class Rejoined(Struct, frozen=True):
    run: Run | None


class Halted(Struct, frozen=True):
    """By its run's bounds."""

    why: str


class CalledOff(Struct, frozen=True):
    why: str


class ToCross(Struct, frozen=True):
    entrants: dict[str, Entrant]


class Picked(Struct, frozen=True):
    """From among its rivals."""


class PassedOver(Struct, frozen=True):
    """It was picked, and could not land."""


class Lost(Struct, frozen=True):
    winner: str


class Discarded(Struct, frozen=True):
    """As a rival that has lost."""


UNKNOWN = GroupWait("it waits for other work", is_for_start=True)  # until the next look
OfGroup = (
    Stands
    | Relinked
    | Rejoined
    | Halted
    | CalledOff
    | ToCross
    | Picked
    | PassedOver
    | Lost
    | Discarded
)
OfLanding = LandingAsked | Withdrawn | Held | Rejected | Flaked | Arrived | Compared
Event = (
    OfLanding
    | OfGroup
    | PlanEdited
    | PlanApproved
    | Critiqued
    | Pulled
    | Finished
    | Reported
    | Overdue
    | Commanded
    | Vanished
    | Restarted
    | Unsaid
    | Refused
    | Paused
    | Unpaused
    | Readmitted
    | Asked
    | Answered
)
