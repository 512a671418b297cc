"""A piece of work: one state, and the parts that outlive a state."""

from typing import Any, Literal, Self

from msgspec import Struct
from msgspec.structs import replace

from devplane.schemas.github import Issue, PullRequest
from devplane.schemas.plans import Plan
from devplane.schemas.work.budget import Budget, Usage
from devplane.schemas.work.checks import Checks, GateReport, Holding, Leftover
from devplane.schemas.work.group import Group
from devplane.schemas.work.landing import Landing, Outcome
from devplane.schemas.work.state import (
    PHASE_OF_STAGE,
    Attention,
    Ended,
    Parked,
    Pending,
    Phase,
    Question,
    Queued,
    Resting,
    Running,
    Stage,
    State,
)
from devplane.schemas.work.talk import Talk
from devplane.schemas.work.terms import Step, Terms

# The moves that a person sends to the work actor.
Verb = Literal[
    "cancel",
    "approve",
    "retry",
    "resume",
    "verify",
    "base_tests",
    "finish",
    "restore",
    "say",
    "revise",
    "handoff",
    "update",
]


class Checkout(Struct, frozen=True):
    base_branch: str
    base_commit: str
    branch: str
    worktree: str
    port_base: int = 0
    git_dir: str = ""
    prepared: bool = False
    forced: bool = False  # whether `finish` may throw work away
    setup_report: GateReport | None = None
    included: list[str] = []  # files, and whole folders
    leftovers: dict[str, Leftover] = {}
    meddled: list[str] = []  # what changed during its turns, of all that worktrees share
    adopted: str = ""  # the branch on which the work was done, if that was elsewhere
    adopted_commit: str = ""
    rested: Resting | None = None  # how the work stood when this was removed

    @property
    def first_commit(self) -> str:
        return self.adopted_commit or self.base_commit


class Pipeline(Struct, frozen=True):
    cursor: int = 0  # into `terms.steps`
    rounds: int = 0  # of feedback, in this step
    loops: dict[str, int] = {}  # by review step
    findings: str = ""  # that the author is to deal with
    reported: str = ""  # by the review under way


