"""A brief, and the memory that shapes one. A new field needs a default."""

from typing import Literal

from msgspec import Struct

MemoryKind = Literal["note", "goal", "next", "feedback"]


class Memory(Struct, frozen=True):
    id: str
    at: float
    project: str
    about: str  # the id of a piece of work or a session, or "" for the whole repository
    kind: MemoryKind
    text: str
    category: str = ""  # of feedback
    expires_at: float | None = None
    corrected_at: float | None = None


class Withheld(Struct, frozen=True):
    what: str
    reason: str


class Brief(Struct):
    kind: Literal["work", "session", "repository"]
    id: str
    project: str
    state: str = ""
    goal: str | None = None
    plan: list[str] = []  # the approved plan's steps
    changed_paths: list[str] = []
    failed_attempts: list[str] = []
    last_failure: str | None = None
    next_action: str = ""
    confidence: float = 0
    memory: list[str] = []
    notes: list[str] = []  # on the brief's own quality
    feedback: dict[str, int] = {}
    withheld: list[Withheld] = []
