"""The record of an agent's session. A new field needs a default."""

from typing import Literal

from msgspec import Struct

from devplane.schemas.records import Advice

# `unknown` is a session that has been heard from, but whose process cannot be watched.
State = Literal["working", "waiting", "idle", "failed", "lost", "ended", "unknown"]


class Tally(Struct):
    turns: int = 0
    input: int = 0
    output: int = 0
    cached: int = 0
    usd: float | None = None  # None until a cost is reported


class Action(Struct):
    """A call that a session has begun, or for which it waits on a person."""

    at: float
    tool: str = ""
    subject: str = ""
    call_id: str = ""
    agent: str = ""  # a subagent's id
    cwd: str = ""
    is_question: bool = False
    advice: Advice | None = None
    overtaken: bool = False  # another call has begun since, so its prompt may have been refused


class Session(Struct):
    id: str
    vendor: str
    started_at: float
    updated_at: float  # by any sign of life
    changed_at: float = 0  # by the last sign that bears on its state
    state: State = "unknown"  # `waiting` is never stored: it follows from `waits`
    project: str = ""
    cwd: str = ""
    process: str = ""
    work_id: str = ""
    name: str = ""
    model: str = ""
    vendor_log: str = ""  # where the vendor notes an interrupt, if no hook does
    reports_turns: bool = False  # whether its hooks say when a turn ends
    call: Action | None = None
    waits: list[Action] = []
    error: str = ""
    denials: list[float] = []  # the times of the latest, this turn
    denied_by: str = ""
    tallies: dict[str, Tally] = {}  # by source
    busy_at: float = 0  # by the last sign that it was using its model
    has_gap: bool = False  # some of its telemetry may have found nobody listening

    @property
    def shown_state(self) -> State:
        return "waiting" if self.waits else self.state

    @property
    def is_usage_partial(self) -> bool:
        """A driven agent also gives its running total over ACP, which has no gaps."""
        return self.has_gap and not self.work_id

    @property
    def tokens(self) -> int:
        """Every token once. Claude Code counts cached input apart, and the others within input."""
        totals = [0]
        for source, each in self.tallies.items():
            is_apart = self.vendor == "claude" and not source.startswith("gen_ai")
            totals.append(each.input + each.output + each.cached * is_apart)
        return max(totals)

    @property
    def tally(self) -> Tally:
        """Each source sees some or all of the same requests, so the fullest one counts."""
        each = [Tally(), *self.tallies.values()]
        return Tally(
            max(one.turns for one in each),
            max(one.input for one in each),
            max(one.output for one in each),
            max(one.cached for one in each),
            max((one.usd for one in each if one.usd is not None), default=None),
        )