class Work(Struct, frozen=True):
    id: str
    title: str
    kind: str
    agent: str
    repository: str
    created_at: float
    terms: Terms
    checkout: Checkout
    state: State = Queued("prepare")
    revision: int = 0
    serial: int = 0  # counts stages, so that a late answer to an earlier one is ignored
    last_command: str = ""
    pipeline: Pipeline = Pipeline()
    talk: Talk = Talk()
    budget: Budget = Budget()
    checks: Checks = Checks()
    plan: Plan = Plan()
    landing: Landing = Landing()
    group: Group = Group()
    issue: Issue | None = None
    pull: PullRequest | None = None  # only the github actor changes it

    def with_checkout(self, **changes: Any) -> Self:
        return replace(self, checkout=replace(self.checkout, **changes))

    def with_pipeline(self, **changes: Any) -> Self:
        return replace(self, pipeline=replace(self.pipeline, **changes))

    def with_talk(self, **changes: Any) -> Self:
        return replace(self, talk=replace(self.talk, **changes))

    def with_budget(self, **changes: Any) -> Self:
        return replace(self, budget=replace(self.budget, **changes))

    def with_checks(self, **changes: Any) -> Self:
        return replace(self, checks=replace(self.checks, **changes))

    def with_holding(self, **changes: Any) -> Self:
        return self.with_checks(holding=replace(self.checks.holding, **changes))

    def with_landing(self, **changes: Any) -> Self:
        return replace(self, landing=replace(self.landing, **changes))

    def with_group(self, **changes: Any) -> Self:
        return replace(self, group=replace(self.group, **changes))

    def with_rivalry(self, **changes: Any) -> Self:
        return self.with_group(rivalry=replace(self.group.rivalry, **changes))

    def with_plan(self, **changes: Any) -> Self:
        return replace(self, plan=replace(self.plan, **changes))

    @property
    def phase(self) -> Phase:
        if isinstance(self.state, Running):
            return PHASE_OF_STAGE[self.state.stage]
        return "ready" if isinstance(self.state, Queued | Parked) else self.state.phase

    @property
    def stage(self) -> Stage:
        state = self.state  # `match` is several times slower, and every scan asks this
        if isinstance(state, Running):
            return state.stage
        if isinstance(state, Queued):
            return "queued"
        if isinstance(state, Parked):
            return "release" if state.releasing else "parked"
        return state.chore or "idle"

    @property
    def attention(self) -> Attention | Literal[""]:
        return self.state.attention if isinstance(self.state, Resting) else ""

    @property
    def reason(self) -> str:
        if self.awaits_others and self.group.wait:
            return self.group.wait.reason
        return "" if isinstance(self.state, Queued | Running) else self.state.reason

    @property
    def pending(self) -> Pending | None:
        """Where it goes on from a queue, a park or a stop."""
        return None if isinstance(self.state, Running) else self.state.pending

    @property
    def wake_at(self) -> float | None:
        return self.state.wake_at if isinstance(self.state, Parked) else None

    @property
    def questions(self) -> list[Question]:
        return self.state.questions if isinstance(self.state, Running) else []

    @property
    def stalled(self) -> bool:
        return isinstance(self.state, Running) and self.state.stalled

    @property
    def interrupted(self) -> bool:
        """Whether it stopped only because the daemon did."""
        return (self.phase, self.attention) == ("failed", "interrupted")

    @property
    def removed(self) -> bool:
        return isinstance(self.state, Ended) and self.state.removed

    @property
    def outcome(self) -> Outcome | None:
        landed = self.landing.landed
        if not isinstance(self.state, Ended):
            return None
        if landed and landed.work_commit == self.checks.commit and self.phase == "done":
            return "landed"
        if self.removed and (self.landing.is_discarded or self.phase == "cancelled"):
            return "discarded"
        return "closed" if self.phase == "done" else None

    @property
    def active(self) -> bool:
        """Whether an agent or a gate is running, or is about to."""
        is_stuck = self.awaits_others and self.group.wait and self.group.wait.is_stuck
        return self.stage not in ("idle", "parked") and not is_stuck

    @property
    def is_open(self) -> bool:
        return not isinstance(self.state, Ended) or self.active

    @property
    def awaits_others(self) -> bool:
        """Whether it cannot start before other work is done."""
        return self.stage == "queued" and bool(self.group.wait and self.group.wait.is_for_start)

    @property
    def is_grouped(self) -> bool:
        return bool(self.group.run or self.group.needs or self.group.rivalry.ids)

    @property
    def step(self) -> Step:
        return self.terms.steps[min(self.pipeline.cursor, len(self.terms.steps) - 1)]

    @property
    def plan_cursor(self) -> int | None:
        return next((at for at, step in enumerate(self.terms.steps) if step.plan), None)

    @property
    def author_cursor(self) -> int | None:
        """The latest step that changes things, if it has reached one."""
        reached = self.terms.steps[: self.pipeline.cursor + 1]
        authors = [at for at, step in enumerate(reached) if not step.human and not step.findings]
        return authors[-1] if authors else None

    @property
    def is_plan_locked(self) -> bool:
        """Whether it has reached its planning step, and no approved plan has been begun."""
        has_reached = self.plan_cursor is not None and self.pipeline.cursor >= self.plan_cursor
        return has_reached and not (self.plan.approval and self.plan.approval.used)

    @property
    def reviewable(self) -> bool:
        """Whether every agent step is behind it."""
        is_last = self.pipeline.cursor == len(self.terms.steps) - 1
        is_in_review = self.phase == "review" or self.attention == "landing_failed"
        return is_in_review or (self.attention == "human_step" and is_last)

    @property
    def is_through(self) -> bool:
        """Whether its result is there to use: past its steps, and as green as it can be."""
        is_past = self.reviewable or (self.phase == "done" and not self.removed)
        return is_past and (self.is_green or not self.terms.gates)

    @property
    def is_green(self) -> bool:
        """Whether the checks passed on the tree as last seen. It may have been edited since."""
        return bool(self.checks.tree) and self.checks.tree == self.checks.verified_tree

    @property
    def holding(self) -> Holding:
        """Of the tree as last seen."""
        return self.checks.holding if self.checks.holding.tree == self.checks.tree else Holding()

    @property
    def is_red_like_its_base(self) -> bool:
        blames = [each.blame for each in self.checks.attempts[-1:]]
        return self.attention == "gate_failed" and any(each and each.is_alike for each in blames)

    @property
    def blocked(self) -> str:
        """What the agent wrote, while that stops the work."""
        return self.talk.blocked if self.attention == "blocked" else ""

    @property
    def title_for_git(self) -> str:
        return f"Work {self.id}" if self.terms.hides_title else self.title

    @property
    def unanswered(self) -> str:
        """The agent's note, where a person has had the work checked in place of answering it."""
        return self.talk.blocked if self.talk.occasion == "blocked" and not self.blocked else ""

    def red_gates(self, tree: str = "") -> list[str]:
        """The gates that must pass and last did not: on `tree`, or on whichever they last saw."""
        latest = {each.gate: each.green for each in self.checks.attempts if tree in ("", each.tree)}
        return [
            name
            for name, gate in self.terms.gates.items()
            if gate.expect == "pass" and latest.get(name) is False
        ]

    @property
    def unsent(self) -> bool:
        """Whether its pull request has yet to show its last commit."""
        is_behind = self.pull is not None and self.pull.described != self.checks.commit
        return is_behind and self.reviewable

    @property
    def has_unheard_review(self) -> bool:
        pull = self.pull or PullRequest()
        return pull.review == "changes_requested" and pull.review_key != self.talk.heard_review

    @property
    def session(self) -> str:
        return self.talk.conversations[-1].id if self.talk.conversations else ""

    @property
    def usage(self) -> Usage:
        each = [conversation.usage for conversation in self.talk.conversations]
        costs = [usage.usd for usage in each if usage.usd is not None]
        seconds = self.budget.gate_seconds + sum(usage.seconds for usage in each)
        usd = sum(costs) + self.budget.critics_usd if costs else None
        return Usage(sum(usage.turns for usage in each), seconds, usd)
