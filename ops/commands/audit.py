"""`devplane audit`."""

from pathlib import Path
from typing import Any

import click
from msgspec import to_builtins

from devplane.actors.shared.records import audit as log
from devplane.actors.shared.records.database import reading
from devplane.hookclient.record import OVERFLOW_NAME
from devplane.ops import home, output
from devplane.ops.control.current import file_pending
from devplane.ops.terminal import times
from devplane.schemas.records import Decision


@click.command()
@click.option(
    "--limit",
    "-n",
    type=click.IntRange(0, 10**9),
    default=30,
    show_default=True,
    metavar="N",
    help="How many to show.",
)
@click.argument("words", nargs=-1, help="Each must be in the call, its rule or the reason.")
@click.option("--search", "--grep", "-s", multiple=True, metavar="TEXT", help="The same as a word.")
@click.option("--project", default="", metavar="PATH", help="A repository, by path or by name.")
@click.option("--session", default="", metavar="ID", help="Only this session's.")
@click.option("--work", default="", metavar="ID", help="Only this piece of work's.")
@click.option(
    "--vendor", default="", metavar="NAME", help="Only this agent's, or devplane for its own deeds."
)
@click.option(
    "--verdict",
    "verdicts",
    multiple=True,
    type=click.Choice(list(output.VERDICT_TONES)),
    help="Only this verdict. May be repeated.",
)
@click.option(
    "--since", callback=times.moment, metavar="TIME", help="From then on: 2h, today, 2026-03-01."
)
@click.option("--until", callback=times.moment, metavar="TIME", help="Before then.")
@click.option("--data", is_flag=True, help="Only the data policy's verdicts, routine ones too.")
@output.json_option
def audit(limit: int, as_json: bool, search: tuple[str, ...], **filters: Any) -> None:
    """Show the decision log, newest first.

    Decisions made while the daemon was down are filed first, which starts it. They show as late.
    """
    layout = home.layout()
    filters |= {"words": filters["words"] + search, "project": _project(filters["project"])}
    file_pending(layout)
    with reading(layout.database) as reader:
        decisions = log.search(reader, log.Search(**filters), limit)
    if (overflow := layout.root / OVERFLOW_NAME).exists():
        output.warn(
            f"{overflow.stat().st_size:,} decisions are missing: the pending file was full. See "
            "`devplane doctor`."
        )
    if as_json:
        output.emit([to_builtins(decision) for decision in decisions])
    elif decisions:
        show_decisions(decisions)
        if any(each.late for each in decisions):
            output.say(("late: decided as usual, and filed once the daemon was back", "quiet"))
    elif log.Search(**filters) != log.Search():
        output.say("No decision matches.")
    else:
        output.say(
            "No decisions yet. They appear once an agent is connected: devplane connect claude"
        )


def _project(given: str) -> str:
    """A folder stands for the repository that owns it. Anything else is a name."""
    path = Path(given).expanduser()
    if not given or ("/" not in given and given not in (".", "..")):
        return given
    from devplane.actors.shared.projects.repository import find_checkout

    checkout = find_checkout(path) if path.exists() else None
    return checkout.owner if checkout else str(path.resolve())


def show_decisions(decisions: list[Decision]) -> None:
    rows: list[list[output.Cell]] = [
        [
            (output.clock(each.at) + (" late" if each.late else ""), "quiet"),
            (each.verdict, output.VERDICT_TONES[each.verdict]),
            each.vendor[:16],
            Path(each.project).name[:24] or "-",
            each.rule or "-",
            each.tool[:40],
            each.subject.removeprefix(each.cwd + "/") or (each.reason, "quiet"),
        ]
        for each in decisions
    ]
    output.table(
        rows, header=["time", "verdict", "agent", "project", "rule", "tool", "subject"], clip=True
    )
