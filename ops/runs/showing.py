"""A task file's plan, shown in the terminal."""

from devplane.actors.shared.runs.planning import Plan, left_out, plan_view
from devplane.actors.shared.system.text import some_of
from devplane.ops import output
from devplane.ops.terminal import runtext
from devplane.schemas.work.record import Work

FORMATS = {
    "plain": "a plain list: side by side, but for `depends on`",
    "Spec Kit": "Spec Kit: phase by phase, with [P] tasks side by side",
    "numbered": "numbered, as by OpenSpec or Kiro: in order",
}


def show_plan(plan: Plan, as_json: bool) -> None:
    if as_json:
        return output.emit(plan_view(plan))
    output.say((f"{plan.file.given} is {FORMATS[plan.checklist.form]}", "quiet"))
    rows: list[list[output.Cell]] = [
        [(each.id, "bold"), (some_of(each.after, 3), "quiet"), each.title] for each in plan.fresh
    ]
    if rows:
        output.table(rows, ["TASK", "AFTER", "TITLE"], clip=True)
    show_left_out(plan, err=False)
    output.say(f"It would start {output.count(len(rows), 'piece')} of work.")


def show_left_out(plan: Plan, err: bool) -> None:
    for why, names in left_out(plan).items():
        output.say((f"Not started ({why}): {some_of(names, 8)}", "quiet"), err=err)
    if names := list(dict.fromkeys(w.group.task.id for w in plan.outdated if w.group.task)):
        why = "not begun, and since ticked, removed or reworded"
        output.say((f"To be dropped ({why}): {some_of(names, 8)}", "quiet"), err=err)
    for each in plan.unmet:
        output.warn(f"{each}, which --only leaves out")


def show_start(plan: Plan, items: list[Work], wait: bool, err: bool) -> None:
    if not items:
        return output.say(f"Nothing is left to start in {plan.file.given}.", err=err)
    if plan.fresh:
        output.say(
            f"Started {output.count(len(plan.fresh), 'task')} of {plan.file.given}.", err=err
        )
    if not wait and not err:
        output.table(list(map(runtext.row, items)), clip=True)
