"""The report as JSON, from facts that have been gathered. Pure."""

from dataclasses import dataclass, field
from typing import Any

from devplane.actors.shared.inbox.work import rests_on_a_pass
from devplane.actors.shared.report import needs, pieces, totals
from devplane.actors.shared.report.sieve import Sieve
from devplane.actors.shared.report.totals import View
from devplane.hookclient.engine.datapolicy import DataPolicy
from devplane.schemas.records import InboxItem
from devplane.schemas.work.record import Work

# Of a piece of work's inbox items, those that say something beyond its own state.
BESIDE = ("git_changed", "stalled")


@dataclass(frozen=True)
class Facts:
    since: float
    now: float
    works: list[Work]  # all that is open, or has changed since then; oldest first
    policies: dict[str, DataPolicy]  # by repository, and the machine's under ""
    awaited: list[Work] = field(default_factory=list)  # older work that some of it waits for
    verified: set[str] = field(default_factory=set)
    changed_at: dict[str, float] = field(default_factory=dict)
    marks: dict[str, list[tuple[float, str]]] = field(default_factory=dict)
    items: list[InboxItem] = field(default_factory=list)
    bases: list[View] = field(default_factory=list)
    publishing: list[str] | None = None


def build(facts: Facts) -> dict[str, Any]:
    sieves = {name: Sieve(policy) for name, policy in facts.policies.items()}
    views = {work.id: _view(work, facts, sieves[work.repository]) for work in facts.works}
    lists = _sorted_out(facts, views, sieves)
    recent = [w for w in facts.works if _last_moved(views[w.id]) >= facts.since]
    shown = [views[each.id] for each in recent]
    return {
        "since": facts.since,
        "until": facts.now,
        **lists,
        "failed": [each for each in views.values() if each["phase"] == "failed"],
        "alerts": [_alert(each, sieves) for each in facts.items if _is_alert(each)],
        "bases": [_base(each, sieves[each["repository"]]) for each in facts.bases],
        "runs": totals.runs(lists),
        "repaired": totals.repaired(shown),
        "refused": totals.refused(shown),
        "flaky": totals.flaky(shown),
        "agents": totals.by_agent(recent),
        "check_seconds": round(sum(each.budget.gate_seconds for each in recent), 1),
        "withheld": sorted({reason for each in sieves.values() for reason in each.reasons}),
    }


def _view(work: Work, facts: Facts, sieve: Sieve) -> View:
    changed_at, marks = facts.changed_at.get(work.id, work.created_at), facts.marks.get(work.id, [])
    return pieces.piece_view(work, sieve, work.id in facts.verified, changed_at, marks)


def _last_moved(view: View) -> float:
    return float(view["ended_at"] or view["changed_at"])


def _sorted_out(
    facts: Facts, views: dict[str, View], sieves: dict[str, Sieve]
) -> dict[str, list[View]]:
    """Each piece is in one list. Open work is there however old it is."""
    open_work = [each for each in facts.works if each.phase not in ("done", "cancelled")]
    known = {each.id: each for each in (*facts.awaited, *facts.works)}
    own = {each.id: need for each in open_work if (need := _need(each, facts))}
    asked, held_up = needs.gathered(open_work, known, own)
    waiting = {each.id for some in held_up.values() for each in some}
    for name, need in asked.items():
        work = known[name]
        views[name] |= pieces.need_view(work, need, held_up[name], sieves[work.repository])
    urgent = sorted(asked, key=lambda name: (asked[name].rank, -len(held_up[name])))
    others = [views[each.id] for each in open_work if each.id not in asked]
    ended = [each for each in views.values() if (each["ended_at"] or -1) >= facts.since]
    ended.sort(key=_last_moved)
    return {
        "needs_you": [views[name] for name in urgent],
        "waiting": [each for each in others if each["id"] in waiting],
        "under_way": [each for each in others if each["id"] not in waiting],
        "landed": [each for each in ended if each["outcome"] == "landed"],
        "not_landed": [each for each in ended if each["outcome"] != "landed"],
    }


def _need(work: Work, facts: Facts) -> needs.Need | None:
    is_stale = rests_on_a_pass(work) and work.id not in facts.verified
    is_followed = facts.publishing is None or work.repository in facts.publishing
    return needs.need_of(work, is_stale, is_followed)


def _is_alert(item: InboxItem) -> bool:
    return item.kind in BESIDE if item.work_id else item.level != "normal"


def _alert(item: InboxItem, sieves: dict[str, Sieve]) -> View:
    sieve = sieves[item.project]
    is_plain = sieve.allows(item.command, *["paths"] * ("/" in item.command))
    return {
        "id": item.id,
        "kind": item.kind,
        "level": item.level,
        "title": sieve.prose(item.title, "goal"),
        "why": sieve.prose(item.detail),
        "command": item.command if is_plain else "devplane inbox",
    }


def _base(base: View, sieve: Sieve) -> View:
    return base | {name: sieve.text(base[name]) for name in ("repository", "branch")}
