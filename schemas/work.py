"""The record of a piece of work. New fields need defaults, since older rows lack them."""

from dataclasses import field
from typing import Literal

from devplane.schemas.findings import Findings
from devplane.schemas.github import Issue, PullRequest
from devplane.schemas.leanclass import record
from devplane.schemas.plans import Plan
from devplane.schemas.records import Advice

FINDINGS_FILE = ".devplane/findings.md"

Phase = Literal["ready", "implement", "verify", "review", "human", "done", "failed", "cancelled"]
# What the daemon does next. A phase is what a person sees.
Stage = Literal[
    "queued",
    "prepare",
    "switch",
    "survey",
    "open",
    "unlock",
    "prompt",
    "snapshot",
    "gate",
    "commit",
    "base_tests",
    "remove",
    "release",
    "parked",
    "idle",
]
Verb = Literal[
    "cancel",
    "approve",
    "retry",
    "resume",
    "verify",
    "base_tests",
    "finish",
    "say",
    "revise",
    "handoff",
]


@record
class CommandResult:
    command: str
    exit_code: int | None  # None if it was stopped at the time limit
    seconds: float
    output: str
    failures: list[str] = field(default_factory=list)  # the lines that say what failed


@record
class GateReport:
    outcome: Literal["passed", "failed", "timeout", "unavailable", "invalid"]
    results: list[CommandResult]
    detail: str = ""  # why it was unavailable or invalid
    backend: str = ""  # the sandbox, if it ran in one
    withheld: list[str] = field(default_factory=list)


@record
class SpecState:
    fingerprint: str
    tasks_done: int
    tasks_total: int
    open_questions: int


@record
class Attempt:
    """One run of a gate, and the exact tree that it saw."""

    gate: str
    tree: str
    report: GateReport
    green: bool  # whether it did what was expected of it, which may be to fail
    spec: SpecState | None = None


@record
class Flag:
    kind: str
    path: str


@record
class Leftover:
    """A change that setup or a gate made. Entries are "MODE BLOB", or "" for no file."""

    by: Literal["setup", "gate"]
    before: str
    after: str


@record
class Question:
    """A tool call that waits for a person. `subject` is whole, unlike the log's."""

    id: str
    at: float
    tool: str
    subject: str
    reason: str
    preview: str = ""  # of an edit
    advice: Advice | None = None


@record
class Usage:
    turns: int = 0
    seconds: float = 0
    usd: float | None = None  # None until the agent reports a cost


@record
class Bounds:
    """None is no bound."""

    max_turns: int | None = None
    max_runtime: float | None = None
    usd: float | None = None


@record
class Conversation:
    agent: str
    id: str
    usage: Usage = Usage()


@record
class Opened:
    id: str
    reloaded: bool


@record
class TurnResult:
    ending: Literal["finished", "bound", "usage_limit", "lost"]
    usage: Usage
    detail: str = ""  # the stop reason, the bound's name, or the provider's words
    retry_at: float | None = None
    reply: str = ""  # the final message, of a planning step only


@record
class Gate:
    run: list[str]
    timeout: float
    expect: Literal["pass", "fail"] = "pass"


@record
class Step:
    name: str
    human: bool = False
    agent: str = ""
    prompt: str = "{task}"
    gate: str = ""
    findings: Findings | None = None
    plan: bool = False


@record
class Terms:
    """What judges a piece of work, copied from the owning checkout when it starts."""

    steps: list[Step]
    agents: dict[str, list[str]]  # launch commands
    gates: dict[str, Gate] = field(default_factory=dict)
    on_fail: Literal["feedback", "escalate", "ignore"] = "feedback"
    max_feedback_rounds: int = 2
    setup: str | None = None
    teardown: str | None = None
    include: list[str] = field(default_factory=list)
    keep_transcript: bool = True
    accept_edits: bool = False
    bounds: Bounds = Bounds()
    usd_key: str = "default_usd"
    stall_timeout: float = 0
    project_slots: int = 0  # 0 is no limit
    machine_slots: int = 0
    spec: str = ""
    spec_fingerprint: str = ""
    open_questions: list[str] = field(default_factory=list)
    pull_request: bool = False
    draft: bool = True
    sandbox: bool = False  # for the agent
    sandbox_gates: bool = False
    withhold: list[str] = field(default_factory=list)
    inspect: list[str] = field(default_factory=list)
    planner_is_seen: bool = True  # whether all its calls reach the rules


