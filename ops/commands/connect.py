"""`devplane connect` and `devplane disconnect`."""

import difflib

import click

from devplane.ops import claude_hooks, home, launcher, output
from devplane.ops.jsonfile import JsonFile

vendor_argument = click.argument("vendor", type=click.Choice(["claude"]))


def _show_change(file: JsonFile, err: bool) -> None:
    output.say((f"This changes {file.path}:", "bold"), err=err)
    lines = difflib.unified_diff(
        file.original.splitlines(), file.text.splitlines(), n=0, lineterm=""
    )
    for line in list(lines)[2:]:
        if not line.startswith("@@"):
            output.say((line, "good" if line[0] == "+" else "bad"), err=err)


@click.command()
@vendor_argument
@output.yes_option
@output.json_option
def connect(vendor: str, yes: bool, as_json: bool) -> None:
    """Install the hooks that put an agent's tool calls under your rules.

    Shows the change first. Your other settings and hooks stay exactly as they are.
    """
    file = claude_hooks.settings_file()
    changed = not claude_hooks.is_current(file.value, home.layout())
    if changed:
        claude_hooks.add(file, home.layout())
        _show_change(file, err=as_json)
        output.say(f"It also writes {home.layout().launcher}, which the hooks run.", err=as_json)
        output.confirm("Write this?", yes)
    launcher.install(home.prepared())
    if changed:
        file.save()
    if file.value.get("disableAllHooks"):
        output.warn(f"disableAllHooks in {file.path} silences the hooks. Remove it.")
    if as_json:
        output.emit({"ok": True, "vendor": vendor, "changed": changed, "settings": str(file.path)})
    elif changed:
        output.say(
            ("Connected.", "good"),
            "New Claude Code sessions follow each repository's devplane.toml.",
        )
        output.say(
            "Next: `devplane init` prints a starter file, and `devplane doctor` tests the hooks."
        )
    else:
        output.say("Claude Code is already connected.")


@click.command()
@vendor_argument
@click.option("--yes", "-y", is_flag=True, hidden=True, expose_value=False)
@output.json_option
def disconnect(vendor: str, as_json: bool) -> None:
    """Remove Devplane's hooks from an agent's settings, and nothing else."""
    file = claude_hooks.settings_file()
    removed = claude_hooks.remove(file)
    if removed:
        file.save()
    if as_json:
        output.emit(
            {"ok": True, "vendor": vendor, "changed": bool(removed), "settings": str(file.path)}
        )
    elif removed:
        output.say(f"Removed {output.count(removed, 'hook')} from {file.path}.")
    else:
        output.say("Claude Code was not connected.")
