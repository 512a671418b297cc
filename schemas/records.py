"""What is stored. New fields need defaults, since older rows lack them."""

from dataclasses import dataclass, field
from typing import Literal

VerdictName = Literal["deny", "ask", "allow", "none"]
Channel = Literal["PreToolUse", "PermissionRequest", "driver", "person"]
Phase = Literal["ready", "implement", "verify", "review", "human", "done", "failed", "cancelled"]
Level = Literal["critical", "high", "normal"]
Tone = Literal["plain", "good", "warn", "bad", "quiet"]


@dataclass(frozen=True)
class Sighting:
    """One host's view of one tool call. Several sightings of a call make one decision."""

    id: str
    at: float
    channel: Channel
    vendor: str
    session: str
    tool: str
    subject: str
    verdict: VerdictName
    rule: str
    reason: str
    call_id: str = ""
    cwd: str = ""
    project: str = ""
    work_id: str = ""


@dataclass(frozen=True)
class Decision:
    id: int
    at: float
    verdict: VerdictName
    rule: str | None
    tool: str
    subject: str
    reason: str
    call_id: str | None
    late: bool
    vendor: str
    session: str
    project: str
    cwd: str
    work_id: str | None


@dataclass(frozen=True)
class Note:
    """A line of progress. `text` may hold anything that an agent or a gate wrote."""

    label: str
    text: str
    tone: Tone = "plain"


@dataclass(frozen=True)
class Event:
    sequence: int
    at: float
    work_id: str
    note: Note


@dataclass(frozen=True)
class CommandResult:
    command: str
    exit_code: int | None  # None if it was stopped at the time limit
    seconds: float
    output: str


@dataclass(frozen=True)
class GateReport:
    outcome: Literal["passed", "failed", "timeout"]
    results: list[CommandResult]


@dataclass(frozen=True)
class Attempt:
    """One run of a gate, and the exact tree that it saw."""

    gate: str
    tree: str
    report: GateReport


@dataclass(frozen=True)
class Flag:
    kind: str
    path: str


@dataclass(frozen=True)
class Question:
    """A tool call that waits for a person."""

    id: str
    at: float
    tool: str
    subject: str
    reason: str


@dataclass(frozen=True)
class Terms:
    """What judges a piece of work, copied from the owning checkout when it starts."""

    agent_command: list[str]
    check: list[str] = field(default_factory=list)
    timeout: float = 600
    on_fail: Literal["feedback", "escalate", "ignore"] = "feedback"
    max_feedback_rounds: int = 2
    setup: str | None = None
    include: list[str] = field(default_factory=list)
    keep_transcript: bool = True
    accept_edits: bool = False


@dataclass(frozen=True)
class Work:
    id: str
    title: str
    kind: str
    agent: str
    repository: str
    base_branch: str
    base_commit: str
    branch: str
    worktree: str
    terms: Terms
    created_at: float
    revision: int = 0
    phase: Phase = "ready"
    active: bool = True  # an agent or a gate may be running
    reason: str = ""
    git_dir: str = ""
    setup_report: GateReport | None = None
    session: str = ""
    turn: int = 0
    cost_usd: float | None = None
    questions: list[Question] = field(default_factory=list)
    attempts: list[Attempt] = field(default_factory=list)
    leftovers: dict[str, str] = field(default_factory=dict)  # path: blob, for files never committed
    result_tree: str = ""  # what is committed
    settled_tree: str = ""  # the worktree as the last gate left it
    passed: bool = False
    commit: str = ""
    flags: list[Flag] = field(default_factory=list)


@dataclass(frozen=True)
class InboxItem:
    id: str
    kind: str
    level: Level
    at: float
    title: str
    detail: str
    command: str
    work_id: str | None = None


@dataclass
class ActorStatus:
    name: str
    pid: int | None = None
    state: Literal["starting", "running", "restarting", "crashing", "stopped"] = "starting"
    restarts: int = 0
    detail: str = ""


@dataclass(frozen=True)
class DaemonStatus:
    pid: int
    broker_port: int
    url: str
    actors: list[ActorStatus]
