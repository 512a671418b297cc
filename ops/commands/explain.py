"""`devplane explain`."""

import json
import os

import click

from devplane.actors.shared.driven.unattended import without_a_person
from devplane.actors.shared.driven.verdict import OUTCOMES, driven_verdict
from devplane.actors.shared.rules.explain import explained, state_of_rules, terms_here
from devplane.hookclient.engine.model import DENY, Call, Verdict
from devplane.hookclient.engine.subjects import FILE_TOOLS
from devplane.hookclient.situation import Situation
from devplane.hookclient.system import state_folder
from devplane.ops import output

EXAMPLE = '{"file_path": ".env"}'
TOOLS = {name.lower(): name for name in ("Bash", "WebFetch", "Skill", "Agent", *FILE_TOOLS)}


@click.command()
@click.argument(
    "command", required=False, help="A shell command in quotes; with --tool, its path or address."
)
@click.option("--tool", metavar="NAME", help="A tool other than Bash, such as Read.")
@click.option("--input", "tool_input", metavar="JSON", help="That tool's parameters.")
@click.option("--replay", is_flag=True, help="Rerun the recorded calls, and propose grants.")
@click.option("--accept-edits", is_flag=True, help="Answer for work that was started with it.")
@click.option("--unattended", is_flag=True, help="Answer for unattended work, in its sandbox.")
@output.json_option
def explain(
    command: str | None,
    tool: str | None,
    tool_input: str | None,
    replay: bool,
    accept_edits: bool,
    unattended: bool,
    as_json: bool,
) -> None:
    """Show how the rules in force here answer a call. Runs and records nothing.

    \b
      devplane explain 'git push origin main'
      devplane explain --accept-edits 'mkdir docs'
      devplane explain --tool Read .env
      devplane explain --tool Read --input '{"file_path": ".env"}'
      devplane explain --replay
    """
    if replay:
        if command or tool or tool_input:
            raise click.UsageError("--replay takes no call of its own. Give one or the other.")
        from devplane.ops.commands.replay import show_replay

        return show_replay(accept_edits, as_json)
    call = _call(command, tool, tool_input)
    situation = Situation(os.getcwd(), state_folder())
    driven = attended = driven_verdict(
        call, situation.context, terms_here(situation, accept_edits or unattended)
    )
    if unattended:
        driven = without_a_person(attended, call, is_confined=True, is_exact=True)
    rules, verdict = state_of_rules(situation), explained(call, situation)
    if as_json:
        parts = [
            {"text": p.text, "verdict": p.verdict, "rule": p.rule or None, "note": p.note}
            for p in verdict.parts
        ]
        answer = {
            "verdict": verdict.verdict,
            "rule": verdict.rule or None,
            "reason": verdict.reason,
            "driven": OUTCOMES[driven.verdict],
            "driven_reason": driven.reason,
        }
        return output.emit(
            answer
            | {
                "parts": parts,
                "rules": rules,
                "files": situation.files,
                "problems": situation.problems,
            }
        )
    outcome = _outcome(verdict, driven, attended)
    _show(verdict, f"In {'unattended' if unattended else 'driven'} work it would {outcome}.")
    for problem in situation.problems:
        output.warn(problem)


def _call(command: str | None, tool: str | None, tool_input: str | None) -> Call:
    if tool and (known := TOOLS.get(tool.lower(), tool)) != tool:
        output.warn(f"{tool} is not {known}: a tool's name keeps its case. Try --tool {known}.")
    if command is not None and tool_input is None:
        if tool is None:
            return Call("Bash", {"command": command})
        from devplane.actors.shared.rules.prompts import recorded_call

        return recorded_call(tool, command)
    if command is not None or tool is None:
        raise click.UsageError("give one quoted command, or --tool with --input")
    try:
        parameters = json.loads(tool_input or "{}")
    except (ValueError, RecursionError) as error:
        raise click.UsageError(f"--input is not JSON ({error}). Quote it so: '{EXAMPLE}'") from None
    if not isinstance(parameters, dict):
        raise click.UsageError(f"--input must be a JSON object, such as {EXAMPLE}")
    return Call(tool, parameters)


def _outcome(verdict: Verdict, driven: Verdict, attended: Verdict) -> str:
    outcome = {"run": "run", "wait": "wait for you", "deny": "be denied"}[OUTCOMES[driven.verdict]]
    reason = driven.reason
    if driven.verdict == DENY != attended.verdict:  # that reason is worded for the agent
        outcome, reason = "be refused, since nobody is there to ask", attended.reason
    return outcome if verdict.reason.startswith(reason) else f"{outcome}: {reason}"


def _show(verdict: Verdict, when_driven: str) -> None:
    tones = output.VERDICT_TONES
    output.say(
        (verdict.verdict, tones[verdict.verdict]),
        (verdict.rule or "(the agent's own settings decide)", "bold"),
    )
    output.say(verdict.reason[0].upper() + verdict.reason[1:] + ".")
    output.say(when_driven)
    if len(verdict.parts) > 1:
        output.say()
        rows: list[list[output.Cell]] = [
            [(part.verdict, tones[part.verdict]), part.text[:60], part.rule or part.note]
            for part in verdict.parts
        ]
        output.table(rows, indent="  ")
