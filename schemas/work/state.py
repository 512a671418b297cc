"""Where a piece of work stands. Each state holds only what can be true in it."""

from typing import Literal

from msgspec import Struct

from devplane.schemas.records import Advice

# A phase is what a person sees.
Phase = Literal["ready", "implement", "verify", "review", "human", "done", "failed", "cancelled"]
RestingPhase = Literal["review", "human", "failed"]
EndedPhase = Literal["done", "cancelled"]

# A stage is what the daemon does next.
RunningStage = Literal[
    "prepare", "merge", "switch", "survey", "open", "unlock", "prompt", "snapshot", "gate", "commit"
]
# Done to work that has stopped.
Chore = Literal["release", "tidy", "remove", "restore", "base_tests", "cross"]
Stage = RunningStage | Chore | Literal["queued", "parked", "idle"]
Pending = Literal["prepare", "merge", "open", "snapshot"]  # where work can be taken up again

# Why it needs a person, which is also the kind of its inbox item.
Attention = Literal[
    "ready_for_review",
    "human_step",
    "plan_ready",
    "review_exhausted",
    "cost_spike",
    "signed_out",
    "gate_failed",
    "interrupted",
    "run_failed",
    "worktree_lost",
    "landing_failed",
    "held",
    "blocked",
]

PHASE_OF_STAGE: dict[RunningStage, Phase] = {
    "prepare": "ready",
    "merge": "implement",
    "switch": "implement",
    "survey": "implement",
    "open": "implement",
    "unlock": "implement",
    "prompt": "implement",
    "snapshot": "verify",
    "gate": "verify",
    "commit": "verify",
}
PHASES_OF_ATTENTION: dict[Attention, tuple[RestingPhase, ...]] = {
    "ready_for_review": ("review",),
    "human_step": ("human",),
    "plan_ready": ("human",),
    "review_exhausted": ("human",),
    "cost_spike": ("human",),
    "signed_out": ("human",),
    "gate_failed": ("failed", "human"),
    "interrupted": ("failed", "human"),
    "run_failed": ("failed",),
    "worktree_lost": ("failed",),
    "landing_failed": ("human",),
    "held": ("human",),
    "blocked": ("human",),
}


class Question(Struct, frozen=True):
    """A tool call that waits for a person. `subject` is whole, unlike the log's."""

    id: str
    at: float
    tool: str
    subject: str
    reason: str
    preview: str = ""  # of an edit
    advice: Advice | None = None


class Queued(Struct, frozen=True, tag="queued"):
    """It waits for a slot."""

    pending: Pending


class Running(Struct, frozen=True, tag="running"):
    stage: RunningStage
    questions: list[Question] = []
    stalled: bool = False
    awaits_slot: bool = False  # it gave its own up for a question, which is now answered

    def __post_init__(self) -> None:
        if self.questions and self.stage != "prompt":
            raise ValueError(f"no agent can ask during {self.stage}")


class Parked(Struct, frozen=True, tag="parked"):
    """It waits for a usage limit or an outage to pass, and then goes on by itself."""

    wake_at: float
    reason: str
    releasing: bool = False  # whether its agent is still leaving
    pending: Pending = "open"
    is_limit: bool = True  # which holds for all the work of that agent


class Resting(Struct, frozen=True, tag="resting"):
    """It waits for a person, and so always has an inbox item."""

    phase: RestingPhase
    attention: Attention
    reason: str
    pending: Pending | None = None
    chore: Chore | None = None

    def __post_init__(self) -> None:
        if self.phase not in PHASES_OF_ATTENTION[self.attention]:
            raise ValueError(f"work in {self.phase} cannot raise {self.attention}")


class Ended(Struct, frozen=True, tag="ended"):
    phase: EndedPhase
    reason: str
    pending: Pending | None = None
    chore: Chore | None = None
    removed: bool = False  # its worktree and its branch


State = Queued | Running | Parked | Resting | Ended
