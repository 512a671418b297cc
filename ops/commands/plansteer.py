"""The commands that change or approve a plan."""

import os
import secrets
import sys
from typing import BinaryIO

import click
from msgspec import to_builtins

from devplane.actors.shared import moves
from devplane.actors.shared.git.trees import Worktree
from devplane.actors.shared.plans import fingerprints, revisions
from devplane.actors.shared.plans.approval import require_approvable, require_same_tree
from devplane.actors.shared.records.database import reading
from devplane.actors.shared.views.plan import plan_view
from devplane.ops import home, output
from devplane.ops.commands import steer
from devplane.ops.commands.options import wait_option
from devplane.ops.control import client
from devplane.ops.control.submit import as_text
from devplane.ops.terminal import plantext, steering
from devplane.ops.terminal.follow import follow
from devplane.ops.terminal.worktext import report
from devplane.schemas.errors import UserError
from devplane.schemas.messages import ApprovePlan, CritiquePlan, EditPlan
from devplane.schemas.text import decode
from devplane.schemas.work.record import Work

TYPED_AT_LEAST = 8
TERMINAL_EDITORS = ("vi", "vim", "nvim", "nano", "pico", "micro", "hx", "editor")


def find(prefix: str) -> Work:
    item = steering.find_settled(prefix)
    if not item.plan.revisions:
        why = "yet" if item.is_plan_locked else "because it was started without --plan"
        raise UserError(f"{item.id} has no plan {why}. See `devplane work show {item.id}`.")
    return item


@click.command()
@steer.id_argument
@click.option(
    "--file", type=click.File("rb"), help="Take the new text from here; - is standard input."
)
@output.json_option
def edit(work_id: str, file: BinaryIO | None, as_json: bool) -> None:
    """Change the plan yourself, in $VISUAL or $EDITOR. It voids an approval."""
    layout, item = home.layout(), find(work_id)
    moves.require(item, "edit_plan")
    if file:
        try:
            text = decode(file.read(revisions.MAX_BYTES * 4))
        except ValueError:
            raise UserError(f"{file.name} is not UTF-8 text, or is too large") from None
        item = client.ask(layout, EditPlan(secrets.token_hex(8), item.id, item.plan.sha256, text))
    else:
        item = _edit_by_hand(item)
    if as_json:
        return output.emit({"id": item.id, **(plan_view(item) or {})})
    output.say(f"Revision {len(item.plan.revisions)}:", (item.plan.sha256, "bold"))
    plantext.show_choices(item)


def _edit_by_hand(item: Work) -> Work:
    """The draft stays on disk until the daemon has taken it."""
    editor = os.environ.get("VISUAL") or os.environ.get("EDITOR") or "vi"
    if not sys.stdin.isatty() and os.path.basename(editor) in TERMINAL_EDITORS:
        raise UserError("there is no terminal for an editor. Give the new plan with --file.")
    layout = home.layout()
    before = revisions.read(item.id, item.plan.sha256, layout)
    draft = layout.plans / item.id / f"draft-{secrets.token_hex(3)}.md"
    layout.write(draft, before.encode())
    try:
        click.edit(filename=str(draft))
        text = decode(draft.read_bytes())
        if text.rstrip() != before.rstrip():
            item = client.ask(
                layout, EditPlan(secrets.token_hex(8), item.id, item.plan.sha256, text)
            )
    except (UserError, ValueError, click.ClickException) as error:
        raise UserError(f"{error}\nYour draft is in {draft}") from None
    draft.unlink()
    return item


def _back_to_agent(work_id: str, text: str, wait: bool, as_json: bool) -> None:
    item = find(work_id)
    moves.require(item, "revise")
    if len(text) > steer.MAX_MESSAGE:
        raise click.UsageError(f"a message holds at most {steer.MAX_MESSAGE:,} characters")
    report(home.layout(), steering.send(item.id, "revise", wait, as_json, as_text(text)), as_json)


