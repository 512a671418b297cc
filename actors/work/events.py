"""What can happen to a piece of work, and what it can ask for in return."""

from dataclasses import dataclass, field

from devplane.schemas.messages import TurnResult
from devplane.schemas.records import Attempt, Flag, GateReport, Question


@dataclass(frozen=True)
class Prepared:
    git_dir: str
    setup_report: GateReport | None
    leftovers: dict[str, str]


@dataclass(frozen=True)
class SessionOpened:
    session: str


@dataclass(frozen=True)
class TurnEnded:
    turn: int
    result: TurnResult


@dataclass(frozen=True)
class Checked:
    turn: int
    attempt: Attempt
    settled_tree: str
    leftovers: dict[str, str] = field(default_factory=dict)
    flags: list[Flag] = field(default_factory=list)


@dataclass(frozen=True)
class Committed:
    commit: str


@dataclass(frozen=True)
class Released:
    pass


@dataclass(frozen=True)
class Broke:
    reason: str


@dataclass(frozen=True)
class Cancelled:
    pass


@dataclass(frozen=True)
class Asked:
    question: Question


@dataclass(frozen=True)
class Answered:
    question_id: str


Event = (
    Prepared
    | SessionOpened
    | TurnEnded
    | Checked
    | Committed
    | Released
    | Broke
    | Cancelled
    | Asked
    | Answered
)


@dataclass(frozen=True)
class Prepare:
    pass


@dataclass(frozen=True)
class OpenSession:
    pass


@dataclass(frozen=True)
class Prompt:
    turn: int
    text: str


@dataclass(frozen=True)
class Check:
    turn: int


@dataclass(frozen=True)
class Commit:
    tree: str


@dataclass(frozen=True)
class Release:
    pass


Effect = Prepare | OpenSession | Prompt | Check | Commit | Release
