"""`devplane service`."""

import shlex
import sys

import click

from devplane.ops import home, output
from devplane.ops.control import startstop
from devplane.ops.service import files, job, lifecycle
from devplane.ops.service.managers import MANAGERS, NATIVE, tell
from devplane.schemas.errors import UserError


@click.group()
def service() -> None:
    """Run the daemon from login onwards, under systemd or launchd."""


@service.command()
@click.option("--dry-run", is_flag=True, help="Print the file, and change nothing.")
@click.option(
    "--manager",
    "kind",
    type=click.Choice(list(MANAGERS)),
    default=NATIVE,
    help="By default launchd on macOS, and systemd elsewhere.",
)
@output.json_option
def install(dry_run: bool, kind: str, as_json: bool) -> None:
    """Write a systemd user unit or a launchd agent, enable it, and start it.

    It keeps this shell's PATH and DEVPLANE_ variables, and no key or token. Run this again after
    changing those, or after an upgrade. It restarts a daemon only if no work is under way.
    """
    layout = home.layout()
    manager = MANAGERS[kind](layout)
    text = files.signed(manager, manager.text(job.environment(layout)))
    changed = text != files.read(manager)
    facts = {"ok": True, "manager": kind, "path": str(manager.path), "changed": changed}
    facts |= {"dry_run": dry_run, "text": text}
    if dry_run:
        if as_json:
            return output.emit(facts)
        why = files.NOT_OURS.get(files.state(manager))
        plan = f"Would leave {manager.path} alone: {why}" if why else f"Would write {manager.path}"
        output.say((plan, "quiet"), err=True)
        return click.echo(text.encode(), nl=False)
    files.require_ours(manager, "Move it aside, then try again.")
    if changed:
        files.write(manager, text)
    deferred = False
    if enabled := manager.answers():
        try:
            for command in manager.enabling():
                tell(command)
            deferred = not lifecycle.take_over(manager, home.prepared(), changed)
        except UserError as error:
            raise UserError(f"{manager.path} is written, but {error}") from None
    managed = lifecycle.is_managed(startstop.status(layout))
    remaining = [] if enabled else list(map(shlex.join, manager.enabling() + manager.starting()))
    if as_json:
        facts |= {"enabled": enabled, "managed": managed, "deferred": deferred}
        return output.emit(facts | {"run": remaining})
    output.say(f"Wrote {manager.path}." if changed else f"{manager.path} is up to date.")
    if remaining:
        output.warn(f"{kind} does not answer here, so nothing was enabled. Where it does, run:")
        for line in remaining:
            output.say((f"  {line}", "bold"))
    elif deferred:
        output.say(("Enabled.", "good"), "The daemon has work under way, so it was left as it is.")
        output.say("To restart it later: devplane stop && devplane service install")
    else:
        output.say(("Enabled.", "good"), "The daemon is running, and starts at each login.")


@service.command()
@click.option("--dry-run", is_flag=True, help="Only show what would go.")
@output.json_option
def uninstall(dry_run: bool, as_json: bool) -> None:
    """Stop the service and remove its file. Commands still start the daemon when they need it."""
    layout = home.layout()
    found = files.present(layout)
    for manager in found:
        files.require_ours(manager, f"Disable it in {manager.name}, and delete it yourself.")
    for manager in [] if dry_run else found:
        lifecycle.remove(manager, layout)
    removed = [str(manager.path) for manager in found]
    if as_json:
        return output.emit({"ok": True, "dry_run": dry_run, "removed": removed})
    for path in removed:
        output.say(f"Would remove {path}." if dry_run else f"Removed {path}.")
    if not removed:
        output.say("No service is installed.")


@service.command()
@output.json_option
def status(as_json: bool) -> None:
    """Show whether the service is installed, enabled and running. Never starts the daemon."""
    layout = home.layout()
    manager = next(iter(files.present(layout)), MANAGERS[NATIVE](layout))
    state, daemon = files.state(manager), startstop.status(layout)
    installed, managed = state in ("ours", "edited"), lifecycle.is_managed(daemon)
    enabled = installed and (manager.is_enabled() if manager.answers() else None)
    warnings = []
    if installed and manager.spelling(sys.executable) not in files.read(manager):
        warnings.append(
            "the service names another installation of Devplane. To use this one, run "
            "`devplane service install`."
        )
    if as_json:
        facts = {"ok": True, "manager": manager.name, "path": str(manager.path), "file": state}
        facts |= {"installed": installed, "enabled": enabled, "running": daemon is not None}
        facts |= {"managed": managed, "pid": daemon and daemon.pid, "warnings": warnings}
        return output.emit(facts)
    remark = {**files.NOT_OURS, "absent": "not installed: devplane service install"}.get(state)
    at_login = {True: "yes", False: "no", None: f"unknown: {manager.name} does not answer"}
    owner = f"under {manager.name}" if managed else "started by a command"
    output.table(
        [
            [("file", "quiet"), str(manager.path) + (f" ({remark})" if remark else "")],
            [("starts at login", "quiet"), at_login[enabled]],
            [("daemon", "quiet"), f"process {daemon.pid}, {owner}" if daemon else "not running"],
        ]
    )
    for warning in warnings:
        output.warn(warning)