@click.command()
@steer.id_argument
@click.argument("request", default="", help="What to change, in quotes.")
@wait_option
@output.json_option
def revise(work_id: str, request: str, wait: bool, as_json: bool) -> None:
    """Have the agent plan again, with your request and any critique of this revision."""
    _back_to_agent(
        work_id, request.strip() or "Check the plan against the code again.", wait, as_json
    )


@click.command()
@steer.id_argument
@click.argument(
    "words",
    nargs=-1,
    required=True,
    metavar="[N] ANSWER",
    help="Your answer, after its question's number if it is for one alone.",
)
@wait_option
@output.json_option
def answer(work_id: str, words: tuple[str, ...], wait: bool, as_json: bool) -> None:
    """Answer the plan's open questions, or only its Nth. The agent then revises the plan."""
    questions, about = find(work_id).plan.open_questions, "your open questions"
    if words[1:] and words[0].isdecimal():
        if not 0 < int(words[0][:9]) <= len(questions):
            raise UserError(f"the plan has {output.count(len(questions), 'open question')}")
        about, words = f"this open question: {questions[int(words[0]) - 1]}", words[1:]
    _back_to_agent(work_id, f"The person answers {about}\n\n{' '.join(words)}", wait, as_json)


@click.command()
@steer.id_argument
@click.option(
    "--agent", required=True, metavar="NAME", help="There is no default, and no fallback."
)
@click.option(
    "--timeout",
    type=click.FloatRange(0, 1_800, min_open=True),
    default=300,
    show_default=True,
    help="In seconds.",
)
@output.json_option
def critique(work_id: str, agent: str, timeout: float, as_json: bool) -> None:
    """Send the task and the plan, and nothing else, to an agent that has no tools."""
    item = find(work_id)
    output.say((f"Asking {agent}, for up to {timeout:g} s…", "quiet"), err=True)
    request = CritiquePlan(item.id, agent, timeout, client.shell_environment())
    found = client.ask(home.layout(), request, timeout + 30)
    if as_json:
        return output.emit({"id": item.id, **to_builtins(found)})
    plantext.show_quoted(found.text)
    output.say(
        f"That is {agent}'s opinion, and approves nothing. "
        f"To have it acted on: devplane plan revise {item.id}"
    )


@click.command()
@steer.id_argument
@wait_option
@output.json_option
def approve(work_id: str, wait: bool, as_json: bool) -> None:
    """Approve this exact revision, by typing the start of its hash at a terminal."""
    if not sys.stdin.isatty():
        raise UserError("only a person approves a plan, and this is not a terminal. Run it in one.")
    layout, item = home.layout(), find(work_id)
    sha256 = item.plan.sha256
    require_approvable(item, sha256)
    # The daemon checks this again, but only once the plan has been read and its hash typed.
    require_same_tree(item, fingerprints.survey(Worktree(item, layout, client.shell_environment())))
    plantext.show_plan(
        item, len(item.plan.revisions), sha256, revisions.read(item.id, sha256, layout), err=True
    )
    click.echo(
        f"To approve it, type the first {TYPED_AT_LEAST} characters of its hash: ",
        nl=False,
        err=True,
    )
    typed = sys.stdin.readline().strip().lower()
    if len(typed) < TYPED_AT_LEAST or not sha256.startswith(typed):
        raise UserError(
            f"that is not {TYPED_AT_LEAST} or more characters of the hash, so nothing was "
            "approved. Run it again."
        )
    with reading(layout.database) as reader:
        before = reader.last_sequence()
    item = client.ask(
        layout, ApprovePlan(secrets.token_hex(8), item.id, sha256, client.shell_environment())
    )
    output.say(("Approved.", "good"), "The ordinary rules apply from here.", err=as_json)
    report(layout, follow(layout, item.id, err=as_json, after=before) if wait else item, as_json)
