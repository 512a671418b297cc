"""Handing a plan to the daemon, and calling a run off."""

import secrets
from pathlib import Path
from typing import Any

from devplane.actors.shared import landable
from devplane.actors.shared.projects.repository import require_trust
from devplane.actors.shared.tasks.ordering import Piece
from devplane.ops import home
from devplane.ops.control import client, submit
from devplane.ops.control.current import settle_interrupted
from devplane.ops.runs.planning import Plan, TaskFile
from devplane.ops.terminal import steering
from devplane.schemas.errors import UserError
from devplane.schemas.messages import Assignment, CallOff
from devplane.schemas.work.group import Need, Run, Task
from devplane.schemas.work.record import Work

MAX_DETAILS = 19_000


def launch(plan: Plan, options: dict[str, Any]) -> tuple[str, list[Work]]:
    """The run's id, and its work: what it starts, and what was under way."""
    require_trust(Path.cwd(), home.layout())
    bounds = options.pop("jobs"), options.pop("budget_usd") or 0, options.pop("until") or 0
    run = Run(f"r-{secrets.token_hex(4)}", plan.file.name, *bounds)
    agents, before = options.pop("agents") or [""], steering.needs(options.pop("after"))
    ids = {name: [each.id for each in works] for name, works in plan.under_way.items()}
    ids |= {piece.id: [submit.new_id() for _ in agents] for piece in plan.fresh}
    needs = {p.id: before + [Need(each, ids[each]) for each in p.after] for p in plan.pieces}
    beside = plan.file.beside()
    assignments = [
        Assignment(ids[each.id], _title(each, plan), _task(each, beside), needs[each.id])
        for each in plan.fresh
    ]
    going = {each.id: (name, each) for name, works in plan.under_way.items() for each in works}
    if not assignments and not going:
        return run.id, []
    relinked = {
        key: [each for each in needs[name] if key not in each.ids]
        for key, (name, each) in going.items()
        if not each.checkout.git_dir
    }
    stopped = [key for key, (_, each) in going.items() if _was_stopped(each)]
    earlier = {"superseded": [each.id for each in plan.superseded], "rejoining": stopped}
    submit.group(
        home.prepared(), assignments, agents, options, run=run, relinked=relinked, **earlier
    )
    for each in stopped:
        steering.send(each, "resume", wait=False, as_json=True)
    in_order = dict.fromkeys(name for piece in plan.pieces for name in ids[piece.id])
    return run.id, steering.find_all(tuple(in_order))


def _was_stopped(work: Work) -> bool:
    """By a restart, or by the bounds of its run. Part of a plan is never taken up unasked."""
    is_interrupted = (work.phase, work.attention) == ("failed", "interrupted")
    is_halted = work.attention == "cost_spike" and work.reason.startswith("its run ")
    return (is_interrupted and not work.plan.approval) or is_halted


def _title(piece: Piece, plan: Plan) -> str:
    title = "\n\n".join(filter(None, [piece.title, piece.details]))
    if len(title) > MAX_DETAILS:
        raise UserError(
            f"{plan.file.given}:{piece.items[0].line}: {piece.id} is over {MAX_DETAILS:,} "
            "characters. Move its details to a file that it names."
        )
    return title


def _task(piece: Piece, beside: list[str]) -> Task:
    first = piece.items[0]
    return Task(piece.id, [each.box for each in piece.items], first.line, first.headings, beside)


def cancel(file: TaskFile) -> list[Work]:
    """Work that has come to rest stays as it is, for the person."""
    settle_interrupted(home.layout())
    going = [w.id for w in file.work if landable.is_under_way(w) or w.landing.is_due]
    if going:
        client.ask(home.layout(), CallOff(going))
    return steering.find_all(tuple(reversed(going)))
