"""Copying what will judge a piece of work out of the owning checkout."""

import re
from pathlib import Path

from msgspec import convert
from msgspec.structs import replace

from devplane.actors.shared.checks.gates import gates_of
from devplane.actors.shared.projects import datapolicy
from devplane.actors.shared.projects.agents import SEEN, configured, launch_command
from devplane.actors.shared.projects.repository import load_config, load_machine_file, read_bytes
from devplane.actors.shared.system import capacity
from devplane.actors.work.admission.shells import names_in, toolchain_of
from devplane.hookclient.engine.datapolicy import STORE
from devplane.schemas import config as model
from devplane.schemas.errors import UserError
from devplane.schemas.layout import Layout
from devplane.schemas.messages import CommandWork, StartWork
from devplane.schemas.text import decode
from devplane.schemas.work.budget import Bounds
from devplane.schemas.work.record import Work
from devplane.schemas.work.terms import Findings, Gate, Heir, Step, Terms

DEFAULT_STALL_SECONDS = 600
MAX_PROMPT_BYTES = 100_000
PROMPT_FILES = (
    ".devplane/prompts/{}.md",
    ".claude/skills/{}/SKILL.md",
    ".agents/skills/{}/SKILL.md",
)
FRONT_MATTER = re.compile(r"\s*---[ \t]*\n.*?\n---[ \t]*(\n|$)", re.DOTALL)


def terms_for(request: StartWork, config: model.Config, owner: str, layout: Layout) -> Terms:
    gates = {} if request.dispatch else gates_of(config.gates)
    budget, machine = config.budget, load_machine_file(layout)
    default_agent = config.project.default_agent if request.agent in ("", "any") else request.agent
    pipeline = None if request.dispatch or request.adopt else config.pipelines.get(request.kind)
    if pipeline:
        steps = [_step(each, default_agent, owner) for each in pipeline.steps]
    else:
        steps = [Step("implement", agent=default_agent, gate="check" if "check" in gates else "")]
    steps = _with_planning(steps, request.plan)
    planner = next((step.agent for step in steps if step.plan), "")
    timeouts = (config.policy.stall_timeout, machine.policy.stall_timeout, DEFAULT_STALL_SECONDS)
    own_usd_key, github = f"{request.kind}_usd", config.github or model.GitHub()
    most = machine.policy.max_parallel_runs
    return Terms(
        steps=steps,
        agents={
            s.agent: launch_command(s.agent, layout, request.environment) for s in steps if s.agent
        },
        gates=gates,
        on_fail=config.gates.on_fail,
        max_feedback_rounds=config.gates.max_feedback_rounds,
        setup=config.workspace.setup,
        teardown=config.workspace.teardown,
        include=config.workspace.include,
        keep_transcript=config.transcripts.keep and datapolicy.allows(owner, layout, STORE),
        accept_edits=request.accept_edits,
        may_change_tests=request.may_change_tests,
        bounds=Bounds(
            budget.max_turns or None,
            budget.max_runtime or None,
            budget.usd_for(request.kind) or None,
        ),
        usd_key="default_usd" if getattr(budget, own_usd_key) is None else own_usd_key,
        stall_timeout=next(each for each in timeouts if each is not None),
        project_slots=config.policy.max_parallel_runs or 0,
        machine_slots=capacity.agents() if most is None else most,
        open_questions=config.spec.open_questions,
        pull_request=github.pull_request and not request.dispatch,
        draft=github.draft,
        sandbox=request.sandbox,
        # A gate on the host would run whatever a sandboxed agent wrote.
        sandbox_gates=request.sandbox or config.gates.sandbox or machine.sandbox.gates,
        hosts=config.sandbox.hosts,
        unattended=request.unattended,
        fallback=_fallback(request, steps, layout),
        toolchain=toolchain_of(request.environment),
        variables=names_in(request.environment),
        withhold=config.gates.withhold,
        inspect=[each.strip() for each in config.plan.inspect],
        planner_is_seen=_is_seen(planner, layout),
    )


def _is_seen(agent: str, layout: Layout) -> bool:
    return agent in SEEN and agent not in configured(layout)


def _heir(name: str, environment: dict[str, str], layout: Layout) -> Heir:
    return Heir(name, launch_command(name, layout, environment), _is_seen(name, layout))


