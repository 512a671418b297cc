"""`devplane agents`."""

import click

from devplane.actors.shared.projects.agents import BUILT_IN, configured
from devplane.actors.shared.views.agents import TURN, agent_view
from devplane.ops import home, output

STATES = {"installed": "good", "fetched on first use": "warn", "missing": "bad"}


@click.command()
@output.json_option
def agents(as_json: bool) -> None:
    """Show the agents that can be driven, whether each is installed, and its blind spots."""
    own = configured(home.layout())
    found = [agent_view(name, name in own, home.layout()) for name in {**BUILT_IN, **own}]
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
