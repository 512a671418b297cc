"""A task file's plan, shown in the terminal."""

from collections import defaultdict

from devplane.actors.shared.system.text import some_of
from devplane.ops import output
from devplane.ops.runs.planning import Plan
from devplane.ops.terminal import runtext
from devplane.schemas.work.record import Work

FORMATS = {
    "plain": "a plain list: side by side, but for `depends on`",
    "Spec Kit": "Spec Kit: phase by phase, with [P] tasks side by side",
    "numbered": "numbered, as by OpenSpec or Kiro: in order",
}


def show_plan(plan: Plan, as_json: bool) -> None:
    if as_json:
        fresh = {each.id for each in plan.fresh}
        tasks = [
            {"id": each.id, "title": each.title, "after": [n for n in each.after if n in fresh]}
            | {"line": each.items[0].line, "details": each.details}
            for each in plan.fresh
        ]
        rest = {"under_way": list(plan.under_way), "landed": plan.landed}
        return output.emit({"tasks": tasks, "format": plan.checklist.form} | rest)
    output.say((f"{plan.file.given} is {FORMATS[plan.checklist.form]}", "quiet"))
    rows: list[list[output.Cell]] = [
        [(each.id, "bold"), (some_of(each.after, 3), "quiet"), each.title] for each in plan.fresh
    ]
    if rows:
        output.table(rows, ["TASK", "AFTER", "TITLE"], clip=True)
    show_left_out(plan, err=False)
    output.say(f"It would start {output.count(len(rows), 'piece')} of work.")


def show_left_out(plan: Plan, err: bool) -> None:
    checklist, causes = plan.checklist, defaultdict[str, list[str]](list)
    for item in checklist.items:
        if why := checklist.why_not(item):
            causes[why].append(item.box.own_id or f"line {item.line}")
        elif not item.is_open and any(mark == " " for mark, _ in item.inner):
            causes["ticked, with open boxes under it"].append(item.id)
    causes |= {"landed already": plan.landed, "under way already": list(plan.under_way)}
    for why, names in causes.items():
        if names:
            output.say((f"Not started ({why}): {some_of(names, 8)}", "quiet"), err=err)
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
