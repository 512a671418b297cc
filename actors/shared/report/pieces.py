"""A piece of work as a report gives it. Each text is named here, and so is sieved. Pure."""

from typing import Any

from devplane.actors.shared import landable
from devplane.actors.shared.report import timeline
from devplane.actors.shared.report.needs import Need
from devplane.actors.shared.report.sieve import WITHHELD, Sieve
from devplane.actors.shared.views.holds import holds_view
from devplane.schemas.work.landing import Repair
from devplane.schemas.work.record import Work
from devplane.schemas.work.talk import NETWORK, Refusal

TO_ALLOW = ". To allow it, "  # as the proxy words it
TO_WIDEN = "add it to hosts under [sandbox] in the repository's devplane.toml"


def mention(work: Work, sieve: Sieve) -> dict[str, Any]:
    title = work.title.partition("\n")[0] if sieve.allows(work.title, "goal") else WITHHELD
    task = work.group.task
    return {"id": work.id, "task": task and sieve.text(task.id), "title": title}


def piece_view(
    work: Work, sieve: Sieve, verified: bool, changed_at: float, marks: list[tuple[float, str]]
) -> dict[str, Any]:
    named, holds, run = mention(work, sieve), holds_view(work), work.group.run
    landed = work.landing.landed if work.outcome == "landed" else None
    spans, is_over = timeline.spans(work, marks), work.phase in ("done", "cancelled")
    ended_at = (landed and landed.at) or (spans and spans[-1]["to"]) or changed_at
    return (
        named
        | {
            "agent": work.agent,
            "phase": work.phase,
            "outcome": work.outcome,
            "reason": sieve.prose(landable.why_not(work), *["findings"] * bool(work.blocked)),
            "repository": sieve.text(work.repository),
            "base_branch": sieve.text(work.checkout.base_branch),
            "branch": WITHHELD
            if named["title"] == WITHHELD
            else work.checkout.branch,  # made from it
            "worktree": sieve.text(work.checkout.worktree, "paths"),
            "run": run and {"id": run.id, "file": sieve.text(run.file, "paths")},
            "after": [name for each in work.group.after for name in each.ids],
            "rivals": [each for each in work.group.rivalry.ids if each != work.id],
            "lost_to": work.group.rivalry.lost_to or None,
            "verified": verified,
            "flags": [
                {"kind": e.kind, "path": sieve.text(e.path, "paths")} for e in work.checks.flags
            ],
            "landed_commit": (landed and landed.commit) or None,
            "forced": bool(landed and landed.ask.is_forced),
            "held": [
                {"kind": e["kind"], "detail": sieve.prose(e["detail"])} for e in holds["held"]
            ],
            "blocked": sieve.prose(work.blocked, "findings") or None,
            "base_red": holds["base_red"],
            "flaky": sieve.each(work.checks.flaky, "failures", "paths"),
            "refused": [_refusal(each, sieve) for each in work.talk.refused],
            "repairs": [_repair(work, each, sieve) for each in work.landing.repairs],
            "red_runs": sum(not each.green for each in work.checks.attempts),
            "parked_until": work.wake_at,
            "turns": work.usage.turns,
            "runtime_seconds": round(work.usage.seconds, 1),
            "cost_usd": work.usage.usd,
            "created_at": work.created_at,
            "started_at": spans[0]["to"] if spans[1:] else None,
            "ended_at": ended_at if is_over else None,
            "changed_at": changed_at,
            "timeline": spans,
        }
    )


def need_view(work: Work, need: Need, held_up: list[Work], sieve: Sieve) -> dict[str, Any]:
    is_plain = need.kind != "waits" or sieve.allows(need.command, "paths")  # it may name a file
    return {
        "kind": need.kind,
        "why": sieve.prose(need.why, *["findings"] * bool(work.blocked)),
        "command": need.command if is_plain else f"devplane work show {work.id}",
        "read_first": need.read_first or None,
        "holds_up": [mention(each, sieve) for each in held_up],
    }


def _refusal(refusal: Refusal, sieve: Sieve) -> dict[str, Any]:
    reason, remedy = refusal.reason, refusal.remedy
    if refusal.tool == NETWORK:
        reason, _, remedy = reason.partition(TO_ALLOW)
        remedy = remedy or TO_WIDEN * ("sandbox.hosts" in reason)
    texts = {"subject": refusal.subject, "reason": reason, "remedy": remedy}
    is_shown = sieve.allows(" ".join(texts.values()).strip(), "commands", "paths")
    shown = {key: sieve.text(text) if is_shown else WITHHELD for key, text in texts.items()}
    return {"tool": sieve.text(refusal.tool), **shown}


def _repair(work: Work, repair: Repair, sieve: Sieve) -> dict[str, Any]:
    tenses = ("it conflicts", "it conflicted") if repair.conflicts else ("it is", "it was")
    return {
        "cause": repair.cause,
        "why": sieve.text(landable.trouble_of(work, repair).replace(*tenses, 1), "paths", "goal"),
        "before": repair.before,
        "after": repair.after,
    }
