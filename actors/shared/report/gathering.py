"""Reading what a report is built from: the records, the worktrees and the base branches."""

import json
import time
from collections import defaultdict
from typing import Any

from devplane.actors.shared.git.looks import Looks
from devplane.actors.shared.health import last_examination
from devplane.actors.shared.inbox.items import inbox
from devplane.actors.shared.projects import datapolicy
from devplane.actors.shared.records.database import OPEN_WORK, Reader
from devplane.actors.shared.report import bases, timeline
from devplane.actors.shared.report.building import Facts, build
from devplane.schemas.layout import Layout
from devplane.schemas.work.record import Work

DAY = 86_400
LISTED = "(SELECT value FROM json_each(?))"


def report(reader: Reader, home: Layout, since: float | None = None) -> dict[str, Any]:
    """With no `since`: the last day on which work moved, and the whole of each run of that day."""
    now, changed_at = time.time(), reader.work_changes()
    if is_default := since is None:
        latest = max(changed_at.values(), default=now)
        since = (now if latest >= now - DAY else latest) - DAY
    works = _since(reader, changed_at, since)
    moved = [w.group.run for w in works if w.group.run and changed_at[w.id] >= since]
    if is_default and (begun := _start_of(reader, {each.id for each in moved}, since)) < since:
        works = _since(reader, changed_at, since := begun)
    ids, items, looks = {each.id for each in works}, inbox(reader, home), Looks(home)
    awaited = {name for each in works for need in each.group.needs for name in need.ids} - ids
    projects = {"", *(each.repository for each in works), *(each.project for each in items)}
    return build(
        Facts(
            since,
            now,
            works,
            {each: datapolicy.policy_of(each, home) for each in projects},
            reader.work(f"id IN {LISTED}", json.dumps([*awaited])),
            {each.id for each in works if looks.verified(each)},
            changed_at,
            _marks(reader, ids),
            items,
            _bases(reader, works),
            last_examination.kept(home).get("publishing"),
        )
    )


def _since(reader: Reader, changed_at: dict[str, float], since: float) -> list[Work]:
    recent = json.dumps([name for name, at in changed_at.items() if at >= since])
    return reader.work(f"{OPEN_WORK} OR id IN {LISTED}", recent)[::-1]


def _start_of(reader: Reader, runs: set[str], since: float) -> float:
    """One of more than a week is no longer a night's."""
    query = f"""SELECT min(created_at) FROM work WHERE created_at BETWEEN ? AND ?
        AND json_extract(record, '$.group.run.id') IN {LISTED}"""
    rows = reader.rows("work", query, since - 6 * DAY, since, json.dumps([*runs])) if runs else []
    return float((rows and rows[0][0]) or since)


def _marks(reader: Reader, ids: set[str]) -> dict[str, list[tuple[float, str]]]:
    query = f"""SELECT work_id, at, label FROM events
        WHERE work_id IN {LISTED} AND label IN {LISTED} ORDER BY sequence"""
    labels, marks = json.dumps([*timeline.STATE_AFTER]), defaultdict(list)
    for work_id, at, label in reader.rows("work", query, json.dumps([*ids]), labels):
        marks[work_id].append((at, label))
    return marks


def _bases(reader: Reader, works: list[Work]) -> list[dict[str, Any]]:
    queues, places = reader.queues(), {(w.repository, w.checkout.base_branch) for w in works}
    return [
        bases.base_view(
            repository,
            branch,
            [w for w in works if (w.repository, w.checkout.base_branch) == (repository, branch)],
            [each for each in queues if each.repository == repository],
        )
        for repository, branch in sorted(places)
    ]
