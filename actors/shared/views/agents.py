"""The JSON form of an agent: whether it is installed, and its blind spots."""

import os
import shlex
from pathlib import Path
from typing import Any

from devplane.actors.shared.projects.agents import (
    BUILT_IN,
    installed_version,
    is_fetched,
    launch_command,
)
from devplane.schemas.errors import UserError
from devplane.schemas.layout import Layout

TURN = "a prompt or a tool call"


def agent_view(name: str, own: bool, layout: Layout) -> dict[str, Any]:
    agent, command, problem = BUILT_IN.get(name), [], None
    try:
        command = launch_command(name, layout, dict(os.environ))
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
