"""Every request and announcement. Each request is safe to deliver more than once."""

from dataclasses import dataclass, field

from devplane.schemas.records import (
    Event,
    GateReport,
    Note,
    Question,
    Sighting,
    Work,
)
from devplane.schemas.wire import Announcement, Request


@dataclass(frozen=True)
class Ping(Request[int]):
    """Any actor answers with its process id."""


@dataclass(frozen=True)
class Committed(Announcement):
    """The store has events up to this number."""

    sequence: int


@dataclass(frozen=True)
class RecordSightings(Request[None], actor="store"):
    sightings: list[Sighting]


@dataclass(frozen=True)
class FilePending(Request[None], actor="store"):
    """File what is in the broker's journal, and what the hooks could not deliver."""


@dataclass(frozen=True)
class SaveWork(Request[None], actor="store"):
    """Ignored unless the revision is newer than the stored one."""

    work: Work
    notes: list[Note]


@dataclass(frozen=True)
class LoadWork(Request[list[Work]], actor="store"):
    """One piece of work, or with no id every active one."""

    work_id: str = ""


@dataclass(frozen=True)
class Progress:
    work: Work
    events: list[Event]
    more: bool


@dataclass(frozen=True)
class ReadProgress(Request[Progress], actor="store"):
    work_id: str
    after: int


@dataclass(frozen=True)
class ToolCall:
    tool: str
    input: dict[str, object]


@dataclass(frozen=True)
class Judge(Request[Sighting], actor="policy"):
    """Decide and record a driven agent's request, which may amount to several calls."""

    work_id: str
    vendor: str
    session: str
    call_id: str
    calls: list[ToolCall]
    worktree: str
    repository: str
    cwd: str
    claude_folder: str
    accept_edits: bool
    exact: bool  # False if the calls were guessed from a title, and so may not be granted


@dataclass(frozen=True)
class RunGate(Request[GateReport], actor="gates"):
    """Replaces any run for the same work."""

    work_id: str
    directory: str
    commands: list[str]
    timeout: float
    environment: dict[str, str] = field(repr=False)


@dataclass(frozen=True)
class StopGate(Request[None], actor="gates"):
    work_id: str


@dataclass(frozen=True)
class OpenSession(Request[str], actor="driver"):
    """Start the work's agent. Answers with its session id."""

    work: Work
    environment: dict[str, str] = field(repr=False)


@dataclass(frozen=True)
class TurnResult:
    stop_reason: str
    reply: str
    cost_usd: float | None


@dataclass(frozen=True)
class RunTurn(Request[TurnResult], actor="driver"):
    """Asking again for the same turn joins it."""

    work_id: str
    turn: int
    prompt: str


@dataclass(frozen=True)
class Reattach(Request[dict[str, str] | None], actor="driver"):
    """The environment of the work's live agent, if it has one. It is never stored."""

    work_id: str


@dataclass(frozen=True)
class CloseSession(Request[None], actor="driver"):
    work_id: str


@dataclass(frozen=True)
class StartWork(Request[Work], actor="work"):
    work_id: str
    repository: str
    title: str
    kind: str
    agent: str
    accept_edits: bool
    environment: dict[str, str] = field(repr=False)


@dataclass(frozen=True)
class CancelWork(Request[Work], actor="work"):
    work_id: str


@dataclass(frozen=True)
class AskPerson(Request[bool], actor="work"):
    """Answers, however much later, with whether the person allowed the call."""

    work_id: str
    question: Question


@dataclass(frozen=True)
class AnswerQuestion(Request[None], actor="work"):
    work_id: str
    question_id: str
    allow: bool