@record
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
    port_base: int = 0
    revision: int = 0

    phase: Phase = "ready"
    reason: str = ""
    attention: str = ""  # the kind of inbox item that it raises
    stage: Stage = "queued"
    serial: int = 0  # counts stages, so that a late answer to an earlier one is ignored
    pending: Stage | None = "prepare"  # where it goes on from a queue, a park or a stop
    wake_at: float | None = None
    parks: int = 0
    last_command: str = ""

    git_dir: str = ""
    prepared: bool = False
    removed: bool = False
    forced: bool = False
    setup_report: GateReport | None = None
    included: list[str] = field(default_factory=list)
    leftovers: dict[str, Leftover] = field(default_factory=dict)

    cursor: int = 0
    agent_live: bool = False
    conversations: list[Conversation] = field(default_factory=list)
    continues: bool = False  # whether the last conversation is the current step's
    briefed: bool = False  # whether that conversation has been given the task
    occasion: Literal["task", "feedback", "continue", "message", "pull_request"] = "task"
    messages: int = 0  # from `say`; their text is held in memory, since it may not be stored
    message_lost: bool = False  # until the next `say`
    rounds: int = 0
    findings: str = ""
    reported: str = ""
    loops: dict[str, int] = field(default_factory=dict)
    gate_seconds: float = 0
    forgiven: Usage = Usage()  # spent before a person last renewed the budget
    stalled: bool = False
    questions: list[Question] = field(default_factory=list)

    gate: str = ""  # the one being run
    next_gates: list[str] = field(default_factory=list)  # what `work verify` has still to run
    only_verifying: Phase | None = None  # under `work verify`, the phase that it was in
    tree: str = ""  # as last seen
    attempts: list[Attempt] = field(default_factory=list)
    verified_tree: str = ""
    commit: str = ""
    changed: list[str] = field(default_factory=list)
    flags: list[Flag] = field(default_factory=list)

    plan: Plan = field(default_factory=Plan)
    issue: Issue | None = None
    pull: PullRequest | None = None  # only the github actor changes it
    pull_feedback: str = ""  # for the agent's next turn
    heard_review: str = ""  # the `review_key` last handed to the agent

    @property
    def plan_cursor(self) -> int | None:
        return next((at for at, step in enumerate(self.terms.steps) if step.plan), None)

    @property
    def is_plan_locked(self) -> bool:
        """Whether it has reached its planning step, and no approved run has begun."""
        has_reached = self.plan_cursor is not None and self.cursor >= self.plan_cursor
        return has_reached and not (self.plan.approval and self.plan.approval.used)

    @property
    def is_green(self) -> bool:
        """Whether the checks passed on the tree as last seen. It may have been edited since."""
        return bool(self.tree) and self.tree == self.verified_tree

    @property
    def reviewable(self) -> bool:
        """Whether every agent step is behind it."""
        is_last = self.cursor == len(self.terms.steps) - 1
        return self.phase == "review" or (self.attention == "human_step" and is_last)

    @property
    def unsent(self) -> bool:
        """Whether its pull request has yet to show its last commit."""
        return self.pull is not None and self.reviewable and self.pull.described != self.commit

    @property
    def has_unheard_review(self) -> bool:
        pull = self.pull or PullRequest()
        return pull.review == "changes_requested" and pull.review_key != self.heard_review

    @property
    def active(self) -> bool:
        """Whether an agent or a gate is running, or is about to."""
        return self.stage not in ("idle", "parked")

    @property
    def step(self) -> Step:
        return self.terms.steps[min(self.cursor, len(self.terms.steps) - 1)]

    @property
    def session(self) -> str:
        return self.conversations[-1].id if self.conversations else ""

    @property
    def usage(self) -> Usage:
        each = [conversation.usage for conversation in self.conversations]
        costs = [usage.usd for usage in each if usage.usd is not None]
        seconds = self.gate_seconds + sum(usage.seconds for usage in each)
        return Usage(sum(usage.turns for usage in each), seconds, sum(costs) if costs else None)


def passed_bound(usage: Usage, bounds: Bounds) -> str:
    """The first bound that `usage` is past: turns, then runtime, then dollars."""
    if bounds.max_turns is not None and usage.turns > bounds.max_turns:
        return "max_turns"
    if bounds.max_runtime is not None and usage.seconds > bounds.max_runtime:
        return "max_runtime"
    return "usd" if bounds.usd is not None and (usage.usd or 0) > bounds.usd else ""
