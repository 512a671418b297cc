"""`devplane doctor`."""

import shutil
import sys
from typing import Any

import click
from msgspec import to_builtins

from devplane.actors.shared.sessions.sessions import planning_checkouts
from devplane.actors.shared.vendors.probes import Fault
from devplane.ops import home, output
from devplane.ops.control import startstop
from devplane.ops.setup import doctor as examinations


@click.command()
@output.json_option
def doctor(as_json: bool) -> None:
    """Check the actors, the installed hooks, the rule files and the state folder.

    Never starts the daemon. Exits 1 if it finds a fault, and gives the command that mends each.
    """
    layout = home.layout()
    daemon = startstop.status(layout)
    hooks, hook_faults = examinations.examine_hooks(layout)
    if daemon:
        actors, faults = examinations.examine_actors(layout, daemon)
    else:
        message = "the daemon is not running; a command that needs it will start it"
        message += ". The hooks still decide, and their records wait for it" * bool(hooks)
        actors, faults = [], [Fault(message, "devplane start")]
    faults += hook_faults + examinations.examine_files(layout) + examinations.examine_rules(layout)
    if not shutil.which("git"):
        message = "git is not on the PATH, so no work can start and verified work shows as stale"
        faults.append(Fault(message, "install git, or add its folder to the PATH"))
    planning = planning_checkouts(layout)
    notes = (
        examinations.version_notes()
        + examinations.hook_notes(layout)
        + examinations.worktree_notes(layout)
    )
    notes += map(output.planning_notice, planning)
    if as_json:
        output.emit(
            {
                "ok": not faults,
                "url": daemon and daemon.url,
                "otlp_url": daemon and daemon.otlp_url,
                "pid": daemon and daemon.pid,
                "home": str(layout.root),
                "actors": actors,
                "hooks": hooks,
                "planning": planning,
                "notes": notes,
                "faults": [to_builtins(fault) for fault in faults],
            }
        )
    else:
        output.say(
            ("Daemon", "bold"), f"process {daemon.pid}, {daemon.url}" if daemon else "not running"
        )
        if daemon and daemon.otlp_url:
            output.say(("Telemetry", "bold"), daemon.otlp_url)
        _show(actors, hooks, faults)
        for note in notes:
            output.say(("note:", "warn"), note)
    sys.exit(1 if faults else 0)


def _show(actors: list[dict[str, Any]], hooks: list[dict[str, Any]], faults: list[Fault]) -> None:
    def amount(value: float | None, unit: str) -> str:
        return "-" if value is None else f"{value:.1f} {unit}"

    rows: list[list[output.Cell]] = [
        [
            each["name"],
            str(each["pid"] or "-"),
            (each["state"], {"running": "good", "off": "quiet"}.get(each["state"], "bad")),
            str(each["restarts"]),
            amount(each["memory_mb"], "MB"),
            amount(each["round_trip_ms"], "ms"),
        ]
        for each in actors
    ]
    if rows:
        output.table(rows, ["actor", "pid", "state", "restarts", "memory", "round trip"], "  ")
    output.heading("Hooks")
    for hook in hooks:
        result = (
            (f"denied the probe in {hook['ms']:.0f} ms", "good")
            if hook["ok"]
            else ("failed", "bad")
        )
        output.say(f"  {hook['vendor']:<8}{hook['event']:<18}", result)
    if not hooks:
        output.say(
            "  None, so sessions that you start by hand are not governed: devplane connect claude"
        )
    output.say()
    for fault in faults:
        output.say(("fault:", "bad"), fault.message)
        output.say(("  fix:", "quiet"), (fault.fix, "bold"))
    if not faults:
        output.say(("No faults.", "good"))
