"""`devplane start` and `devplane stop`."""

import click
from msgspec import to_builtins

from devplane.ops import home, output
from devplane.ops.control import startstop
from devplane.ops.service import lifecycle


@click.command()
@output.json_option
def start(as_json: bool) -> None:
    """Start the daemon, and return once every actor is ready. Does nothing if it is running."""
    daemon, started = startstop.start(home.prepared())
    running = [actor for actor in daemon.actors if actor.state != "off"]
    if (trouble := home.layout().port_trouble).exists():
        output.warn(trouble.read_text())
    if startstop.is_outdated(daemon):
        output.warn(startstop.obstacle(home.layout(), daemon) or startstop.OUTDATED)
    if as_json:
        actors = [to_builtins(actor) for actor in running]
        output.emit(
            {
                "ok": True,
                "started": started,
                "pid": daemon.pid,
                "url": daemon.url,
                "otlp_url": daemon.otlp_url,
                "actors": actors,
            }
        )
    else:
        state = "started" if started else "is already running"
        output.say(f"Devplane {state}: {len(running)} actors, with the API at {daemon.url}")


@click.command()
@output.json_option
def stop(as_json: bool) -> None:
    """Stop the daemon, its agents and its gates. Worktrees are kept, and the hooks still decide."""
    stopped = startstop.stop(home.layout())
    lifecycle.halt(home.layout())
    if as_json:
        output.emit({"ok": True, "stopped": stopped})
    else:
        output.say("Devplane stopped." if stopped else "Devplane was not running.")
