"""The JSON form of work, shared by the command line and the HTTP API."""

from typing import Any

from msgspec import to_builtins

from devplane.actors.shared.git.looks import Looks
from devplane.actors.shared.git.trees import is_stale, is_verified
from devplane.actors.shared.plans.fingerprints import without_void_approval
from devplane.actors.shared.views.holds import holds_view
from devplane.actors.shared.views.plan import plan_view
from devplane.actors.shared.views.queue import landing_view
from devplane.schemas.github import PullRequest
from devplane.schemas.layout import Layout
from devplane.schemas.work.record import Work


def work_view(work: Work, layout: Layout) -> dict[str, Any]:
    """`verified` and the plan's approval are worked out afresh, since an edit undoes either."""
    return _view(work, layout, is_verified(work, layout))


def work_views(works: list[Work], layout: Layout) -> list[dict[str, Any]]:
    """Git is asked only about worktrees in which something has moved."""
    looks = Looks(layout)
    return [_view(each, layout, bool(looks.verified(each))) for each in works]


def _view(work: Work, layout: Layout, verified: bool) -> dict[str, Any]:
    checkout, checks = work.checkout, work.checks
    return {
        "flags": to_builtins(checks.flags),
        "id": work.id,
        "title": work.title,
        "kind": work.kind,
        "agent": work.agent,
        "phase": work.phase,
        "reason": work.reason,
        "repository": work.repository,
        "base_branch": checkout.base_branch,
        "base_commit": checkout.base_commit,
        "branch": checkout.branch,
        "worktree": checkout.worktree,
        "created_at": work.created_at,
        "questions": to_builtins(work.questions),
        "attempts": to_builtins(checks.attempts),
        "setup_report": to_builtins(checkout.setup_report),
        "changed": checks.changed,
        "findings": work.pipeline.findings,
        "port_base": checkout.port_base,
        "stalled": work.stalled,
        "removed": work.removed,
        "verified": verified,
        "stale": is_stale(work, verified),
        "tree": checks.tree or None,
        "commit": checks.commit or None,
        "active": work.active,
        "queued": work.stage == "queued",
        "parked_until": work.wake_at,
        "session": work.session,
        "step": work.step.name,
        "steps": [step.name for step in work.terms.steps],
        "turns": work.usage.turns,
        "runtime_seconds": round(work.usage.seconds, 1),
        "cost_usd": work.usage.usd,
        "sandboxed": work.terms.sandbox,
        "unattended": work.terms.unattended,
        "interrupted": work.interrupted,
        "fallback": work.terms.fallback and work.terms.fallback.name,
        "refused": to_builtins(work.talk.refused),
        "messages": messages_view(work),
        "plan": plan_view(without_void_approval(work, layout)),
        **links(work),
        **landing_view(work),
        **holds_view(work),
        **group_view(work),
    }


def group_view(work: Work) -> dict[str, Any]:
    group = work.group
    return {
        "task": group.task and group.task.id,
        "run": group.run and {"id": group.run.id, "file": group.run.file},
        "after": [name for each in group.after for name in each.ids],
        "waits_for": group.wait and group.wait.reason,
        "rivals": [each for each in group.rivalry.ids if each != work.id],
        "lost_to": group.rivalry.lost_to or None,
    }


def messages_view(work: Work) -> list[dict[str, Any]]:
    """Those that the agent has yet to finish a turn with. One that is not stored has no text."""
    return [
        {"id": each.id, "text": each.text or None, "with_agent": each.is_carried}
        for each in work.talk.mail
    ]


def links(work: Work) -> dict[str, Any]:
    """Its specification, its issue and its pull request."""
    counted: dict[str, Any] = next(
        (to_builtins(each.spec) for each in reversed(work.checks.attempts) if each.spec), {}
    )
    issue, pull = work.issue, work.pull
    return {
        "spec": {"path": work.terms.spec, **counted} if work.terms.spec else None,
        "issue": issue and {"number": issue.number, "title": issue.title, "url": issue.url},
        "pull_request": pull and pull_view(pull) | _publication(pull),
    }


def pull_view(pull: PullRequest) -> dict[str, Any]:
    names = "number url title author branch state draft checks failing review reviewers conflicts"
    return {name: getattr(pull, name) for name in names.split()}


def _publication(pull: PullRequest) -> dict[str, Any]:
    names = ("number", "url", "pushed", "withheld", "trouble", "detail")
    return {name: getattr(pull, name) or None for name in names}
