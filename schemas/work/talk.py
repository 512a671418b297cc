"""A piece of work's dealings with its agents."""

from typing import Literal

from msgspec import Struct

from devplane.schemas.work.budget import Usage

Occasion = Literal[
    "task", "feedback", "continue", "message", "pull_request", "repair", "held", "blocked"
]
Cause = Literal[
    "usage_limit", "signed_out", "outage", "too_long", "hung", "out_of_memory", "killed", "lost"
]
NETWORK = "Network"  # as the tool of a refused host


class Conversation(Struct, frozen=True):
    agent: str
    id: str
    usage: Usage = Usage()


class Setback(Struct, frozen=True):
    """Why an agent cannot go on just now, through no fault of the work."""

    cause: Cause
    detail: str = ""
    retry_at: float | None = None


class Message(Struct, frozen=True):
    """From `say`. The text is redacted, and empty where the settings keep it from being stored."""

    id: str
    text: str = ""
    is_carried: bool = False  # by the turn under way


class Refusal(Struct, frozen=True):
    """A call that would have waited for a person, or a host that the proxy turned away."""

    tool: str
    subject: str
    reason: str
    remedy: str = ""  # the rule that would allow a call; a host's is in its reason


class Opened(Struct, frozen=True):
    id: str
    reloaded: bool
    setback: Setback | None = None  # if there is no conversation


class TurnResult(Struct, frozen=True):
    ending: Literal["finished", "bound"] | Cause
    usage: Usage
    detail: str = ""  # the stop reason, the bound's name, or the provider's words
    retry_at: float | None = None
    reply: str = ""  # the final message; only a plan's, where replies are not kept
    meddled: list[str] = []


class Talk(Struct, frozen=True):
    agent_live: bool = False
    conversations: list[Conversation] = []
    continues: bool = False  # whether the last conversation is the current step's
    briefed: bool = False  # whether that conversation has been given the task
    occasion: Occasion = "task"
    mail: list[Message] = []  # until a turn that carried it has ended
    refused: list[Refusal] = []
    message_lost: bool = False  # until the next `say`
    pull_feedback: str = ""  # for the agent's next turn
    heard_review: str = ""  # the `review_key` last handed to the agent
    last_words: str = ""  # the end of the agent's final message
    mishap: str = ""  # why its last turn was ended, where the agent could avoid that
    blocked: str = ""  # what it wrote in BLOCKED_FILE in its last turn
