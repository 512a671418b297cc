"""The options that `work start`, `run` and other commands share."""

from collections.abc import Callable
from typing import Any, TypeVar

import click

from devplane.schemas.config import KINDS

Command = TypeVar("Command", bound=Callable[..., Any])

wait_option = click.option(
    "--wait", is_flag=True, help="Follow it until it rests. Exits 1 if it fails."
)
edits_option = click.option(
    "--accept-edits", is_flag=True, help="Allow edits inside the worktree without asking."
)
OF_WORK = [
    click.option(
        "--agent",
        "agents",
        multiple=True,
        metavar="NAME",
        help="One that `devplane agents` lists, if not project.default_agent. Several are rivals.",
    ),
    click.option(
        "--kind",
        type=click.Choice(KINDS),
        default="quick",
        show_default=True,
        help="Chooses the pipeline and the budget.",
    ),
    click.option(
        "--spec",
        default="",
        metavar="PATH",
        help="A specification, whose tasks are counted at each gate.",
    ),
    click.option(
        "--unattended",
        is_flag=True,
        help="Never wait for you: refuse what would ask. Implies --accept-edits and --sandbox.",
    ),
    click.option(
        "--sandbox/--no-sandbox",
        default=None,
        help="Confine the agent to its worktree and the listed hosts, and its gates to a copy.",
    ),
    click.option(
        "--fallback",
        default="",
        metavar="AGENT",
        help="Who takes over, in place of waiting out a usage limit, an outage or a login.",
    ),
    click.option("--plan", is_flag=True, help="The agent only looks until you approve its plan."),
    click.option("--land", is_flag=True, help="Queue it for its base branch once it is verified."),
    click.option(
        "--may-change-tests",
        is_flag=True,
        help="Accept changed and removed tests, and only list them.",
    ),
    click.option(
        "--base",
        default="",
        metavar="BRANCH",
        help="Where it starts and lands, if not the usual base.",
    ),
    click.option(
        "--after",
        multiple=True,
        metavar="ID",
        help="Start from a base that holds that work: landed with --land, or else stacked on it.",
    ),
    edits_option,
]


def work_options(command: Command) -> Command:
    for option in reversed(OF_WORK):
        command = option(command)
    return command


def implied(options: dict[str, Any]) -> dict[str, Any]:
    unattended, sandbox = options["unattended"], options["sandbox"]
    edits = options["accept_edits"] or unattended
    return options | {"accept_edits": edits, "sandbox": unattended if sandbox is None else sandbox}
