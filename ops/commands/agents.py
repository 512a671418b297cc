"""`devplane agents`."""

import os
import shlex
from pathlib import Path
from typing import Any

import click

from devplane.actors.agents import (
    BUILT_IN,
    configured,
    installed_version,
    is_fetched,
    launch_command,
)
from devplane.ops import home, output
from devplane.schemas.errors import UserError

TURN = "a prompt or a tool call"
STATES = {"installed": "good", "fetched on first use": "warn", "missing": "bad"}


def _describe(name: str, own: bool) -> dict[str, Any]:
    agent, command, problem = BUILT_IN.get(name), [], None
    try:
        command = launch_command(name, home.layout(), dict(os.environ))
    except UserError as error:
        problem = str(error)
    state = "missing" if problem else "fetched on first use" if is_fetched(command) else "installed"
    blind_spots = list(agent.blind_spots if agent else ["any call that it does not ask about"])
    if not agent or not agent.reports_cost:
        blind_spots.append(
            f"it {'reports no' if agent else 'may report no'} cost, and then no bound in dollars "
            "can stop it"
        )
    pinned = agent is not None and not own
    if (
        agent
        and pinned
        and state == "installed"
        and not installed_version(Path(command[0]), agent.package)
    ):
        blind_spots.append(f"its version could not be read; {agent.version} is the one measured")
    return {
        "name": name,
        "state": state,
        "installed": state == "installed",
        "pin": f"{agent.package}@{agent.version}" if agent and pinned else None,
        "command": shlex.join(command) or None,
        "problem": problem,
        "sees": agent.sees if agent else "the calls that it asks about",
        "blind_spots": blind_spots,
        "turn": TURN,
    }


@click.command()
@output.json_option
def agents(as_json: bool) -> None:
    """Show the agents that can be driven, whether each is installed, and its blind spots."""
    own = configured(home.layout())
    found = [_describe(name, name in own) for name in {**BUILT_IN, **own}]
    if as_json:
        return output.emit(found)
    for each in found:
        output.say(
            (each["name"], "bold"),
            (each["state"], STATES[each["state"]]),
            (each["pin"] or "agents.toml", "quiet"),
        )
        rows: list[list[output.Cell]] = [
            ["problem" if each["problem"] else "runs", each["problem"] or each["command"]],
            ["rules", each["sees"]],
        ]
        rows += [[("blind spot", "warn"), text] for text in each["blind_spots"]]
        output.table(rows, indent="  ")
    output.say(f"\nFor max_turns, a turn of any agent is {TURN}.")
