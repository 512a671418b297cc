"""The commands that move a piece of work on, and `devplane say` and `devplane tail`."""

import click
from msgspec import to_builtins

from devplane.actors.shared.git.trees import is_verified
from devplane.ops import home, output
from devplane.ops.commands.options import wait_option
from devplane.ops.control.submit import as_text
from devplane.ops.terminal import messaging, resuming
from devplane.ops.terminal.follow import follow, show_note
from devplane.ops.terminal.steering import find, history, send
from devplane.ops.terminal.worktext import report

MAX_MESSAGE = 100_000

id_argument = click.argument(
    "work_id", metavar="ID", help="A piece of work, by the start of its id."
)


def _hint(_: click.Context, __: click.Parameter, text: str) -> str:
    if len(text) > MAX_MESSAGE:
        raise click.BadParameter(f"it may hold {MAX_MESSAGE:,} characters")
    return as_text(text).strip()


hint_option = click.option(
    "--hint", default="", callback=_hint, metavar="TEXT", help="Also tell the agent this."
)


@click.command()
@id_argument
@output.json_option
def cancel(work_id: str, as_json: bool) -> None:
    """Stop a piece of work. Its worktree is kept, and `resume` takes it up again."""
    report(home.layout(), send(work_id, "cancel", True, as_json), as_json)


@click.command()
@id_argument
@hint_option
@wait_option
@output.json_option
def retry(work_id: str, hint: str, wait: bool, as_json: bool) -> None:
    """Try failed work again, with its last failure and a fresh set of feedback rounds.

    For work in review with a pull request, hands its failing checks and review comments to the
    agent, or else tries GitHub again now.
    """
    item = send(work_id, "retry", wait, as_json, hint)
    is_blocked = not item.active and item.reviewable and bool(item.pull and item.pull.trouble)
    report(home.layout(), item, as_json, failed=is_blocked or None)


@click.command()
@click.argument(
    "work_id", metavar="[ID]", default="", help="A piece of work, by the start of its id."
)
@click.option(
    "--all", "everything", is_flag=True, help="All work that was interrupted, or waits for a login."
)
@click.option(
    "--force", is_flag=True, help="With --all: also work whose variables this shell lacks."
)
@hint_option
@wait_option
@output.json_option
def resume(
    work_id: str, everything: bool, hint: str, force: bool, wait: bool, as_json: bool
) -> None:
    """Go on from where work stopped, in the agent's own conversation.

    Work that reached its budget is granted the same budget again. Work that is paused goes on
    with all the rest of its agent's.
    """
    if bool(work_id) == everything:
        raise click.UsageError("give the id of a piece of work, or --all")
    if everything and hint:
        raise click.UsageError("a hint is for one piece of work: give its id in place of --all")
    if everything:
        return resuming.resume_all(force, wait, as_json)
    report(home.layout(), send(work_id, "resume", wait, as_json, hint), as_json)


@click.command()
@id_argument
@click.option(
    "--agent",
    required=True,
    metavar="NAME",
    help="Who takes over: one that `devplane agents` lists.",
)
@wait_option
@output.json_option
def handoff(work_id: str, agent: str, wait: bool, as_json: bool) -> None:
    """Have another agent go on in the same worktree, starting from the work's brief.

    The work must be at rest or parked. Its gates, budget and approved plan stay as they are.
    """
    report(home.layout(), send(work_id, "handoff", wait, as_json, agent=agent), as_json)


@click.command()
@id_argument
@click.option("--force", is_flag=True, help="Mark it done even though it is not verified.")
@wait_option
@output.json_option
def approve(work_id: str, force: bool, wait: bool, as_json: bool) -> None:
    """Accept held work's change to the checks, release a human step, or mark work as done.

    Merges nothing.
    """
    report(home.layout(), send(work_id, "approve", wait, as_json, force=force), as_json)


@click.command()
@id_argument
@click.option(
    "--base-tests", is_flag=True, help="Run the base branch's tests against the change instead."
)
@click.option("--wait", is_flag=True, hidden=True, expose_value=False)
@output.json_option
def verify(work_id: str, base_tests: bool, as_json: bool) -> None:
    """Commit the worktree as it is now, if a fresh checkout of it passes. Exits 1 if not."""
    item = send(work_id, "base_tests" if base_tests else "verify", True, as_json)
    passed = item.checks.attempts[-1].green if base_tests else is_verified(item, home.layout())
    report(home.layout(), item, as_json, failed=not passed)


@click.command()
@id_argument
@click.option(
    "--force", is_flag=True, help="Discard uncommitted or unmerged work. `restore` brings it back."
)
@output.json_option
def finish(work_id: str, force: bool, as_json: bool) -> None:
    """Run teardown, then remove the worktree and the branch, if nothing would be lost."""
    report(home.layout(), send(work_id, "finish", True, as_json, force=force), as_json)


@click.command()
@id_argument
@output.json_option
def restore(work_id: str, as_json: bool) -> None:
    """Bring back the worktree and the branch of finished work, within the retention period."""
    report(home.layout(), send(work_id, "restore", True, as_json), as_json)


@click.command()
@id_argument
@click.argument(
    "message",
    default="",
    help="What to tell the agent, in quotes. With --withdraw, a message's id.",
)
@click.option("--list", "lists", is_flag=True, help="List the messages that it has yet to hear.")
@click.option("--withdraw", is_flag=True, help="Take that message back, or else all that wait.")
@wait_option
@output.json_option
def say(work_id: str, message: str, lists: bool, withdraw: bool, wait: bool, as_json: bool) -> None:
    """Send a message to the agent: when its turn ends, or at once if the work is at rest."""
    if lists and (message or withdraw):
        raise click.UsageError("--list takes only the id of a piece of work")
    if lists or withdraw:
        item = messaging.withdraw(find(work_id), message) if withdraw else find(work_id)
        return messaging.show(item, as_json)
    if not message.strip() or len(message) > MAX_MESSAGE:
        raise click.UsageError(f"a message holds 1 to {MAX_MESSAGE:,} characters")
    report(home.layout(), send(work_id, "say", wait, as_json, text=as_text(message)), as_json)


@click.command()
@id_argument
@output.json_option
def tail(work_id: str, as_json: bool) -> None:
    """Show the transcript, and follow it while the work runs. With --json, print it so far."""
    item = find(work_id)
    if as_json:
        return output.emit(
            [{"sequence": e.sequence, "at": e.at, **to_builtins(e.note)} for e in history(item)]
        )
    if not item.terms.keep_transcript:
        output.warn("[transcripts] keep is false, so prompts and replies are not shown")
    if item.active:
        follow(home.layout(), item.id, err=False, prompts=True)
    else:
        for event in history(item):
            show_note(event.note)
