"""`devplane plan`, and its commands that only look."""

import difflib
from pathlib import Path

import click
from msgspec import to_builtins

from devplane.actors.shared.plans import fingerprints, revisions
from devplane.actors.shared.views.plan import plan_view
from devplane.ops import home, output
from devplane.ops.commands import planlock, plansteer, steer
from devplane.ops.control import client
from devplane.ops.terminal import plantext
from devplane.schemas.errors import UserError
from devplane.schemas.work.record import Work

DIFF_TONES = {"+": "good", "-": "bad", "@": "accent"}

revision_option = click.option("--revision", default="", metavar="N", help="A number or a hash.")


@click.group(
    commands=[
        planlock.begin,
        planlock.end,
        plansteer.edit,
        plansteer.revise,
        plansteer.answer,
        plansteer.critique,
        plansteer.approve,
    ]
)
def plan() -> None:
    """Have an agent only look until you approve one exact plan: `work start --plan`."""


def _revision(item: Work, wanted: str) -> tuple[int, str]:
    """Its number and hash. A text that lost a race has a hash, but no number."""
    hashes = [each.sha256 for each in item.plan.revisions]
    found = [
        (number, sha256)
        for number, sha256 in enumerate(hashes, 1)
        if wanted in ("", str(number)) or (len(wanted) > 3 and sha256.startswith(wanted))
    ]
    if not found and not (len(wanted) == 64 and wanted.isalnum()):
        raise UserError(f"there is no revision {wanted!r}. They run from 1 to {len(hashes)}.")
    return found[-1] if found else (0, wanted)


@plan.command()
@steer.id_argument
@revision_option
@output.json_option
def show(work_id: str, revision: str, as_json: bool) -> None:
    """Show the plan, its hash, and whether it is approved."""
    item = plansteer.find(work_id)
    if void := fingerprints.void_because(item, home.layout(), client.shell_environment()):
        item = item.with_plan(approval=None)
    number, sha256 = _revision(item, revision)
    text, is_last = (
        revisions.read(item.id, sha256, home.layout()),
        number == len(item.plan.revisions),
    )
    if as_json:
        view = plan_view(item) or {}
        view = view if is_last else {"revision": number, "sha256": sha256, "approved": False}
        history = list(map(to_builtins, item.plan.revisions))
        more = {"text": text, "revisions": history, "void_because": void or None}
        return output.emit({"id": item.id, **view, **more})
    plantext.show_plan(item, number, sha256, text)
    if is_last and void:
        output.say(("note:", "warn"), f"its approval is void, because {void}")
    if is_last and item.attention == "plan_ready":
        plantext.show_choices(item)


@plan.command()
@steer.id_argument
@click.argument("old", default="", help="The earlier revision, by its number or hash.")
@click.argument("new", default="", help="The later revision.")
@output.json_option
def diff(work_id: str, old: str, new: str, as_json: bool) -> None:
    """Show what changed between two revisions, by default the last two."""
    item = plansteer.find(work_id)
    sides = _revision(item, old or str(max(len(item.plan.revisions) - 1, 1))), _revision(item, new)
    before, after = (
        revisions.read(item.id, sha256, home.layout()).splitlines() for _, sha256 in sides
    )
    names = [f"revision {number} ({sha256[:12]})" for number, sha256 in sides]
    lines = list(difflib.unified_diff(before, after, names[0], names[1], lineterm=""))
    if as_json:
        return output.emit(
            {"id": item.id, "old": sides[0][1], "new": sides[1][1], "diff": "\n".join(lines)}
        )
    for line in lines or ["No difference."]:
        output.say((line, DIFF_TONES.get(line[:1], "plain")))


@plan.command()
@steer.id_argument
@revision_option
@click.option(
    "--output",
    "-o",
    "path",
    type=click.Path(dir_okay=False, path_type=Path),
    help="A new file to write.",
)
@output.json_option
def export(work_id: str, revision: str, path: Path | None, as_json: bool) -> None:
    """Print exactly the bytes that the hash names. A copy carries no approval."""
    item = plansteer.find(work_id)
    number, sha256 = _revision(item, revision)
    text = revisions.read(item.id, sha256, home.layout())
    if path:
        if path.exists():
            raise UserError(f"{path} already exists, and is not overwritten. Name a new file.")
        with path.open("xb") as file:
            file.write(text.encode())
    if as_json:
        output.emit({"id": item.id, "revision": number, "sha256": sha256, "text": text})
    elif not path:
        click.echo(text.encode(), nl=False)
