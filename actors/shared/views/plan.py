"""A plan's steps, beside the gates and the files that bear on them."""

from typing import Any

from msgspec import to_builtins

from devplane.schemas.plans import Plan
from devplane.schemas.work.record import Work

MAX_UNPLANNED = 200
# By whether the file has a blob before, and after.
CHANGES = {
    (True, True): "changed",
    (False, True): "added",
    (True, False): "deleted",
    (False, False): "untouched",
}
OUTCOMES = {True: "green", False: "red", None: "not run"}


def _is_named(path: str, names: list[str]) -> bool:
    return any(f"/{path}".endswith(f"/{name}") or path.startswith(f"{name}/") for name in names)


def _checkpoint(plan: Plan, path: str) -> dict[str, Any]:
    """Blobs as the plan found the file, and as the last gate saw it."""
    before, after = (
        entry.partition(" ")[2] or None for entry in plan.checkpoints.get(path, ["", ""])
    )
    change = CHANGES[bool(before), bool(after)]
    return {"path": path, "change": change, "before": before, "after": after}


def plan_view(work: Work) -> dict[str, Any] | None:
    plan = work.plan
    if not plan.revisions:
        return None
    results = {
        each.gate: each.green for each in work.checks.attempts if each.tree == work.checks.tree
    }
    has_run = plan.approval is not None and plan.approval.used
    steps, planned = [], set()
    for number, step in enumerate(plan.steps, 1):
        touched = [path for path in plan.checkpoints if _is_named(path, step.names)]
        untouched = [name for name in step.files if not any(_is_named(p, [name]) for p in touched)]
        planned.update(touched)
        # A step that names no gate is under whichever ran on the tree.
        names = step.gates or [name for name in results if name in work.terms.gates and has_run]
        gates = [
            {"name": n, "green": results.get(n) if has_run else None, "named": bool(step.gates)}
            for n in names
        ]
        files = [_checkpoint(plan, path) for path in touched[:50] + untouched]
        steps.append({"number": number, "text": step.text, "files": files, "gates": gates})
    critique = plan.critique if plan.critique and plan.critique.sha256 == plan.sha256 else None
    return {
        "revision": len(plan.revisions),
        "sha256": plan.sha256,
        "approved": plan.approval is not None,
        "approved_at": plan.approval and plan.approval.at,
        "has_run": has_run,
        "tree": plan.tree,
        "open_questions": plan.open_questions,
        "critique": critique and to_builtins(critique),
        "steps": steps,
        "unplanned": [path for path in plan.checkpoints if path not in planned][:MAX_UNPLANNED],
        "blind_spot": blind_spot(work) or None,
    }


def blind_spot(work: Work) -> str:
    agent = next((step.agent for step in work.terms.steps if step.plan), "")
    if not agent or work.terms.planner_is_seen:
        return ""
    return (
        f"not all of {agent}'s calls can be seen, so the planning gate may miss some. The backstop "
        "is that a changed worktree fails the step; what it reads, or changes elsewhere, is not "
        "caught"
    )


def gate_words(gate: dict[str, Any]) -> str:
    return f"{gate['name']} {OUTCOMES[gate['green']]}"
