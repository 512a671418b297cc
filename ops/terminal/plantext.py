"""A plan, shown in the terminal."""

from typing import Any

from devplane.actors.shared.views.plan import blind_spot, gate_words
from devplane.ops import output
from devplane.schemas.work.record import Work


def show_quoted(text: str, err: bool = False) -> None:
    """Each line is marked, so that none can pass for Devplane's own."""
    for line in text.strip("\n").split("\n"):
        output.say(("│", "quiet"), line, err=err)


def show_plan(item: Work, number: int, sha256: str, text: str, err: bool = False) -> None:
    plan, is_last = item.plan, number == len(item.plan.revisions)
    output.say((item.id, "bold"), item.title.partition("\n")[0][:200], err=err)
    show_quoted(text, err)
    state = "superseded" if not is_last else "approved" if plan.approval else "not approved"
    output.say(
        f"Revision {number} of {len(plan.revisions)}, {state}, for tree {plan.tree[:10]}", err=err
    )
    output.say("SHA-256", (sha256, "bold"), err=err)
    for at, question in enumerate(plan.open_questions if is_last else [], 1):
        output.say((f"open question {at}:", "warn"), question, err=err)
    if plan.critique and plan.critique.sha256 == sha256:
        output.say((f"Critique by {plan.critique.agent}", "bold"), err=err)
        show_quoted(plan.critique.text, err)
    if warning := blind_spot(item):
        output.say(("note:", "warn"), warning, err=err)


def show_choices(item: Work) -> None:
    verb = f'answer {item.id} "…"' if item.plan.open_questions else f"approve {item.id}"
    output.say("Next:", (f"devplane plan {verb}", "bold"), ("(or edit, revise, critique)", "quiet"))


def show_evidence(view: dict[str, Any]) -> None:
    state = "approved" if view["approved"] else "not approved"
    output.heading(f"Plan, revision {view['revision']} ({view['sha256'][:12]}), {state}")
    for step in view["steps"]:
        output.say(f"  {step['number']}.", step["text"])
        cells: list[output.Cell] = [
            (gate_words(gate), {True: "good", False: "bad", None: "quiet"}[gate["green"]])
            for gate in step["gates"]
        ]
        cells += [
            (
                f"· {each['path']} {each['change']}",
                "warn" if each["change"] == "untouched" else "quiet",
            )
            for each in step["files"]
        ]
        if cells and view["has_run"]:
            output.say("    ", *cells)
    if view["unplanned"]:
        output.say(("  Changed, but in no step:", "warn"), ", ".join(view["unplanned"][:20]))
    if view["blind_spot"]:
        output.say(("  note:", "warn"), view["blind_spot"])
