"""Putting work in the landing queue, and telling what came of it."""

from pathlib import Path

from devplane.actors.shared import landable, moves
from devplane.actors.shared.projects.repository import require_trust
from devplane.actors.shared.records.database import reading
from devplane.ops import home, output
from devplane.ops.control import client
from devplane.ops.control.current import settle_interrupted
from devplane.ops.terminal import steering
from devplane.ops.terminal.follow import follow_all
from devplane.schemas.errors import UserError
from devplane.schemas.messages import LandWork, WithdrawWork
from devplane.schemas.work.landing import Ask, Means
from devplane.schemas.work.record import Work


def all_of(directory: Path, is_withdrawing: bool) -> list[Work]:
    """The repository's work that `--all` means, oldest first. What it passes over is named."""
    layout = home.layout()
    owner = require_trust(directory, layout).owner
    settle_interrupted(layout)
    with reading(layout.database) as reader:
        own = [each for each in reversed(reader.work("NOT removed")) if each.repository == owner]
    if is_withdrawing:
        return [each for each in own if each.landing.is_due]
    chosen = []
    for each in (w for w in own if w.phase == "review" or landable.is_repairing(w)):
        each = steering.settled(each)
        why = "" if each.landing.ask and each.phase != "review" else _passed_over(each)
        if why:
            output.warn(f"{each.id} is left out: {why}")
        else:
            chosen.append(each)
    return chosen


def _passed_over(item: Work) -> str:
    if landable.is_queued(item) or item.outcome == "landed":
        return ""
    if item.pull and item.pull.state == "open":
        return f"it has a pull request. To land it here instead: devplane work land {item.id}"
    return moves.refusal(item, "land") or landable.holdup(item, Ask("work land --all"))


def _reread(items: list[Work]) -> list[Work]:
    with reading(home.layout().database) as reader:
        return [reader.find_work(each.id) for each in items]


def ask(
    items: list[Work],
    means: Means,
    wait: bool,
    err: bool,
    accepts_flags: bool = False,
    force: bool = False,
) -> list[Work]:
    layout, ids = home.layout(), [each.id for each in items]
    with reading(layout.database) as reader:
        before = reader.last_sequence()
    request = LandWork(ids, means, client.shell_environment(), accepts_flags, force)
    for work_id, why in client.ask(layout, request).items():
        output.warn(f"{work_id} is left out: {why}")
        ids.remove(work_id)
    if not wait or not ids:
        return _reread([each for each in items if each.id in ids])
    is_urgent = means == "work apply"
    items = follow_all(layout, ids, err, before, until="applied" if is_urgent else "landed")
    for event in steering.history(items[0], before) if is_urgent else ():
        if event.note.label == "error":
            raise UserError(event.note.text)
    return items


def withdraw(items: list[Work], err: bool) -> list[Work]:
    for each in items:
        moves.require(each, "withdraw")
    client.ask(home.layout(), WithdrawWork([each.id for each in items]))
    items = _reread(items)
    if late := [each.id for each in items if each.outcome == "landed"]:
        raise UserError(f"{', '.join(late)} landed just now, before it could be withdrawn")
    output.say(f"Withdrew {output.count(len(items), 'piece')} of work.", err=err)
    return items


def show_results(items: list[Work]) -> None:
    if not items:
        return output.say("No verified work is waiting to land here.")
    landed = [each for each in items if each.outcome == "landed"]
    going = [each for each in items if each not in landed and landable.is_going_on(each)]
    if going:
        said = f"{output.count(len(going), 'piece')} of work queued. See:"
        output.say(said, ("devplane work queue", "bold"))
    if len(going) < len(items):
        tone = "good" if len(landed) == len(items) else "warn"
        output.say((f"\n{len(landed)} of {len(items)} landed.", tone))
    for each in (w for w in items if w not in landed and w not in going):
        output.say((each.id, "bold"), landable.why_not(each))
        if (move := moves.next_move(each)) not in ("wait", "nothing"):
            output.say("  Next:", (moves.command_for(each, move), "bold"))
