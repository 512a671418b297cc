"""The model of devplane.toml, policy.toml and agents.toml. Standard library only."""

import shlex
from dataclasses import field
from pathlib import PurePosixPath
from typing import Literal

from devplane.schemas import hosts
from devplane.schemas.leanclass import record
from devplane.schemas.toml_reader import Document, Problem, Seconds

CONFIG_NAME = "devplane.toml"
DOLLARS_ALONE = (
    "a budget in dollars alone binds only agents that report a cost; add max_turns or max_runtime"
)

Kind = Literal["quick", "chore", "bug", "feature"]
KINDS: tuple[Kind, ...] = ("quick", "chore", "bug", "feature")
RULE_KEYS = {"deny": "never_auto", "ask": "always_ask", "allow": "auto_allow"}


@record
class Project:
    name: str | None = None
    base_branch: str | None = None
    default_agent: str = "claude"
    merge: Literal["merge", "squash"] = "merge"


@record
class Workspace:
    setup: str | None = None
    teardown: str | None = None
    include: list[str] = field(default_factory=list)


@record
class NamedGate:
    run: list[str] = field(default_factory=list)
    expect: Literal["pass", "fail"] = "pass"
    timeout: Seconds | None = None


@record
class Gates:
    check: list[str] = field(default_factory=list)
    timeout: Seconds = Seconds(600)
    on_fail: Literal["feedback", "escalate", "ignore"] = "feedback"
    max_feedback_rounds: int = 2
    named: dict[str, NamedGate] = field(default_factory=dict)
    sandbox: bool = False
    withhold: list[str] = field(default_factory=list)
    report: str | None = None


@record
class Policy:
    never_auto: list[str] = field(default_factory=list)
    always_ask: list[str] = field(default_factory=list)
    auto_allow: list[str] = field(default_factory=list)
    max_parallel_runs: int | None = None
    stall_timeout: Seconds | None = None

    def by_verdict(self) -> dict[str, list[str]]:
        return {verdict: getattr(self, key) for verdict, key in RULE_KEYS.items()}


@record
class Budget:
    default_usd: float = 0
    quick_usd: float | None = None
    chore_usd: float | None = None
    bug_usd: float | None = None
    feature_usd: float | None = None
    max_turns: int = 0
    max_runtime: Seconds = Seconds(0)

    def usd_for(self, kind: Kind) -> float:
        own: float | None = getattr(self, f"{kind}_usd")
        return self.default_usd if own is None else own


@record
class Transcripts:
    keep: bool = True


@record
class Spec:
    open_questions: list[str] = field(default_factory=list)


@record
class GitHub:
    pull_request: bool = False
    draft: bool = True
    ready_label: str | None = None


@record
class Findings:
    back_to: str
    max: int = 1
    only: list[str] = field(default_factory=list)


@record
class Step:
    role: str | None = None
    human: str | None = None
    agent: str | None = None
    prompt: str | None = None
    gate: str | None = None
    findings: Findings | None = None
    plan: bool = False


@record
class Plan:
    inspect: list[str] = field(default_factory=list)


@record
class Pipeline:
    steps: list[Step]


DataClass = Literal[
    "goal", "plan", "paths", "failures", "memory", "output", "commands", "findings", "feedback"
]


@record
class Privacy:
    """In a repository each key can only tighten the machine's."""

    observe: bool = True
    store: bool = True
    export: Literal["none", "metadata", "content"] | None = None
    remote: bool = True
    actions: bool = True
    withhold: list[DataClass] = field(default_factory=list)
    sensitive: list[str] = field(default_factory=list)


@record
class Narrowing:
    """All that a repository may say of the sandbox."""

    hosts: list[str] | None = None


@record
class Config:
    project: Project = field(default_factory=Project)
    workspace: Workspace = field(default_factory=Workspace)
    gates: Gates = field(default_factory=Gates)
    policy: Policy = field(default_factory=Policy)
    budget: Budget = field(default_factory=Budget)
    transcripts: Transcripts = field(default_factory=Transcripts)
    spec: Spec = field(default_factory=Spec)
    plan: Plan = field(default_factory=Plan)
    privacy: Privacy = field(default_factory=Privacy)
    sandbox: Narrowing = field(default_factory=Narrowing)
    github: GitHub | None = None
    pipelines: dict[Kind, Pipeline] = field(default_factory=dict)


@record
class Retention:
    days: int = 30  # 0 keeps everything


@record
class Sandbox:
    """The machine's table. No repository can relax it."""

    backend: Literal["auto", "bubblewrap", "seatbelt", "podman", "docker"] = "auto"
    image: str = ""
    mounts: list[str] = field(default_factory=list)
    env: dict[str, str] = field(default_factory=dict)
    agent_env: list[str] = field(default_factory=list)
    hosts: list[str] = field(default_factory=list)
    gates: bool = False  # for every repository


