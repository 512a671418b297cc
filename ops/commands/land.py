"""`devplane work land`, `apply`, `update` and `queue`."""

import sys
from pathlib import Path

import click

from devplane.actors.shared.git.trees import is_verified
from devplane.actors.shared.records.database import reading
from devplane.actors.shared.views.queue import queue_view
from devplane.actors.shared.views.work import work_view
from devplane.ops import home, output
from devplane.ops.commands import steer
from devplane.ops.control.current import settle_interrupted
from devplane.ops.terminal import landing, steering, worktext
from devplane.schemas.errors import UserError
from devplane.schemas.work.landing import Means

STATE_TONES = {"checking": "accent", "landing": "good", "waiting": "warn", "paused": "bad"}


@click.command()
@click.argument("work_ids", metavar="[ID]...", nargs=-1, help="Pieces of work, in order.")
@click.option("--all", "everything", is_flag=True, help="All verified work of this repository.")
@click.option("--withdraw", is_flag=True, help="Take them out of the queue instead.")
@click.option(
    "--accept-flags",
    is_flag=True,
    help="Even if flagged for a secret, its size, what it runs, or undoing the base.",
)
@click.option(
    "--wait", is_flag=True, help="Until each has landed or needs you. Exits 1 unless all land."
)
@output.json_option
def land(
    work_ids: tuple[str, ...],
    everything: bool,
    withdraw: bool,
    accept_flags: bool,
    wait: bool,
    as_json: bool,
) -> None:
    """Queue verified work for its base branch, which moves only to a tree that passes the check.

    Work that conflicts, or is red with what has landed, goes back to its agent.
    """
    if everything == bool(work_ids):
        raise click.UsageError("name the work, or give --all")
    if accept_flags and (everything or withdraw):
        raise click.UsageError("--accept-flags is for work that you name, and have read")
    items = landing.all_of(Path.cwd(), withdraw) if everything else steering.find_all(work_ids)
    if withdraw:
        items = landing.withdraw(items, as_json)
    elif items:
        means: Means = "work land --all" if everything else "work land"
        items = landing.ask(items, means, wait, as_json, accepts_flags=accept_flags)
    if as_json:
        output.emit([work_view(each, home.layout()) for each in items])
    elif not withdraw:
        landing.show_results(items)
    sys.exit(int(wait and not withdraw and any(each.outcome != "landed" for each in items)))


@click.command()
@steer.id_argument
@click.option("--force", is_flag=True, help="Even if red, unverified or flagged. This is recorded.")
@output.json_option
def apply(work_id: str, force: bool, as_json: bool) -> None:
    """Land exactly this work now, if the merged tree passes the check. Otherwise change nothing."""
    found = steering.find_settled(work_id)
    (item,) = landing.ask([found], "work apply", wait=True, err=True, force=force)
    if not (landed := item.landing.landed) or item.outcome != "landed":
        raise UserError(f"{item.id} was not applied. See `devplane work show {item.id}`.")
    if as_json:
        return output.emit(work_view(item, home.layout()) | {"applied": landed.commit})
    output.say(f"Applied to {item.checkout.base_branch}.")
    worktext.show_next(item)


@click.command()
@steer.id_argument
@click.option("--wait", is_flag=True, hidden=True, expose_value=False)
@output.json_option
def update(work_id: str, as_json: bool) -> None:
    """Merge the base branch into the work, and verify it again. Exits 1 if it does not pass.

    A conflict or a failure goes to its agent, with a fresh set of feedback rounds.
    """
    item = steering.send(work_id, "update", True, as_json)
    has_passed = is_verified(item, home.layout()) or (not item.terms.gates and item.reviewable)
    worktext.report(home.layout(), item, as_json, failed=not has_passed)


@click.command()
@output.json_option
def queue(as_json: bool) -> None:
    """Show the landing queue: the order, what is being checked, and why anything waits."""
    layout = home.layout()
    settle_interrupted(layout)
    with reading(layout.database) as reader:
        open_work = reader.work("NOT removed")
        lines = queue_view(reader.queues(), open_work)
    if as_json:
        return output.emit(lines)
    if not lines:
        return output.say("The queue is empty. Add verified work with: devplane work land --all")
    place = None
    for line in lines:
        if place != (place := (line["repository"], line["base_branch"])):
            output.say((f"{Path(place[0]).name}, onto {place[1]}", "bold"))
        state = line["state"].ljust(9), STATE_TONES.get(line["state"], "plain")
        output.say(f"  {line['id']} ", state, line["title"].partition("\n")[0][:70])
        if line["reason"]:
            output.say((" " * (len(line["id"]) + 14) + line["reason"], "quiet"))
