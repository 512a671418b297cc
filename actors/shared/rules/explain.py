"""A verdict with what the engine leaves unsaid: each part's answer, and why no rule spoke."""

from devplane.actors.shared.driven.verdict import Terms
from devplane.hookclient.engine.decide import decide
from devplane.hookclient.engine.model import (
    ALLOW,
    ASK,
    DENY,
    NONE,
    Call,
    Context,
    Part,
    TooComplexError,
    Verdict,
)
from devplane.hookclient.engine.shell.lexer import Budget
from devplane.hookclient.engine.shell.parser import parse
from devplane.hookclient.situation import Situation

MAX_PARTS = 100


def explained(call: Call, situation: Situation) -> Verdict:
    verdict = decide(call, situation.context)
    if verdict.verdict in (DENY, ASK):
        verdict.parts = _each_part(call, situation.context) or verdict.parts
    if verdict.verdict == NONE and not verdict.harmless:
        verdict.reason += _why_no_rule(call, situation)
    return verdict


def terms_here(situation: Situation, accept_edits: bool) -> Terms:
    """As if this checkout were the worktree of a piece of work."""
    context = situation.context
    owner = situation.project.owner if situation.project else context.root
    return Terms(context.root, owner, context.state, accept_edits)


def _each_part(call: Call, context: Context) -> list[Part]:
    """The engine stops at the first prohibition, so ask it about each command on its own."""
    if call.tool not in ("Bash", "Monitor"):
        return []
    try:
        commands = parse(call.text("command"), Budget()).commands[:MAX_PARTS]
    except TooComplexError:
        return []
    parts = []
    for command in commands:
        if command.source and not any(each.body for each in command.redirects):
            alone = decide(Call("Bash", {"command": command.source}), context)
            note = alone.parts[-1].note if alone.parts else alone.reason
            verdict = ALLOW if alone.harmless else alone.verdict
            parts.append(Part(command.source, verdict, alone.rule, "" if alone.rule else note))
    # What only shows in context, such as a file after a cd, is the engine's to name.
    return parts if any(part.verdict in (DENY, ASK) for part in parts) else []


def state_of_rules(situation: Situation) -> str:
    if situation.context.unloadable:
        return "not_in_force"
    return "none" if not situation.files else "untrusted" if situation.withheld else "in_force"


def _why_no_rule(call: Call, situation: Situation) -> str:
    if not situation.files:
        return "; there are no rules here: no devplane.toml and no policy.toml"
    if situation.withheld:
        situation.context.allow += situation.withheld
        if (verdict := decide(call, situation.context)).verdict == ALLOW:
            until = "until you run `devplane trust`"
            return f"; {verdict.rule} would grant it, but is not in force {until}"
    return ""
