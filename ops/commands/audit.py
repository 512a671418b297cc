"""`devplane audit`."""

from dataclasses import asdict

import click

from devplane.actors.database import reading
from devplane.actors.store.pending import is_waiting
from devplane.hookclient.record import OVERFLOW_NAME
from devplane.ops import home, output
from devplane.schemas.errors import UserError
from devplane.schemas.layout import Layout
from devplane.schemas.records import Decision


@click.command()
@click.option(
    "--limit",
    "-n",
    type=click.IntRange(0, 10**9),
    default=30,
    show_default=True,
    help="How many to show.",
)
@output.json_option
def audit(limit: int, as_json: bool) -> None:
    """Show the decision log, newest first.

    Decisions made while the daemon was down are filed first, which starts it. They show as late.
    """
    layout = home.layout()
    file_pending(layout)
    with reading(layout.database) as reader:
        decisions = reader.decisions(limit)
    if (overflow := layout.root / OVERFLOW_NAME).exists():
        output.warn(
            f"{overflow.stat().st_size:,} decisions are missing: the pending file was full. See "
            "`devplane doctor`."
        )
    if as_json:
        output.emit([asdict(decision) for decision in decisions])
    elif decisions:
        show_decisions(decisions)
    else:
        output.say(
            "No decisions yet. They appear once an agent is connected: devplane connect claude"
        )


def file_pending(layout: Layout) -> None:
    in_journal = layout.journal.exists() and layout.journal.stat().st_size
    if not in_journal and not is_waiting(layout.root):
        return
    from devplane.ops import client
    from devplane.schemas.messages import FilePending

    try:
        client.ask(layout, FilePending())
    except UserError as error:
        output.warn(f"some decisions are not filed yet, because {error}")


def show_decisions(decisions: list[Decision]) -> None:
    rows: list[list[output.Cell]] = [
        [
            (output.clock(each.at) + (" late" if each.late else ""), "quiet"),
            (each.verdict, output.VERDICT_TONES[each.verdict]),
            each.rule or "-",
            each.tool[:40],
            each.subject.removeprefix(each.cwd + "/"),
        ]
        for each in decisions
    ]
    output.table(rows, header=["time", "verdict", "rule", "tool", "subject"], clip=True)
