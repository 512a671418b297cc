"""`devplane report`."""

import click

from devplane.actors.shared.records.database import reading
from devplane.actors.shared.report import gathering
from devplane.actors.shared.report.markdown import markdown
from devplane.ops import home, output
from devplane.ops.control.current import catch_up
from devplane.ops.terminal import reporttext, times


@click.command()
@click.option(
    "--since",
    metavar="WHEN",
    callback=times.moment,
    help="Such as 12h or yesterday. By default the last day of work, with its runs in full.",
)
@click.option("--all", "-a", "is_whole", is_flag=True, help="Do not cut it to one screen.")
@click.option("--markdown", "as_markdown", is_flag=True, help="Print all of it as Markdown.")
@output.json_option
def report(since: float | None, is_whole: bool, as_markdown: bool, as_json: bool) -> None:
    """Show what needs you, what has landed, and what it cost.

    Work that needs you is shown however old it is, with the command that settles it.
    """
    layout = home.layout()
    catch_up(layout)
    with reading(layout.database) as reader:
        made = gathering.report(reader, layout, since)
    if as_json:
        output.emit(made | {"markdown": markdown(made)} if as_markdown else made)
    elif as_markdown:
        click.echo(markdown(made), nl=False)
    else:
        reporttext.show(made, is_whole)
