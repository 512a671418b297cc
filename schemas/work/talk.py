"""A piece of work's dealings with its agents."""

from typing import Literal

from msgspec import Struct

from devplane.schemas.work.budget import Usage

Occasion = Literal["task", "feedback", "continue", "message", "pull_request", "repair", "held"]


class Conversation(Struct, frozen=True):
    agent: str
    id: str
    usage: Usage = Usage()


class Opened(Struct, frozen=True):
    id: str
    reloaded: bool


class TurnResult(Struct, frozen=True):
    ending: Literal["finished", "bound", "usage_limit", "lost"]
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
    messages: int = 0  # from `say`; their text is held in memory, since it may not be stored
    message_lost: bool = False  # until the next `say`
    pull_feedback: str = ""  # for the agent's next turn
    heard_review: str = ""  # the `review_key` last handed to the agent
    last_words: str = ""  # the end of the agent's final message
    blocked: str = ""  # what it last wrote in BLOCKED_FILE
