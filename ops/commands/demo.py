"""`devplane demo`."""

import contextlib
import os
import sys
from pathlib import Path
from typing import Any

import click
from msgspec import to_builtins

from devplane.actors.shared.records.database import reading
from devplane.actors.shared.views.work import work_view
from devplane.ops import output
from devplane.ops.commands.audit import show_decisions
from devplane.ops.control.submit import submit
from devplane.ops.demo import crowd, finale, scene
from devplane.ops.terminal import landing
from devplane.ops.terminal.browser import board_link, launch_browser
from devplane.ops.terminal.follow import follow
from devplane.schemas.layout import Layout
from devplane.schemas.work.record import Work

NEXT_STEPS = [
    ("devplane demo --open", "the same and more, on the board in your browser"),
    (
        "devplane init > devplane.toml",
        "in a repository of yours: a starter file to read and commit",
    ),
    ("devplane connect claude", "put your Claude Code sessions under its rules"),
    ("devplane trust .", "let its grants and gates take effect"),
    ('devplane work start "fix the test" --wait', "what you just saw, with a real agent"),
]


def _show_board(as_json: bool) -> None:
    own_environment = dict(os.environ)  # the browser needs the home and screen that the demo hides
    output.say(
        "The agents here are scripts, and the sessions and their costs are made up.", err=True
    )
    with scene.staged(pause=1) as (layout, repository):
        crowd.gather(layout, repository)
        link = board_link(layout)
        if as_json:
            output.emit({"ok": True, "url": link, "home": str(layout.root)})
        else:
            launch_browser(link, layout, own_environment)
            output.say("The board is at", (link, "bold"))
        output.say("Press Ctrl-C to end the demo and remove everything that it made.", err=True)
        with contextlib.suppress(KeyboardInterrupt):
            crowd.keep_busy(layout)
        output.say("\nEnding the demo…", err=True)


def _land_three(layout: Layout, repository: Path, first: Work, err: bool) -> list[dict[str, Any]]:
    output.say((f"\n$ devplane work land {first.id} --wait", "bold"), err=err)
    (first,) = landing.ask([first], "work land", wait=True, err=err)
    output.say("\nmain is green. Two more agents finish, each green by itself:", err=err)
    items = finale.two_more(layout, repository)
    for item in items:
        output.say(f"  {item.id} ", item.title, err=err)
    output.say(("\n$ devplane work land --all --wait", "bold"), err=err)
    items = landing.ask(items, "work land --all", wait=True, err=err)
    return [work_view(each, layout) for each in (first, *items)]


@click.command()
@click.option("--open", "on_board", is_flag=True, help="Keep it running, with a populated board.")
@output.json_option
def demo(on_board: bool, as_json: bool) -> None:
    """Watch a scripted agent be denied, claim success too early, be made to finish, and land.

    It runs the real daemon in a scratch home and repository, with no account and no network,
    and removes them afterwards.
    """
    if on_board:
        return _show_board(as_json)
    output.say(("Devplane demo", "bold"), err=as_json)
    output.say(
        "The daemon, rules and gate are real. The agent is a script, not a model.",
        err=as_json,
    )
    output.say(
        "It all happens in a scratch home, which is removed afterwards.\n",
        err=as_json,
    )
    output.say((scene.CONFIG, "quiet"), err=as_json)
    with scene.staged(pause=0.5 if sys.stdout.isatty() else 0) as (layout, repository):
        output.say((f'$ devplane work start "{scene.TITLE}" --wait', "bold"), err=as_json)
        item = follow(
            layout, submit(layout, repository, scene.TITLE, agent=scene.AGENT).id, err=as_json
        )
        view = work_view(item, layout)
        with reading(layout.database) as reader:
            decisions = reader.decisions(100)
        if not as_json:
            output.heading("$ devplane audit")
            show_decisions(decisions)
        landed = _land_three(layout, repository, item, as_json) if view["verified"] else []
    is_ok = [each["outcome"] for each in landed] == ["landed"] * 3
    if as_json:
        shown = {"work": view, "decisions": to_builtins(decisions), "landed": landed}
        output.emit({"ok": is_ok, **shown})
    else:
        done = "\nAll three have landed, one after a repair, and main was never moved to red."
        output.say((done, "good") if is_ok else ("\nThe demo did not end as it should.", "bad"))
        output.heading("What to try next")
        output.table([[(command, "accent"), text] for command, text in NEXT_STEPS], indent="  ")
    sys.exit(0 if is_ok else 1)
