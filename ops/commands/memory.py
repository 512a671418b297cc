"""`devplane memory`."""

import typing

import click
from msgspec import to_builtins

from devplane.actors.shared.briefs import memory as items
from devplane.actors.shared.projects import datapolicy
from devplane.ops import home, output
from devplane.ops.commands.brief import about_argument, subject
from devplane.ops.terminal import times
from devplane.schemas.briefs import Memory, MemoryKind
from devplane.schemas.work.record import Work

KINDS = [each for each in typing.get_args(MemoryKind) if each != "feedback"]
id_argument = click.argument(
    "prefix", metavar="ID", help="An item, as `devplane memory list` shows it."
)


def _report(done: str, item: Memory, as_json: bool) -> None:
    if as_json:
        output.emit({"ok": True, "id": item.id})
    else:
        output.say(done, (item.id, "bold"))


@click.group()
def memory() -> None:
    """Keep notes that later briefs of this repository carry. Needs no daemon."""


@memory.command("list")
@about_argument
@output.json_option
def list_memory(prefix: str | None, as_json: bool) -> None:
    """List this repository's memory, or only what is about one piece of work or session."""
    layout, about = home.layout(), subject(prefix)
    stored = [e for e in items.stored(layout, about.project) if not prefix or e.about == about.id]
    shown = items.visible(stored, datapolicy.policy_of(about.project, layout))
    if hidden := len(stored) - len(shown):
        output.warn(f"[privacy] hides {output.count(hidden, 'item')}")
    if as_json:
        return output.emit([to_builtins(each) for each in shown])
    if not shown and hidden:
        return None
    if not shown:
        return output.say('Nothing to show. Add a note with: devplane memory add "…"')
    rows: list[list[output.Cell]] = [
        [
            each.id,
            each.category or each.kind,
            each.about[:12] or "-",
            (output.clock(each.expires_at) if each.expires_at else "-", "quiet"),
            each.text,
        ]
        for each in shown
    ]
    output.table(rows, ["id", "kind", "about", "expires", "text"])


@memory.command()
@click.argument("text", help="What to remember, in quotes.")
@click.option("--about", metavar="ID", help="A piece of work or a session, not the repository.")
@click.option(
    "--kind",
    type=click.Choice(KINDS),
    default="note",
    show_default=True,
    help="A goal fills a missing one, and next replaces the next action.",
)
@click.option("--for", "--ttl", "lasts", metavar="DURATION", help="Erase it after 2h, 7d or such.")
@output.json_option
def add(text: str, about: str | None, kind: MemoryKind, lasts: str | None, as_json: bool) -> None:
    """Remember a note, a goal where none is recorded, or the next action."""
    seconds = None if lasts is None else times.span(lasts)
    if lasts is not None and not seconds:
        raise click.UsageError("--for takes a length of time such as 30m, 2h or 7d")
    found = subject(about)
    if kind == "goal" and isinstance(found.source, Work):
        output.warn(f"{found.id} has its title for a goal, so briefs will not show this one")
    item = items.add(found.project, found.id, kind, text, seconds, home.prepared())
    _report("Remembered as", item, as_json)


@memory.command()
@id_argument
@click.argument("text", help="The new text.")
@click.option("--reason", required=True, metavar="WHY", help="Why. It stays in the decision log.")
@output.json_option
def correct(prefix: str, text: str, reason: str, as_json: bool) -> None:
    """Replace an item's text. The old text is erased."""
    layout = home.layout()
    item = items.correct(items.find_visible(prefix, layout), text, reason, layout)
    _report("Corrected", item, as_json)


@memory.command()
@id_argument
@output.json_option
def forget(prefix: str, as_json: bool) -> None:
    """Erase an item."""
    item = items.find_visible(prefix, home.layout())
    items.forget(item, home.layout())
    _report("Forgot", item, as_json)
