"""`devplane brief` and `devplane brief feedback`."""

import contextlib
from collections.abc import Iterator
from pathlib import Path

import click
from msgspec import to_builtins

from devplane.actors.shared.briefs import export, memory, text
from devplane.actors.shared.briefs.quality import FEEDBACK
from devplane.actors.shared.briefs.subjects import Records, Subject
from devplane.actors.shared.records.database import reading
from devplane.ops import home, output

about_argument = click.argument(
    "prefix",
    metavar="[ID]",
    required=False,
    help="A piece of work or a session, if not this repository.",
)


@contextlib.contextmanager
def records() -> Iterator[Records]:
    with reading(home.layout().database) as reader:
        yield Records(reader, home.layout())


def subject(prefix: str | None) -> Subject:
    with records() as found:
        return found.find(prefix, Path.cwd())


class ShowByDefault(click.Group):
    def parse_args(self, ctx: click.Context, args: list[str]) -> list[str]:
        first = next((each for each in args if each != "--json"), "")
        if first in self.commands:
            args = [first, *args[: args.index(first)], *args[args.index(first) + 1 :]]
        elif first not in ctx.help_option_names:
            args = ["show", *args]
        return super().parse_args(ctx, args)


@click.group(cls=ShowByDefault, subcommand_metavar="[ID] | COMMAND [ARGS]...")
def brief() -> None:
    """Say where a piece of work, a session or this repository stands, for whoever comes next.

    It is derived from the records, with no model and no daemon, and never quotes a transcript.
    """


@brief.command()
@about_argument
@output.json_option
def show(prefix: str | None, as_json: bool) -> None:
    """Show the brief. The word `show` may be left out."""
    with records() as found:
        made = export.of(found.find(prefix, Path.cwd()), found, "a command")
    if as_json:
        return output.emit(to_builtins(made))
    output.say((made.id or Path(made.project).name, "bold"), (text.headline(made), "quiet"))
    for title, lines in text.sections(made).items():
        output.heading(title)
        for line in lines:
            output.say((text.indented(line), "quiet" if title == "Withheld" else "plain"))


@brief.command()
@click.argument("category", type=click.Choice(list(FEEDBACK)), help="What was amiss.")
@about_argument
@click.option(
    "--note", default="", metavar="TEXT", help="Details, stored if the data policy allows."
)
@output.json_option
def feedback(category: str, prefix: str | None, note: str, as_json: bool) -> None:
    """Say what was amiss with a brief. The next one warns of it; nothing is corrected."""
    about = subject(prefix)
    item, denial = memory.add_feedback(about.project, about.id, category, note, home.prepared())
    if as_json:
        facts = {"ok": True, "id": item.id, "category": category, "note_stored": bool(item.text)}
        return output.emit(facts | {"note_denied": denial or None})
    if denial:
        output.warn(f"the note was not stored, because {denial}")
    output.say(
        "Counted for 14 days. To take it back:", (f"devplane memory forget {item.id}", "bold")
    )
