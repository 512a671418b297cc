"""`devplane init`."""

import shlex
import sys
from pathlib import Path

import click

from devplane.actors.shared.projects.repository import find_checkout
from devplane.ops import output
from devplane.ops.commands.rules import show_changes
from devplane.ops.setup.starter import starter
from devplane.schemas.config import CONFIG_NAME
from devplane.schemas.errors import UserError


@click.command()
@click.argument(
    "path",
    type=click.Path(exists=True, file_okay=False, path_type=Path),
    default=".",
    help="The repository.",
)
@output.json_option
def init(path: Path, as_json: bool) -> None:
    """Print a starter devplane.toml, with gates guessed from the repository.

    It takes in the rules of .claude/settings.json. Devplane never writes rules, so read the output,
    then save it: devplane init > devplane.toml
    """
    checkout = find_checkout(path)
    root = Path(checkout.root) if checkout else path
    if output.goes_to(file := root / CONFIG_NAME) and file.stat().st_size:
        raise UserError(
            f"nothing was added, since {file} would hold its tables twice. "
            "Run `devplane init` alone, and copy what you need."
        )
    text, gates, warnings, changes = starter(root)
    for warning in warnings:
        output.warn(warning)
    show_changes(changes)
    if as_json:
        return output.emit({"ok": True, "toml": text, "gates": gates})
    click.echo(text.encode(), nl=False)
    if sys.stdout.isatty():
        output.say((f"\nNothing was written. {_next_step(root)}", "quiet"), err=True)


def _next_step(root: Path) -> str:
    file = root / CONFIG_NAME
    if file.exists():
        return f"{file} exists already, so copy into it what you need."
    return f"To keep it: {shlex.join(['devplane', 'init', str(root)])} > {shlex.quote(str(file))}"
