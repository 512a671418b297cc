"""`devplane rules`."""

from pathlib import Path

import click
from msgspec import to_builtins

from devplane.actors.shared.projects.repository import find_checkout
from devplane.ops import output
from devplane.ops.setup.importing import Change, import_rules, lacking, policy_in, toml_list
from devplane.schemas.config import CONFIG_NAME
from devplane.schemas.errors import UserError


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
    show_changes(imported.changes)
    if as_json:
        changes = list(map(to_builtins, imported.changes))
        return output.emit(
            {"ok": True, "policy": imported.lists, "toml": imported.toml(), "changes": changes}
        )
    checkout = find_checkout(Path.cwd())
    config = Path(checkout.root if checkout else ".", CONFIG_NAME)
    # A second [policy] would make the whole file unreadable.
    if (present := policy_in(config)) is not None:
        new = {key: rules for key, rules in lacking(imported.lists, present).items() if rules}
        if not new:
            return output.say(f"{config} holds all these rules already.", err=True)
        advice = f"{config} has a [policy] table, and can have only one. Add to its lists:"
        advice += "".join(f"\n{key}: {toml_list(rules)}" for key, rules in new.items())
        if output.goes_to(config):
            raise UserError(f"nothing was added. {advice}")
        output.warn(advice)
    click.echo(imported.toml().encode(), nl=False)


def show_changes(changes: list[Change]) -> None:
    for change in changes:
        if change.now:
            output.say(
                ("respelled:", "warn"), f"{change.rule} as {change.now}: {change.why}", err=True
            )
        else:
            output.say(("left out:", "warn"), f"{change.rule}: {change.why}", err=True)
