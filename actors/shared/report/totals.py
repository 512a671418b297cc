"""What a report says across its pieces of work. Pure."""

from collections import defaultdict
from typing import Any

from devplane.actors.shared.system.text import counted
from devplane.schemas.work.budget import Usage
from devplane.schemas.work.record import Work

View = dict[str, Any]


def by_agent(works: list[Work]) -> list[View]:
    """Each conversation counts for the agent that had it. A cost that is unknown is never 0."""
    used = defaultdict[str, list[tuple[Work, Usage]]](list)
    for work in works:
        for each in work.talk.conversations:
            if each.usage != Usage():
                used[each.agent].append((work, each.usage))
    return [_agent(name, used[name]) for name in sorted(used)]


def _agent(name: str, used: list[tuple[Work, Usage]]) -> View:
    costs = [usage.usd for _, usage in used if usage.usd is not None]
    return {
        "agent": name,
        "pieces": len({work.id for work, _ in used}),
        "landed": len({work.id for work, _ in used if work.outcome == "landed"}),
        "turns": sum(usage.turns for _, usage in used),
        "seconds": round(sum(usage.seconds for _, usage in used), 1),
        "cost_usd": round(sum(costs), 6) if costs else None,
        "cost_unknown_for": len({work.id for work, usage in used if usage.usd is None}),
    }


def refused(pieces: list[View]) -> list[View]:
    """Each once, with the one that most work met first."""
    found: dict[tuple[str, ...], View] = {}
    for piece in pieces:
        for each in piece["refused"]:
            key = piece["repository"], each["tool"], each["subject"]
            first = each | {"repository": piece["repository"], "work": []}
            found.setdefault(key, first)["work"].append(piece["id"])
    return sorted(found.values(), key=lambda each: -len(each["work"]))


def flaky(pieces: list[View]) -> list[View]:
    met = defaultdict[tuple[str, str], list[str]](list)
    for piece in pieces:
        for name in dict.fromkeys(piece["flaky"]):
            met[piece["repository"], name].append(piece["id"])
    listed = sorted(met.items(), key=lambda each: -len(each[1]))
    return [{"name": name, "repository": place, "work": ids} for (place, name), ids in listed]


def repaired(pieces: list[View]) -> list[View]:
    """What an agent mended with no person's help: after a red gate, or on the way to the base."""
    found = []
    for piece in pieces:
        named = {key: piece[key] for key in ("id", "task", "title")}
        if (count := piece["red_runs"]) and piece["verified"]:
            why = f"it passed after {counted(count, 'red run')} of its checks"
            found.append(named | {"cause": "gate", "why": why})
        found += [named | each for each in piece["repairs"]]
    return found


def runs(lists: dict[str, list[View]]) -> list[View]:
    """`lists` has the pieces by where they stand. A run has ended when none is under way."""
    members = defaultdict[str, list[tuple[str, View]]](list)
    for name, pieces in lists.items():
        for piece in (each for each in pieces if each["run"]):
            members[piece["run"]["id"]].append((name, piece))
    found = []
    for pairs in members.values():
        names, pieces = [name for name, _ in pairs], [piece for _, piece in pairs]
        last = max(each["ended_at"] or each["changed_at"] for each in pieces)
        times = {"started_at": min(each["created_at"] for each in pieces)}
        times["ended_at"] = None if "under_way" in names else last
        counts = {name: names.count(name) for name in lists}
        found.append(pieces[0]["run"] | {"repository": pieces[0]["repository"]} | times | counts)
    return sorted(found, key=lambda each: each["started_at"])
