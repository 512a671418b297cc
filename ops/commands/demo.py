"""`devplane demo`."""

import sys
from dataclasses import asdict

import click

from devplane.actors.database import reading
from devplane.actors.views import work_view
from devplane.ops import output
from devplane.ops.commands.audit import show_decisions
from devplane.ops.commands.begin import submit
from devplane.ops.demo import scene
from devplane.ops.follow import follow

NEXT_STEPS = [
    (
        "devplane init > devplane.toml",
        "in a repository of yours: a starter file to read and commit",
    ),
    ("devplane connect claude", "put your Claude Code sessions under its rules"),
    ("devplane trust .", "let its grants and gates take effect"),
    ('devplane work start "fix the test" --wait', "what you just saw, with a real agent"),
]


@click.command()
@output.json_option
def demo(as_json: bool) -> None:
    """Watch a scripted agent be denied, claim success too early, and be made to finish.

    It runs the real daemon in a scratch home and repository, with no account and no network,
    and removes them afterwards.
    """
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
    if as_json:
        output.emit(
            {"ok": view["verified"], "work": view, "decisions": list(map(asdict, decisions))}
        )
    else:
        output.heading("$ devplane audit")
        show_decisions(decisions)
        output.say()
        output.say(
            ("The work is verified.", "good")
            if view["verified"]
            else ("The demo did not end verified.", "bad")
        )
        output.heading("What to try next")
        output.table([[(command, "accent"), text] for command, text in NEXT_STEPS], indent="  ")
    sys.exit(0 if view["verified"] else 1)
