"""`devplane work show`, `diff` and `export`."""

import sys

import click
from msgspec import to_builtins

from devplane.actors.shared import landable
from devplane.actors.shared.projects import datapolicy
from devplane.actors.shared.views.certificate import certificate
from devplane.actors.shared.views.diff import repair_diffs, work_diff
from devplane.actors.shared.views.queue import repair_view
from devplane.actors.shared.views.work import work_view
from devplane.ops import home, output
from devplane.ops.commands import steer
from devplane.ops.commands.options import wait_option
from devplane.ops.terminal import steering, worktext
from devplane.ops.terminal.follow import follow, show_note

DIFF_TONES = {"+": "good", "-": "bad", "@": "accent", "d": "bold"}
RECENT_EVENTS = 40


@click.command()
@steer.id_argument
@wait_option
@output.json_option
def show(work_id: str, wait: bool, as_json: bool) -> None:
    """Show one piece of work: its flags, its verdict and what happened last."""
    layout, item = home.layout(), steering.find(work_id)
    followed = wait and landable.is_going_on(item)
    if followed:
        item = follow(layout, item.id, err=as_json, until="landed")
    view = work_view(item, layout)
    if as_json:
        output.emit(view)
    else:
        worktext.show_summary(item, view)
        if not followed:
            output.heading(f"What happened last (all of it: devplane tail {item.id})")
            notes = [event.note for event in steering.history(item) if event.note.label != "prompt"]
            for note in notes[-RECENT_EVENTS:]:
                show_note(note)
        red = (
            item.checks.attempts[-1].report
            if item.checks.attempts and not item.checks.attempts[-1].green
            else None
        )
        if (
            report := red or (None if item.checkout.prepared else item.checkout.setup_report)
        ) and report.results:
            output.heading(f"Output of {report.results[-1].command}")
            output.say(report.results[-1].output)
        output.say()
        worktext.show_next(item)
    sys.exit(1 if wait and worktext.has_failed(item) else 0)


@click.command()
@steer.id_argument
@output.json_option
def diff(work_id: str, as_json: bool) -> None:
    """Show what the work changes, uncommitted and new files included. Flagged files come first."""
    item = steering.find(work_id)
    text, repairs = work_diff(item, home.layout()), repair_diffs(item, home.layout())
    if as_json:
        shown = [repair_view(each) | {"diff": patch} for each, patch in repairs]
        flags = to_builtins(item.checks.flags)
        return output.emit({"id": item.id, "flags": flags, "diff": text, "repairs": shown})
    for repair, patch in repairs:
        output.say(
            (f"A repair made these changes, since {landable.trouble_of(item, repair)}:", "warn")
        )
        _show_patch(patch, margin="│ ")  # which keeps `git apply` from taking it for the patch
        output.say()
    if repairs:
        output.say(("The whole change, with its repairs:", "warn"))
    _show_patch(text)


def _show_patch(text: str, margin: str = "") -> None:
    for line in text.split("\n") if text else ():
        # Tabs are kept, so that the output still applies as a patch.
        tone = DIFF_TONES.get(line[:1], "plain")
        click.echo(margin + "\t".join(output.styled(piece, tone) for piece in line.split("\t")))


@click.command()
@steer.id_argument
@output.json_option
def export(work_id: str, as_json: bool) -> None:
    """Print Markdown from which a reviewer can reproduce the verdict without Devplane."""
    item = steering.find(work_id)
    view = work_view(item, home.layout())
    markdown = certificate(item, view, datapolicy.policy_of(item.repository, home.layout()))
    if as_json:
        output.emit(view | {"markdown": markdown})
    else:
        click.echo(markdown, nl=False)