@record
class Capacity:
    gates: int = 0  # at once; 0 goes by the machine's cores and memory


@record
class MachinePolicy:
    policy: Policy = field(default_factory=Policy)
    capacity: Capacity = field(default_factory=Capacity)
    retention: Retention = field(default_factory=Retention)
    sandbox: Sandbox = field(default_factory=Sandbox)
    privacy: Privacy = field(default_factory=Privacy)


@record
class Agent:
    command: str


@record
class Agents:
    agents: dict[str, Agent] = field(default_factory=dict)


def read_agents(data: bytes, file: str) -> dict[str, list[str]]:
    """Each agent's launch command, split as a shell would split it."""
    document = Document(data, file)
    commands = {}
    for name, agent in document.read(Agents).agents.items():
        try:
            commands[name] = shlex.split(agent.command)
            if not commands[name]:
                raise ValueError("it is empty")
        except ValueError as error:
            document.report(("agents", name, "command"), f"agents.{name}.command: {error}")
    document.raise_problems()
    return commands


def _runs_nothing(command: str) -> bool:
    return all(line.strip()[:1] in ("", "#") for line in command.split("\n"))


def _is_inside(path: str) -> bool:
    leaves = path.startswith(("/", "~")) or ".." in PurePosixPath(path).parts
    return not leaves and bool(path.strip("./"))


def host_problems(entries: list[str] | None, document: Document) -> list[Problem]:
    found = []
    for index, entry in enumerate(entries or []):
        try:
            hosts.split(entry)
        except ValueError as error:
            found.append(document.problem(("sandbox", "hosts", index), f"sandbox.hosts: {error}"))
    return found


def work_problems(config: Config, document: Document) -> list[Problem]:
    """Settings that are well typed but cannot work. They stop work, not the rules."""
    found = host_problems(config.sandbox.hosts, document)
    for index, path in enumerate(config.workspace.include):
        if not _is_inside(path):
            text = f"workspace.include takes paths inside the repository, and {path!r} is not one"
            found.append(document.problem(("workspace", "include", index), text))
    for index, command in enumerate(config.gates.check):
        if _runs_nothing(command):
            what = "a comment" if command.strip() else "an empty command"
            text = f"{what} always passes; remove it from gates.check"
            found.append(document.problem(("gates", "check", index), text))
    if (report := config.gates.report) is not None and not _is_inside(report):
        text = "gates.report takes a file or a pattern inside the repository, such as out/*.xml"
        found.append(document.problem(("gates", "report"), text))
    for name, gate in config.gates.named.items():
        if name == "check":
            text = "the name check belongs to gates.check; give this gate another"
            found.append(document.problem(("gates", "named", name), text))
        elif not gate.run or any(map(_runs_nothing, gate.run)):
            text = f"the gate {name} needs commands in run, none of them empty or a comment"
            found.append(document.problem(("gates", "named", name), text))
    for kind, pipeline in config.pipelines.items():
        if not pipeline.steps:
            found.append(document.problem(("pipelines", kind), f"pipelines.{kind} has no steps"))
        for index, step in enumerate(pipeline.steps):
            if text := _step_problem(step, pipeline.steps[:index], config.gates):
                place = ("pipelines", kind, "steps", index)
                found.append(
                    document.problem(place, f"step {index + 1} of pipelines.{kind} {text}")
                )
    return found


def _step_problem(step: Step, earlier: list[Step], gates: Gates) -> str:
    if bool(step.role) == bool(step.human):
        return "must have either role or human, and not both"
    if step.human and (step.prompt or step.agent or step.gate or step.findings):
        return "is a human step, so it takes no prompt, agent, gate or findings"
    if step.plan and (step.human or step.findings):
        return "has plan, which is for neither a human step nor a review"
    if step.plan and any(each.plan for each in earlier):
        return "has plan, as an earlier step does; a piece of work has one plan"
    if (step.role or step.human) in [each.role or each.human for each in earlier]:
        return f"repeats the name {step.role or step.human}; give each step its own"
    if step.gate == "check" and not gates.check:
        return "asks for the gate check, but gates.check has no commands"
    if step.gate not in (None, "check", *gates.named):
        return f"asks for the gate {step.gate}; declare it as [gates.named.{step.gate}]"
    if step.findings and not any(e.role == step.findings.back_to and e.gate for e in earlier):
        return (
            f"sends findings back to {step.findings.back_to}, which is no earlier step with a gate"
        )
    return ""
