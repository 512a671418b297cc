"""A run, shown in the terminal: its progress and its end."""

import shutil
from collections import Counter

from devplane.actors.shared import landable, moves
from devplane.actors.shared.views.work import work_view
from devplane.ops import home, output
from devplane.ops.terminal import standing, steering
from devplane.ops.terminal.follow import follow_all
from devplane.schemas.layout import Layout
from devplane.schemas.work.record import Work

MAX_TITLE, SPARE_LINES = 60, 4


def row(work: Work) -> list[output.Cell]:
    wait, task = work.group.wait, work.group.task
    note = wait.reason if wait and wait.is_for_start else ""
    note = note or ("" if landable.is_under_way(work) or _is_good(work) else landable.why_not(work))
    title = work.title.partition("\n")[0]
    title = title if len(title) <= MAX_TITLE or not note else f"{title[: MAX_TITLE // 2]}…"
    agent = f" ({work.agent})" * bool(work.group.rivalry.ids)
    said = f"{title}{agent}" + f" — {note.partition(chr(10))[0]}" * bool(note)
    return [(task.id if task else "", "bold"), (work.id, "quiet"), standing.phase(work), said]


def _tally(items: list[Work]) -> str:
    counts = Counter(standing.phase(each)[0] for each in items)
    costs = [each.usage.usd for each in items if each.usage.usd is not None]
    said = ", ".join(f"{count} {name}" for name, count in counts.most_common())
    return said + (f"; ${sum(costs):.2f}" if costs else "")


def _live_lines(items: list[Work]) -> list[str]:
    """As many as fit, with what is happening now first."""
    room = max(shutil.get_terminal_size().lines - SPARE_LINES, 1)
    busy = sorted(items, key=lambda w: (_is_good(w), w.stage == "queued"))[:room]
    shown = {each.id for each in busy}
    return [*output.table_lines([row(w) for w in items if w.id in shown]), _tally(items)]


def follow_run(layout: Layout, items: list[Work], err: bool) -> list[Work]:
    ids, run = [each.id for each in items], items[0].group.run
    how = f"devplane run {run.file if run else ''} --cancel"
    return follow_all(layout, ids, err, steering.last_sequence(), "over", False, _live_lines, how)


def _is_good(work: Work, must_land: bool = False) -> bool:
    if work.outcome == "landed" or work.group.rivalry.lost_to:
        return True
    is_to_land = must_land or work.landing.ask or work.group.rivalry.ask
    return not is_to_land and work.is_through


def has_ended_well(items: list[Work], must_land: bool) -> bool:
    """Of rivals, one is enough. Work may have left the queue, or have begun without `--land`."""
    good = {w.id for w in items if _is_good(w, must_land) and not w.group.rivalry.lost_to}
    return all(not good.isdisjoint(each.group.rivalry.ids or [each.id]) for each in items)


def show_end(
    run_id: str, items: list[Work], wait: bool, as_json: bool, must_land: bool = False
) -> None:
    if as_json:
        return output.emit({"id": run_id, "work": [work_view(w, home.layout()) for w in items]})
    if items and wait:
        output.say()
        output.table(list(map(row, items)), clip=True)
        output.say((_tally(items), "good" if has_ended_well(items, must_land) else "warn"))
        for work in (w for w in items if not _is_good(w, must_land) and w.attention):
            move: moves.Next = "update" if work.is_red_like_its_base else moves.next_move(work)
            first = f"devplane work show {work.id}, then " * (move in ("retry", "approve"))
            first += f"mend {work.checkout.base_branch}, then " * work.is_red_like_its_base
            output.say(f"  {standing.name(work)}:", (first + moves.command_for(work, move), "bold"))
    if items:
        output.say("See where it stands with:", ("devplane report", "bold"))


def show_cancelled(items: list[Work], as_json: bool) -> None:
    if as_json:
        runs = [each.group.run.id for each in items if each.group.run]
        return show_end(runs[-1] if runs else "", items, False, True)
    if not items:
        return output.say("Nothing of that file is under way.")
    output.say(f"Stopped {output.count(len(items), 'piece')} of work: {_tally(items)}.")
