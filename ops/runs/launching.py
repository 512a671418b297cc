"""Handing a plan to the daemon, and calling a run off."""

import secrets
from pathlib import Path
from typing import Any

from devplane.actors.shared import moves
from devplane.actors.shared.projects.repository import require_trust
from devplane.actors.shared.runs.assigning import assign
from devplane.actors.shared.runs.planning import Plan, TaskFile
from devplane.ops import home
from devplane.ops.control import client, submit
from devplane.ops.control.current import settle_interrupted
from devplane.ops.terminal import steering
from devplane.schemas.messages import CallOff
from devplane.schemas.work.group import Run
from devplane.schemas.work.record import Work


def launch(plan: Plan, options: dict[str, Any]) -> tuple[str, list[Work]]:
    """The run's id, and its work: what it starts, and what was under way."""
    require_trust(Path.cwd(), home.layout())
    bounds = options.pop("jobs"), options.pop("budget_usd") or 0, options.pop("until") or 0
    run = Run(f"r-{secrets.token_hex(4)}", plan.file.name, *bounds)
    agents, before = options.pop("agents") or [""], steering.needs(options.pop("after"))
    if not plan.pieces and not plan.outdated:
        return run.id, []
    made = assign(plan, len(agents), before, submit.new_id)
    layout = home.prepared()
    submit.group(layout, made.assignments, agents, options, run=run, **made.earlier)
    for work_id in made.stopped:
        steering.send(work_id, "resume", wait=False, as_json=True)
    return run.id, steering.find_all(tuple(made.ids))


def cancel(file: TaskFile) -> list[Work]:
    """Work that has come to rest stays as it is, for the person."""
    settle_interrupted(home.layout())
    going = [w.id for w in file.work if not moves.refusal(w, "call_off")]
    if going:
        client.ask(home.layout(), CallOff(going))
    return steering.find_all(tuple(reversed(going)))
