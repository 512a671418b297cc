"""What judges a piece of work."""

from typing import Literal

from msgspec import Struct

from devplane.schemas.work.budget import Bounds


class Gate(Struct, frozen=True):
    run: list[str]
    timeout: float
    expect: Literal["pass", "fail"] = "pass"
    report: str = ""  # a pattern for the JUnit files that it writes


class Findings(Struct, frozen=True):
    """What a review step does with what it finds."""

    back_to: str
    max: int = 1
    only: list[str] = []


class Step(Struct, frozen=True):
    name: str
    human: bool = False
    agent: str = ""
    prompt: str = "{task}"
    gate: str = ""
    findings: Findings | None = None
    plan: bool = False


class Heir(Struct, frozen=True):
    """An agent that takes over."""

    name: str
    argv: list[str]
    is_seen: bool  # whether all its calls reach the rules


class Terms(Struct, frozen=True):
    """What judges a piece of work, copied from the owning checkout when it starts."""

    steps: list[Step]
    agents: dict[str, list[str]]  # launch commands
    gates: dict[str, Gate] = {}
    on_fail: Literal["feedback", "escalate", "ignore"] = "feedback"
    max_feedback_rounds: int = 2
    setup: str | None = None
    teardown: str | None = None
    include: list[str] = []
    keep_transcript: bool = True
    accept_edits: bool = False
    may_change_tests: bool = False
    bounds: Bounds = Bounds()
    usd_key: str = "default_usd"
    stall_timeout: float = 0
    project_slots: int = 0  # 0 is no limit
    machine_slots: int = 0
    spec: str = ""
    spec_fingerprint: str = ""
    open_questions: list[str] = []
    pull_request: bool = False
    hides_title: bool = False  # from its branch and commits, which the data policy keeps it out of
    draft: bool = True
    sandbox: bool = False  # for the agent
    sandbox_gates: bool = False
    hosts: list[str] | None = None  # to which the repository narrows the machine's
    unattended: bool = False
    fallback: Heir | None = None
    toolchain: dict[str, str] = {}  # the few variables that choose its programs; none is a secret
    variables: list[str] = []  # the names of the others
    withhold: list[str] = []
    inspect: list[str] = []
    planner_is_seen: bool = True  # whether all its calls reach the rules

    def verifies(self, gate: str) -> bool:
        """Whether that gate's passing makes the work verified."""
        return self.gates[gate].expect == "pass" and (gate == "check" or "check" not in self.gates)

    def cursor_of(self, name: str) -> int:
        return [step.name for step in self.steps].index(name)
