"""What the daemon is handed for a task file's plan, or for work that comes after other work."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from devplane.actors.shared.runs.planning import Plan
from devplane.actors.shared.tasks.ordering import Piece
from devplane.schemas.errors import UserError
from devplane.schemas.messages import Assignment
from devplane.schemas.work.group import Need, Task
from devplane.schemas.work.record import Work

DEFAULT_JOBS, MAX_DETAILS = 20, 19_000


@dataclass(frozen=True)
class Launch:
    assignments: list[Assignment]
    relinked: dict[str, list[Need]]
    superseded: list[str]
    stopped: list[str]  # which join the run, and are then to be resumed
    ids: list[str]  # of what it starts and what was under way, in the file's order

    @property
    def earlier(self) -> dict[str, Any]:
        """The fields of `StartGroup` that are about work which exists already."""
        return {"relinked": self.relinked, "superseded": self.superseded, "rejoining": self.stopped}


def needs_on(earlier: list[Work], owner: str | None) -> list[Need]:
    """For `--after`. Any of a piece's rivals may take its place."""
    for each in earlier:
        if each.repository != owner:
            raise UserError(f"--after: {each.id} is work of another repository, {each.repository}")
    return [Need(each.id, each.group.rivalry.ids or [each.id]) for each in earlier]


def assign(plan: Plan, rivals: int, before: list[Need], new_id: Callable[[], str]) -> Launch:
    ids = {name: [each.id for each in works] for name, works in plan.under_way.items()}
    ids |= {piece.id: [new_id() for _ in range(rivals)] for piece in plan.fresh}
    # A rival that has failed may yet be repaired, and win.
    any_of = ids | {
        name: list(dict.fromkeys(n for w in works for n in w.group.rivalry.ids or [w.id]))
        for name, works in plan.under_way.items()
    }
    needs = {p.id: before + [Need(each, any_of[each]) for each in p.after] for p in plan.pieces}
    beside = plan.file.beside()
    going = {each.id: each for works in plan.under_way.values() for each in works}
    return Launch(
        [
            Assignment(ids[each.id], _title(each, plan), _task(each, beside), needs[each.id])
            for each in plan.fresh
        ],
        _relinked(plan, ids, needs),
        [each.id for each in (*plan.superseded, *plan.outdated)],
        [key for key, each in going.items() if _was_stopped(each)],
        list(dict.fromkeys(name for piece in plan.pieces for name in ids[piece.id])),
    )


def _relinked(
    plan: Plan, ids: dict[str, list[str]], needs: dict[str, list[Need]]
) -> dict[str, list[Need]]:
    """Work that has not begun follows the file as it is now, and keeps what that cannot undo."""
    replanned = {each.id for each in plan.file.work} - plan.left_alone
    found: dict[str, list[Need]] = {}
    ranks: dict[str, int] = {}
    for rank, piece in enumerate(plan.pieces):
        ranks |= {name: rank for name in ids[piece.id] if name not in ranks}
        for work in (w for w in plan.under_way.get(piece.id, []) if not w.checkout.git_dir):
            kept = (each for each in work.group.after if replanned.isdisjoint(each.ids))
            # One that holds several tasks would otherwise wait for itself.
            wanted = (
                each
                for each in needs[piece.id]
                if all(ranks.get(name, -1) < ranks[work.id] for name in each.ids)
            )
            found[work.id] = [*found.get(work.id, kept), *wanted]
    return {key: list({e.ids[0]: e for e in some}.values()) for key, some in found.items()}


def _was_stopped(work: Work) -> bool:
    """By a restart, or by the bounds of its run. Part of a plan is never taken up unasked."""
    is_halted = work.attention == "cost_spike" and work.reason.startswith("its run ")
    return (work.interrupted and not work.plan.approval) or is_halted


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
