"""The narrowest rules that would end a prompt."""

import logging

from devplane.actors.shared.driven.verdict import Terms
from devplane.actors.shared.rules.suggest import (
    answer,
    confirmed,
    grants_for,
    in_project,
    named_grants,
)
from devplane.hookclient.engine.decide import QUESTIONS
from devplane.hookclient.engine.model import ALLOW, ASK, NONE, Call, Context, Verdict
from devplane.hookclient.engine.paths import join, normalise
from devplane.hookclient.engine.subjects import FILE_TOOLS
from devplane.hookclient.engine.touch import WRITE
from devplane.hookclient.record import subject_of
from devplane.hookclient.secrets import redact
from devplane.hookclient.situation import Situation
from devplane.schemas.layout import Layout
from devplane.schemas.records import Advice
from devplane.schemas.sessions import Action, Session

MAX_CALLS, MAX_PARTS, MAX_RULE = 20, 20, 400
COULD_APPLY = ", and this rule could apply"
PARAMETERS = {"WebFetch": "url", "Skill": "skill", "Agent": "subagent_type"}

log = logging.getLogger(__name__)


def recorded_call(tool: str, subject: str) -> Call:
    """As much of a call as the log holds."""
    parameter = FILE_TOOLS[tool][0] if tool in FILE_TOOLS else PARAMETERS.get(tool, "command")
    return Call(tool, {parameter: subject} if subject else {})


def advise_on(wait: Action, session: Session, home: Layout) -> Advice:
    if wait.subject.endswith("…"):
        return Advice([], [], [], "It is too long for the log, which shows only its start.")
    try:
        situation = Situation(
            wait.cwd or session.cwd or "/", str(home.root), started_in=session.cwd
        )
        advice = advise([recorded_call(wait.tool, wait.subject)], situation)
    except Exception:  # advice must never keep a record out of the log
        log.exception("no advice could be given")
        return Advice([], [], [])
    if session.vendor == "gemini":
        return Advice(advice.unruled, [], [], "Gemini takes no grants from a hook.")
    return advice


def advise(calls: list[Call], situation: Situation, terms: Terms | None = None) -> Advice:
    """Each rule offered has been put to the engine, and does grant the call."""
    context, unruled, exact, wider = situation.context, list[str](), list[str](), list[str]()
    context.allow += situation.withheld
    for call in calls[:MAX_CALLS]:
        verdict = answer(call, context, terms)
        if verdict.verdict == ALLOW:
            continue
        if verdict.verdict != NONE or call.tool in QUESTIONS:
            return Advice([], [], [], redact(_why_none(verdict)))
        parts = [part.text for part in verdict.parts if part.verdict == NONE][:MAX_PARTS]
        if "<<" not in call.text("command"):  # a here-document is a file's contents
            unruled += [part[:MAX_RULE] for part in parts] or [subject_of(call) or call.tool]
        similar = sorted(grants_for(call, verdict, context, terms))
        narrowest = sorted(confirmed(_exact(call, parts, context), call, context, terms)) or similar
        if not narrowest:
            return Advice(
                list(map(redact, unruled)),
                [],
                [],
                redact(f"No narrow rule can grant it: {verdict.reason}."),
            )
        exact, wider = exact + narrowest, wider + (similar or narrowest)
    note = ""
    if situation.project is None:
        note = "Outside a repository, rules go in the machine's policy.toml."
    elif not situation.trusted:
        note = "The repository's grants apply only after `devplane trust`."
    unruled = list(map(redact, unruled))
    if any("[redacted:" in redact(rule) for rule in exact + wider):
        return Advice(unruled, [], [], "It holds a secret, which does not belong in a rule.")
    exact, wider = list(dict.fromkeys(exact)), list(dict.fromkeys(wider))
    return Advice(list(dict.fromkeys(unruled)), exact, wider if wider != exact else [], note)


def _why_none(verdict: Verdict) -> str:
    if verdict.reason.endswith(COULD_APPLY):  # any prohibition may be named, and none is at fault
        return (
            f"No grant can end this prompt: {verdict.reason.removesuffix(COULD_APPLY)}. "
            "Tell the agent to write the command out, without the variable or the indirection."
        )
    if verdict.verdict == ASK and verdict.reason.startswith(f"{verdict.rule} cannot work"):
        return f"Correct the rule to end this prompt: {verdict.reason}."
    if verdict.verdict == ASK and not verdict.rule.startswith("builtin:"):
        return f"No grant overrides {verdict.rule}. Narrow or remove that rule to end the prompt."
    return f"No rule can end this prompt: {verdict.reason}."


def _exact(call: Call, parts: list[str], context: Context) -> list[str]:
    if call.tool in ("Bash", "Monitor"):
        literal = all(len(part) < MAX_RULE and not {*part} & {*"*\n…"} for part in parts)
        return [f"Bash({part})" for part in parts] if literal else []
    if call.tool not in FILE_TOOLS:
        return named_grants(call)
    parameter, access = FILE_TOOLS[call.tool]
    path = normalise(join(context.cwd, call.text(parameter)))
    if {*path} & {*"*?[]\\\n"} or context.disk.kind(path) == "directory":
        return []
    anchored = path.removeprefix(context.root) if in_project(path, context) else f"/{path}"
    return [f"{'Edit' if access == WRITE else 'Read'}({anchored})"]
