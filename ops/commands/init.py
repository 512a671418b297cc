"""`devplane init`."""

import shlex
import sys
from pathlib import Path

import click

from devplane.actors.shared.projects.repository import find_checkout
from devplane.ops import output
from devplane.ops.setup.starter import starter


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

    Devplane never writes rules. Read the output, then save it: devplane init > devplane.toml
    """
    checkout = find_checkout(path)
    root = Path(checkout.root) if checkout else path
    text, gates, unreadable = starter(root)
    for name in unreadable:
        output.warn(f"{root / name} could not be read, so no gate was guessed from it")
    if as_json:
        return output.emit({"ok": True, "toml": text, "gates": gates})
    click.echo(text, nl=False)
    if sys.stdout.isatty():
        output.say((f"\nNothing was written. {_next_step(root)}", "quiet"), err=True)


def _next_step(root: Path) -> str:
    file = root / "devplane.toml"
    if file.exists():
        return f"{file} exists already, so copy into it what you need."
    return f"To keep it: {shlex.join(['devplane', 'init', str(root)])} > {shlex.quote(str(file))}"
