"""What is stored. A new field needs a default."""

import json
from typing import Literal

from msgspec import Struct

VerdictName = Literal["deny", "ask", "allow", "none"]
Channel = Literal[
    "PreToolUse", "PermissionRequest", "driver", "person", "github", "data", "routine"
]
Level = Literal["critical", "high", "normal"]
Tone = Literal["plain", "good", "warn", "bad", "quiet"]


class Advice(Struct, frozen=True):
    """What would end a prompt."""

    unruled: list[str]  # the parts of the call that no rule covers
    rules: list[str]  # the narrowest grants that cover them
    wider_rules: list[str]  # ones that also cover calls like it
    note: str = ""  # why no grant would do, or what else it takes

    @property
    def quoted(self) -> str:
        """The rules, as they are pasted into a list."""
        return ", ".join(json.dumps(rule, ensure_ascii=False) for rule in self.rules)


class Sighting(Struct, frozen=True):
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
    process: str = ""  # the agent's; see hookclient.processes
    agent: str = ""  # a subagent's id
    advice: Advice | None = None
    unwatched: bool = False  # the data policy keeps only its verdict
    rule_file: str = ""


class Decision(Struct, frozen=True):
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
    rule_file: str | None = None  # that held the rule at the time


class Note(Struct, frozen=True):
    """A line of progress. `text` may hold anything that an agent or a gate wrote."""

    label: str
    text: str
    tone: Tone = "plain"


class Event(Struct, frozen=True):
    sequence: int
    at: float
    work_id: str
    note: Note


class InboxItem(Struct, frozen=True):
    id: str
    kind: str
    level: Level
    at: float
    title: str
    detail: str
    command: str
    work_id: str | None = None
    session: str | None = None
    project: str = ""
    vendor: str = ""
    occurrence: str = ""  # differs when the same trouble comes again, which ends a snooze
    snoozed_until: float | None = None
    # Of a permission. `answerable` is whether `devplane decide` can answer it.
    answerable: bool = False
    tool: str = ""
    subject: str = ""
    unruled: list[str] = []
    rules: list[str] = []
    wider_rules: list[str] = []


class ActorStatus(Struct):
    name: str
    pid: int | None = None
    state: Literal["starting", "running", "restarting", "crashing", "stopped", "off"] = "starting"
    restarts: int = 0
    detail: str = ""


class DaemonStatus(Struct, frozen=True):
    pid: int
    broker_port: int
    url: str
    actors: list[ActorStatus]
    otlp_url: str | None = None
    build: str = ""  # the fingerprint of its code
