"""`devplane work start` and `devplane dispatch`."""

import re
import sys
from pathlib import Path
from typing import Any

import click
from click.core import ParameterSource

from devplane.actors.shared.projects.repository import load_config, require_trust
from devplane.actors.shared.views.work import work_view
from devplane.ops import home, output
from devplane.ops.commands.options import edits_option, implied, wait_option, work_options
from devplane.ops.control import submit
from devplane.ops.terminal import rivaltext, runtext, steering
from devplane.ops.terminal.cautions import tell_cautions
from devplane.ops.terminal.follow import follow, follow_all
from devplane.ops.terminal.worktext import report
from devplane.schemas.messages import Assignment
from devplane.schemas.work.record import Work


def _submit(
    title: str, agents: tuple[str, ...], after: tuple[str, ...], options: Any
) -> list[Work]:
    # The daemon checks again. Checking here spares starting it only to be refused.
    load_config(require_trust(Path.cwd(), home.layout()).owner)
    needs, layout = steering.needs(after) if after else [], home.prepared()
    if not needs and not agents[1:]:
        return [submit.submit(layout, Path.cwd(), title, agent="".join(agents), **options)]
    ids = [submit.new_id() for _ in agents or [""]]
    submit.group(layout, [Assignment(ids, submit.as_text(title), None, needs)], agents, options)
    return steering.find_all(tuple(ids))


def _begin(
    title: str,
    wait: bool,
    as_json: bool,
    agents: tuple[str, ...],
    after: tuple[str, ...] = (),
    **options: Any,
) -> None:
    layout, items = home.layout(), _submit(title, agents, after, options)
    for item in items:
        output.say((item.id, "bold"), item.title.partition("\n")[0][:200], err=as_json)
        place = item.checkout
        start = item.reason if item.awaits_others else ""
        start = start or f"from {place.base_branch} at {place.base_commit[:10]}, on {place.branch}"
        output.say((f"{item.agent}: " * bool(items[1:]) + start, "quiet"), err=as_json)
    is_chosen = bool(options.get("base") or options.get("adopt"))
    tell_cautions(items[0], is_chosen, is_dispatched=bool(options.get("dispatch")))
    if not items[1:]:
        item = follow(layout, items[0].id, as_json, until="landed") if wait else items[0]
        return report(layout, item, as_json)
    if wait:
        items = follow_all(layout, [each.id for each in items], as_json, 0, until="over")
    if as_json:
        output.emit([work_view(each, layout) for each in items])
    elif wait:
        output.say()
        rivaltext.show(items)
    else:
        output.say("Compare them with:", (f"devplane work compare {items[0].id}", "bold"))
    sys.exit(int(wait and not runtext.has_ended_well(items, bool(options.get("land")))))


def _number(_: click.Context, __: click.Parameter, text: str | None) -> int:
    if text is not None and not re.fullmatch(r"#?[1-9][0-9]{0,8}", text.strip()):
        raise click.BadParameter("give an issue's number, as `devplane issues` lists it")
    return int((text or "0").strip("# \t"))


@click.command()
@click.argument("title", default="", help="The task, in quotes. Optional with --issue or --from.")
@click.option("--issue", callback=_number, metavar="NUMBER", help="Start from a GitHub issue.")
@work_options
@click.option(
    "--from",
    "adopt",
    default="",
    metavar="BRANCH",
    help="Verify a branch that was made elsewhere. The agent only mends it.",
)
@wait_option
@output.json_option
@click.pass_context
def start(context: click.Context, /, title: str, wait: bool, as_json: bool, **options: Any) -> None:
    """Make a worktree and a branch, and set an agent to work there.

    When the agent's turn ends, [gates] check runs. A failure goes back to the same conversation,
    up to max_feedback_rounds times.
    """
    is_untitled = context.get_parameter_source("title") == ParameterSource.DEFAULT
    if is_untitled and not options["issue"] and not options["adopt"]:
        raise click.UsageError("say what to do, or give --issue or --from")
    if options["adopt"] and options["plan"]:
        raise click.UsageError(
            "--from takes work that is done already, so there is nothing to plan"
        )
    if options["adopt"] and (options["after"] or options["agents"][1:]):
        raise click.UsageError("--from takes work that is done, so it has no rivals and no --after")
    _begin(title, wait, as_json, **implied(options))


@click.command()
@click.argument("prompt", help="What to tell the agent, in quotes.")
@click.option(
    "--agent",
    default="",
    metavar="NAME",
    help="One that `devplane agents` lists, if not project.default_agent.",
)
@edits_option
@wait_option
@output.json_option
def dispatch(prompt: str, agent: str, wait: bool, as_json: bool, **options: Any) -> None:
    """Give an agent one prompt in a worktree of its own. The rules apply, but no gate runs."""
    _begin(prompt, wait, as_json, (agent,), dispatch=True, **options)
