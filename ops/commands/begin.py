"""`devplane work start` and `devplane dispatch`."""

import re
from pathlib import Path
from typing import Any

import click
from click.core import ParameterSource

from devplane.actors.shared.projects.repository import (
    load_config,
    load_machine_policy,
    require_trust,
)
from devplane.ops import home, output
from devplane.ops.control.submit import submit
from devplane.ops.terminal.cautions import cautions
from devplane.ops.terminal.follow import follow
from devplane.ops.terminal.worktext import report
from devplane.schemas.config import KINDS

wait_option = click.option(
    "--wait", is_flag=True, help="Follow it until it rests. Exits 1 if it fails."
)
agent_option = click.option(
    "--agent",
    default="",
    metavar="NAME",
    help="One that `devplane agents` lists, if not project.default_agent.",
)
edits_option = click.option(
    "--accept-edits", is_flag=True, help="Allow edits inside the worktree without asking."
)


def _begin(title: str, wait: bool, as_json: bool, **options: Any) -> None:
    # The daemon checks again. Checking here spares starting it only to be refused.
    config = load_config(require_trust(Path.cwd(), home.layout()).owner)
    layout = home.prepared()
    item = submit(layout, Path.cwd(), title, **options)
    output.say((item.id, "bold"), item.title.partition("\n")[0][:200], err=as_json)
    place = item.checkout
    start = f"from {place.base_branch} at {place.base_commit[:10]}, on {place.branch}"
    output.say((start, "quiet"), err=as_json)
    grants = config.policy.auto_allow + load_machine_policy(layout).auto_allow
    is_chosen = bool(options.get("base") or options.get("adopt"))
    for warning in cautions(item, grants, bool(options.get("dispatch")), is_chosen):
        output.warn(warning)
    report(layout, follow(layout, item.id, as_json, until="landed") if wait else item, as_json)


def _number(_: click.Context, __: click.Parameter, text: str | None) -> int:
    if text is not None and not re.fullmatch(r"#?[1-9][0-9]{0,8}", text.strip()):
        raise click.BadParameter("give an issue's number, as `devplane issues` lists it")
    return int((text or "0").strip("# \t"))


@click.command()
@click.argument("title", default="", help="The task, in quotes. Optional with --issue or --from.")
@click.option("--issue", callback=_number, metavar="NUMBER", help="Start from a GitHub issue.")
@agent_option
@click.option(
    "--kind",
    type=click.Choice(KINDS),
    default="quick",
    show_default=True,
    help="Chooses the pipeline and the budget.",
)
@click.option(
    "--spec",
    default="",
    metavar="PATH",
    help="A specification, whose tasks are counted at each gate.",
)
@click.option(
    "--unattended",
    is_flag=True,
    help="Never wait for you: refuse what would ask. Implies --accept-edits and --sandbox.",
)
@click.option(
    "--sandbox/--no-sandbox",
    default=None,
    help="Confine the agent to its worktree and the listed hosts, and its gates to a copy.",
)
@click.option(
    "--fallback",
    default="",
    metavar="AGENT",
    help="Who takes over, in place of waiting out a usage limit, an outage or a login.",
)
@click.option("--plan", is_flag=True, help="The agent only looks until you approve its plan.")
@click.option("--land", is_flag=True, help="Queue it for its base branch once it is verified.")
@click.option(
    "--may-change-tests", is_flag=True, help="Accept changed and removed tests, and only list them."
)
@click.option(
    "--base", default="", metavar="BRANCH", help="Where it starts and lands, if not the usual base."
)
@click.option(
    "--from",
    "adopt",
    default="",
    metavar="BRANCH",
    help="Verify a branch that was made elsewhere. The agent only mends it.",
)
@edits_option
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
    options["accept_edits"] |= options["unattended"]
    options["sandbox"] = options["unattended"] if options["sandbox"] is None else options["sandbox"]
    _begin(title, wait, as_json, **options)


@click.command()
@click.argument("prompt", help="What to tell the agent, in quotes.")
@agent_option
@edits_option
@wait_option
@output.json_option
def dispatch(prompt: str, wait: bool, as_json: bool, **options: Any) -> None:
    """Give an agent one prompt in a worktree of its own. The rules apply, but no gate runs."""
    _begin(prompt, wait, as_json, dispatch=True, **options)