def _fallback(request: StartWork, steps: list[Step], layout: Layout) -> Heir | None:
    if not request.fallback:
        return None
    if {step.agent for step in steps if step.agent} == {request.fallback}:
        raise UserError(
            f"--fallback: {request.fallback} has this work already. Name another agent."
        )
    return _heir(request.fallback, request.environment, layout)


def heir_for(request: CommandWork, layout: Layout) -> Heir | None:
    return _heir(request.agent, request.environment, layout) if request.verb == "handoff" else None


def late_setup(work: Work, request: CommandWork) -> str | None:
    """The one that the person has since added, or has corrected before any agent could start."""
    if (work.terms.setup and work.checkout.prepared) or request.verb not in (
        "retry",
        "resume",
        "verify",
        "base_tests",
        "say",
        "update",
    ):
        return None
    try:
        return load_config(work.repository).workspace.setup
    except UserError:
        if work.attention == "gate_failed":  # the mistake may be in the very line that it needs
            raise
        return None


def landing_terms(work: Work, config: model.Config | None = None) -> Terms:
    """The base is held to the check that its owner has now, which may be newer than the work."""
    config = config or load_config(work.repository)
    if not (check := gates_of(config.gates).get("check")):
        return work.terms
    terms, spec = work.terms, [work.terms.spec] * bool(work.terms.spec)
    return replace(
        terms,
        gates=terms.gates | {"check": check},
        setup=config.workspace.setup,
        include=config.workspace.include + spec,
        sandbox_gates=terms.sandbox_gates or config.gates.sandbox,
        withhold=config.gates.withhold,
    )


def landing_gate(work: Work) -> Gate | None:
    """`check`, or in a project that has none, the gate that verified the work."""
    gates = work.terms.gates
    passed = (each.gate for each in reversed(work.checks.attempts) if each.gate in gates)
    return next(
        (gates[n] for n in ("check", *passed) if n in gates and work.terms.verifies(n)), None
    )


def _with_planning(steps: list[Step], wanted: bool) -> list[Step]:
    """A step with `plan` only plans, unless it has a gate or is the last to do anything."""
    authors = [at for at, step in enumerate(steps) if not step.human and not step.findings]
    at = next((at for at, step in enumerate(steps) if step.plan), None)
    if wanted and at is not None and authors and authors[0] < at:
        raise UserError(
            f"--plan would hold back {steps[authors[0]].name}, but this pipeline plans later, at "
            f"{steps[at].name}. Leave the option out, or move `plan = true` in devplane.toml."
        )
    if at is not None and not steps[at].gate and at != authors[-1]:
        return steps
    if at is None and not wanted:
        return steps
    if not authors:
        raise UserError(
            "--plan needs a step that changes things, and this pipeline has none. Leave the option "
            "out, or choose another --kind."
        )
    at = authors[0] if at is None else at
    step, taken = steps[at], {each.name for each in steps}
    name = f"plan {step.name}" if "plan" in taken else "plan"
    return [
        *steps[:at],
        Step(name, agent=step.agent, plan=True),
        replace(step, plan=False),
        *steps[at + 1 :],
    ]


def _step(step: model.Step, default_agent: str, owner: str) -> Step:
    if step.human:
        return Step(step.human, human=True)
    agent = step.agent if step.agent and step.agent != "any" else default_agent
    prompt = resolve_prompt(step.prompt, owner) if step.prompt else "{task}"
    return Step(
        step.role or "",
        agent=agent,
        prompt=prompt,
        gate=step.gate or "",
        findings=convert(step.findings, Findings | None, from_attributes=True),
        plan=step.plan,
    )


def resolve_prompt(name: str, owner: str) -> str:
    """A prompt file, else a skill's body, else the text itself."""
    for template in PROMPT_FILES if re.fullmatch(r"\w[\w.-]{0,100}", name) else ():
        path = Path(owner, template.format(name))
        if not path.is_file():
            continue
        if not path.resolve().is_relative_to(owner):
            raise UserError(
                f"the prompt {path} is a symlink out of the repository. Copy the file in."
            )
        data = read_bytes(path)
        if len(data) > MAX_PROMPT_BYTES:
            raise UserError(
                f"the prompt {path} is larger than {MAX_PROMPT_BYTES:,} bytes. Shorten it."
            )
        try:
            text = decode(data)
        except ValueError:
            raise UserError(f"the prompt {path} is not UTF-8 text; save it as UTF-8") from None
        header = FRONT_MATTER.match(text) if path.name == "SKILL.md" else None
        return text[header.end() if header else 0 :].strip()
    return name
