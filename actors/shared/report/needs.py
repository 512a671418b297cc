"""What a person must do for a piece of work, and which other work waits for that. Pure."""

import shlex
from collections import defaultdict
from typing import NamedTuple

from msgspec.structs import replace

from devplane.actors.shared import landable, moves
from devplane.actors.shared.inbox.landing import GOES_ON
from devplane.actors.shared.inbox.pulls import pull_items
from devplane.actors.shared.inbox.work import STALE
from devplane.schemas.work.record import Work
from devplane.schemas.work.state import Resting

# Kinds that are not listed are faults, and come between these.
FIRST, LAST = ("permission", "signed_out", "base_red"), ("pr_ready", "rivals", "ready_for_review")


class Need(NamedTuple):
    kind: str
    why: str
    command: str  # which settles it
    read_first: str = ""

    @property
    def rank(self) -> int:
        if self.kind in FIRST:
            return FIRST.index(self.kind) - len(FIRST)
        return LAST.index(self.kind) + 1 if self.kind in LAST else 0


def is_stuck(work: Work) -> bool:
    """Whether nothing is wrong with it, but it waits for other work that has stopped."""
    wait = work.group.wait
    is_waiting = work.awaits_others or work.attention == "ready_for_review"
    return bool(wait and wait.is_stuck and is_waiting)


def need_of(work: Work, is_stale: bool, is_followed: bool) -> Need | None:
    """`is_followed`: Devplane still follows its pull request."""
    for each in work.questions[:1]:
        command = f"devplane decide {each.id} allow|deny"
        return Need("permission", f"{each.tool}: {each.subject}", command)
    if wait := work.landing.wait:
        why = f"{wait.reason.rstrip('.')}. {GOES_ON[wait.is_base_red]}"
        if wait.is_base_red:
            return Need("base_red", why, "devplane work land --all", "devplane work queue")
        return Need("landing_waits", why, "devplane work queue")
    if not isinstance(work.state, Resting) or (is_stuck(work) and not is_stale):
        return None
    work = replace(work, state=replace(work.state, chore=None))  # which is over in a moment
    move = moves.next_move(work, is_stale)
    if move in ("wait", "nothing"):
        return None
    if move == "verify":
        return Need("stale", STALE, *_commands(work, "verify", "review"))
    if is_followed and work.attention == "ready_for_review":
        for kind, _, detail, command in pull_items(work):
            return Need(kind, detail, command)
        if work.pull and work.pull.state == "open":
            return None  # it is with its reviewers
    return _at_rest(work, move)


def _at_rest(work: Work, move: moves.Next) -> Need:
    kind, why = work.attention, landable.why_not(work)
    if moves.is_stranded(work):
        return Need(kind, why, "devplane work resume --all")
    if work.is_red_like_its_base:
        why += f". Mend {work.checkout.base_branch} first"
        return Need("base_red", why, *_commands(work, "update", "weigh"))
    match move:
        case "compare":
            first = work.group.rivalry.ids[0]
            pick, compare = "devplane work pick ID", f"devplane work compare {first}"
            return Need("rivals", "one of them is to be kept", pick, compare)
        case "weigh":
            why = "; ".join(each.detail for each in work.holding.holds) or why
            return Need(kind, why, *_commands(work, "approve", "weigh"))
        case "answer":
            return Need(kind, work.blocked or why, moves.command_for(work, move))
        case "read_plan":
            read = moves.command_for(work, move)
            return Need(kind, why, f"devplane plan approve {work.id}", read)
        case "review":
            return _to_review(work, why)
    return Need(kind, why, *_commands(work, move, "weigh"))


def _commands(work: Work, settle: moves.Next, read: moves.Next) -> tuple[str, str]:
    return moves.command_for(work, settle), moves.command_for(work, read)


def _to_review(work: Work, why: str) -> Need:
    if not work.checks.changed:
        return Need("no_change", why, *_commands(work, "finish", "weigh"))
    land, read = _commands(work, "land", "review")
    if not work.is_green:
        return Need("unverified", why, f"devplane work apply {work.id} --force", read)
    if kinds := sorted({flag.kind for flag in work.checks.flags}):
        land += " --accept-flags" * any(kind in landable.GRAVE_FLAGS for kind in kinds)
        flagged = f"it is verified, and flagged: {', '.join(kinds).replace('_', ' ')}"
        return Need("flagged", flagged, land, read)
    return Need("ready_for_review", why, land, read)


def _awaited(work: Work, works: dict[str, Work]) -> list[Work]:
    names = [name for need in work.group.needs for name in need.ids]
    if not names:  # then it is a rival that is to land
        names = [n for n in work.group.rivalry.ids if n in works and works[n].landing.ask]
    return [works[name] for name in names if name in works and name != work.id]


def gathered(
    open_work: list[Work], known: dict[str, Work], own: dict[str, Need]
) -> tuple[dict[str, Need], dict[str, list[Work]]]:
    """All needs, and under each the work that it holds up, however far down the chain.

    Work that waits for something which nobody is asked to mend has a need of its own.
    """
    needs, waiting = dict(own), defaultdict[str, list[Work]](list)
    stuck = [each for each in open_work if each.id not in own and is_stuck(each)]
    stuck_ids = {each.id for each in stuck}
    for work in stuck:
        awaited = _awaited(work, known)
        causes = [each.id for each in awaited if each.id in own or each.id in stuck_ids]
        for cause in causes:
            waiting[cause].append(work)
        if not causes:
            needs[work.id] = _orphaned(work, awaited)
    return needs, {name: _below(name, waiting) for name in needs}


def _below(name: str, waiting: dict[str, list[Work]]) -> list[Work]:
    found, pending = dict[str, Work](), [name]
    while pending:
        for each in waiting.get(pending.pop(), ()):
            if each.id not in found:
                found[each.id] = each
                pending.append(each.id)
    return sorted(found.values(), key=lambda each: each.created_at)


def _orphaned(work: Work, awaited: list[Work]) -> Need:
    why = work.group.wait.reason if work.group.wait else ""
    for each in (w for w in awaited if not w.removed and not landable.is_under_way(w)):
        for move in ("resume", "land") if each.phase == "cancelled" else ("land",):
            if not moves.refusal(each, move):
                return Need("waits", why, moves.command_for(each, move))
    if (run := work.group.run) and not work.checkout.git_dir:
        again = f"devplane run {shlex.quote(run.file)}" + " --land" * bool(work.landing.ask)
        return Need("waits", why, again + " --unattended" * work.terms.unattended)
    return Need("waits", why, moves.command_for(work, "cancel"))
