"""`devplane connect` and `devplane disconnect`."""

import difflib

import click

from devplane.actors.shared.vendors.settingsfile import SettingsFile
from devplane.hookclient.hook import dialect_of
from devplane.hookclient.situation import SWITCHES
from devplane.ops import home, output
from devplane.ops.setup.connecting import Draft, connection_to, take_out

vendor_argument = click.argument("vendor", type=click.Choice(list(SWITCHES)), help="The agent.")


def _show_change(file: SettingsFile, err: bool) -> None:
    output.say((f"This changes {file.path}:", "bold"), err=err)
    lines = difflib.unified_diff(
        file.original.splitlines(), file.text.splitlines(), n=0, lineterm=""
    )
    for line in list(lines)[2:]:
        if not line.startswith("@@"):
            output.say((line, "good" if line[0] == "+" else "bad"), err=err)


@click.command()
@vendor_argument
@click.option("--no-telemetry", is_flag=True, help="Install only the hooks.")
@click.option(
    "--brief/--no-brief", default=None, help="Whether new sessions get their repository's brief."
)
@output.yes_option
@output.json_option
def connect(vendor: str, no_telemetry: bool, brief: bool | None, yes: bool, as_json: bool) -> None:
    """Put an agent's tool calls under your rules, and its sessions in `devplane ls`.

    Shows the change first. Your other settings and hooks stay exactly as they are.
    """
    layout, title = home.layout(), dialect_of(vendor).title
    draft = Draft(layout, vendor, not no_telemetry, brief)
    changed = draft.changed
    for each in changed:
        _show_change(each, err=as_json)
    if changed:
        output.say(f"It also writes {layout.launcher}, which the hooks run.", err=as_json)
        output.confirm("Write this?", yes)
    draft.save(home.prepared())
    warnings, notes = draft.warnings(), draft.notes()
    if as_json:
        facts = {
            "ok": True,
            "vendor": vendor,
            "changed": bool(changed),
            "settings": str(draft.file.path),
        }
        facts |= {"telemetry": not draft.missing and not no_telemetry}
        output.emit(facts | {"notes": notes, "warnings": warnings})
    elif changed and warnings:
        output.say(("The hooks are installed, but not yet in force.", "warn"))
    elif changed:
        output.say(
            ("Connected.", "good"), f"New {title} sessions follow each repository's devplane.toml."
        )
    else:
        output.say(f"{title} is already connected.")
    for note in notes:
        output.say(("note:", "accent"), note, err=as_json)
    for warning in warnings:
        output.warn(warning)
    if changed and not as_json:
        output.say("Next: `devplane start` begins watching, and `devplane doctor` tests the hooks.")


@click.command()
@vendor_argument
@click.option("--yes", "-y", is_flag=True, hidden=True, expose_value=False)
@output.json_option
def disconnect(vendor: str, as_json: bool) -> None:
    """Remove Devplane's hooks and telemetry settings from an agent, and nothing else."""
    layout, title = home.layout(), dialect_of(vendor).title
    connection = connection_to(layout, vendor)
    removed, stopped = take_out(connection, layout)
    if as_json:
        changed = bool(removed or stopped)
        output.emit(
            {"ok": True, "vendor": vendor, "changed": changed, "settings": connection.files[0]}
        )
    elif removed or stopped:
        also = ", and its telemetry settings" * stopped
        output.say(f"Removed {output.count(removed, 'hook')} from {connection.files[0]}{also}.")
    else:
        output.say(f"{title} was not connected.")
