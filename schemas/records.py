"""What is stored. New fields need defaults, since older rows lack them."""

from dataclasses import dataclass
from typing import Literal

VerdictName = Literal["deny", "ask", "allow", "none"]
Channel = Literal["PreToolUse", "PermissionRequest", "driver", "person"]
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
