"""The landing queue, runs and rivals, as the board shows them."""

from collections import defaultdict
from typing import Any

from devplane.actors.board.incoming import RefusedError
from devplane.actors.board.summaries import MAX_TEXT, progress, summary
from devplane.actors.board.verdicts import Verdicts
from devplane.actors.shared import landable, moves, ranking
from devplane.actors.shared.records.database import Reader
from devplane.actors.shared.views.queue import queue_view
from devplane.actors.shared.views.rivals import rivals_view
from devplane.schemas.layout import Layout
from devplane.schemas.work.record import Work

Json = dict[str, Any]
MAX_RUNS, MAX_WORDS = 50, 1_200
RUN_ID = "json_extract(record, '$.group.run.id')"
RUNS = f"""
    SELECT {RUN_ID} AS id, json_extract(record, '$.group.run.file') AS file,
        json_extract(record, '$.repository') AS repository, min(created_at) AS started_at
    FROM work WHERE {RUN_ID} IS NOT NULL GROUP BY 1 ORDER BY started_at DESC LIMIT {MAX_RUNS}
"""


def queues(reader: Reader, listed: list[Work]) -> list[Json]:
    """One for each branch that something waits for."""
    stored, by_id = reader.queues(), {each.id: each for each in listed}
    doing = {(each.repository, each.branch): each.doing for each in stored}
    branches = defaultdict[tuple[str, str], list[Json]](list)
    for line in queue_view(stored, [each for each in listed if not each.removed]):
        actions = [] if moves.refusal(by_id[line["id"]], "withdraw") else ["unqueue"]
        place = line.pop("repository"), line.pop("base_branch")
        branches[place].append(line | {"title": line["title"][:MAX_TEXT], "actions": actions})
    return [
        {"repository": place[0], "branch": place[1], "doing": doing.get(place, ""), "lines": lines}
        for place, lines in branches.items()
    ]


def runs(reader: Reader) -> list[Json]:
    return list(map(dict, reader.rows("work", RUNS)))


def work_of_run(reader: Reader, run_id: str) -> list[Work]:
    return reader.work(f"{RUN_ID} = ?", run_id)[::-1]


def require_run(reader: Reader, run_id: str) -> list[Work]:
    if own := work_of_run(reader, run_id):
        return own
    raise RefusedError(404, f"no run has the id {run_id!r}")


def _named(reader: Reader, ids: list[str]) -> list[Work]:
    return [each for name in ids for each in reader.work("id = ?", name)]


def run(reader: Reader, run_id: str, verdicts: Verdicts, layout: Layout) -> Json:
    """A task is named by the id of its first piece of work. Rivals are one task."""
    own = require_run(reader, run_id)
    needed = {name for work in own for need in work.group.after for name in need.ids}
    earlier = _named(reader, sorted(needed - {each.id for each in own}))
    task_of = {w.id: (w.group.rivalry.ids or [w.id])[0] for w in earlier + own}
    tasks = defaultdict[str, list[Work]](list)
    for work in earlier + own:
        tasks[task_of[work.id]].append(work)

    def task(key: str, works: list[Work]) -> Json:
        after = (task_of.get(name) for need in works[0].group.after for name in need.ids)
        best_first = ranking.ranked(works) if works[1:] else works
        return {
            "id": key,
            "after": [each for each in dict.fromkeys(after) if each and each != key],
            "is_earlier": works[0].id in outside,
            "work": [summary(each, verdicts.known(each), layout) for each in best_first],
        }

    outside, bounds = {each.id for each in earlier}, own[0].group.run
    assert bounds
    costs = [each.usage.usd for each in own if each.usage.usd is not None]
    return {
        "id": run_id,
        "file": bounds.file,
        "repository": own[0].repository,
        "started_at": own[0].created_at,
        "jobs": bounds.jobs or None,
        "budget_usd": bounds.budget_usd or None,
        "until": bounds.until or None,
        "cost_usd": sum(costs) if costs else None,
        "actions": ["call_off"] * any(not moves.refusal(each, "call_off") for each in own),
        "tasks": [task(key, works) for key, works in tasks.items()],
    }


def rivals_of(reader: Reader, work: Work) -> list[Work]:
    """Itself included."""
    if not work.group.rivalry.ids:
        raise RefusedError(404, moves.refusal(work, "pick"))
    return _named(reader, work.group.rivalry.ids)


def comparison(rivals: list[Work], layout: Layout) -> Json:
    def more(work: Work) -> Json:
        rivalry, others = work.group.rivalry, [each for each in rivals if each is not work]
        is_settled = all(each.group.rivalry.lost_to for each in others)
        may_pick = not is_settled and not moves.refusal(work, "pick", others)
        return progress(work, layout) | {
            "actions": ["pick"] * may_pick,
            "picked": rivalry.was_picked and not rivalry.lost_to,
            "lands_if_picked": bool(rivalry.ask),
            "publishes_if_picked": rivalry.publishes,
            "last_words": work.talk.last_words[-MAX_WORDS:] or None,
        }

    views = zip(rivals_view(rivals, layout), ranking.ranked(rivals), strict=True)
    return {
        "under_way": any(each.stage != "idle" or landable.is_queued(each) for each in rivals),
        "rivals": [view | more(work) for view, work in views],
    }
