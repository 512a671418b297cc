"""`devplane rules`."""

from pathlib import Path

import click
from msgspec import to_builtins

from devplane.ops import output
from devplane.ops.setup.importing import import_rules


@click.group()
def rules() -> None:
    """Bring rules from elsewhere."""


@rules.command("import")
@click.argument(
    "file",
    type=click.Path(exists=True, dir_okay=False, path_type=Path),
    help="Such as .claude/settings.json.",
)
@output.json_option
def import_(file: Path, as_json: bool) -> None:
    """Print a Claude Code settings file's permissions as a [policy] table.

    Each rule that is left out or respelled is named on standard error. Nothing is written.
    """
    imported = import_rules(file)
    for change in imported.changes:
        if change.now:
            output.say(
                ("respelled:", "warn"), f"{change.rule} as {change.now}: {change.why}", err=True
            )
        else:
            output.say(("left out:", "warn"), f"{change.rule}: {change.why}", err=True)
    if as_json:
        changes = list(map(to_builtins, imported.changes))
        output.emit(
            {"ok": True, "policy": imported.lists, "toml": imported.toml(), "changes": changes}
        )
    else:
        click.echo(imported.toml().encode(), nl=False)
