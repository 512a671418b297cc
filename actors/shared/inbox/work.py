"""Inbox items for work."""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import replace

from devplane.actors.shared.inbox.permissions import advised
from devplane.actors.shared.inbox.pulls import pull_items, pull_summary
from devplane.schemas.github import PullRequest
from devplane.schemas.records import InboxItem, Level
from devplane.schemas.work import Work

# kind: (level, the verb that deals with it)
KINDS: dict[str, tuple[Level, str]] = {
    "permission": ("high", "show"),
    "gate_failed": ("high", "retry"),
    "run_failed": ("high", "retry"),
    "review_exhausted": ("high", "approve"),
    "interrupted": ("high", "resume"),
    "plan_ready": ("high", "show"),
    "cost_spike": ("normal", "resume"),
    "human_step": ("normal", "approve"),
    "ready_for_review": ("normal", "diff"),
    "worktree_lost": ("high", "finish"),
    "stalled": ("normal", "show"),
    "conflict": ("normal", "diff"),
}
STALE = "stale: it has changed since the checks passed"


def rests_on_a_pass(work: Work) -> bool:
    """Whether it waits for a person with the word that its checks passed."""
    is_waiting = work.attention in ("ready_for_review", "human_step") and not work.active
    has_passed = bool(work.commit) and work.is_green
    return is_waiting and has_passed and not work.is_plan_locked and not work.removed


def work_items(
    open_work: list[Work], stale: set[str], publishing: list[str] | None
) -> list[InboxItem]:
    """`publishing` has the repositories whose pull requests are followed, if that is known."""
    queued, items = sum(work.stage == "queued" for work in open_work), list[InboxItem]()
    for work in open_work:
        is_followed = publishing is None or work.repository in publishing
        items += _items(work, queued, work.id in stale, is_followed)
    return [*items, *_conflicts(open_work)]


def _item(work: Work, kind: str, detail: str, item_id: str = "") -> InboxItem:
    level, verb = KINDS[kind]
    return InboxItem(
        item_id or work.id,
        kind,
        level,
        work.created_at,
        work.title,
        detail,
        f"devplane {'plan' if kind == 'plan_ready' else 'work'} {verb} {work.id}",
        work.id,
        work.session or None,
        work.repository,
        work.step.agent or work.agent,
        occurrence=detail if kind == "conflict" else str(work.serial),
    )


def _items(work: Work, queued: int, is_stale: bool, is_followed: bool) -> Iterator[InboxItem]:
    blocking = f"It holds a slot while it waits, and {queued} more queued." if queued else ""
    for each in work.questions:
        title, command = f"{each.tool}: {each.subject}", f"devplane decide {each.id} allow|deny"
        detail = "\n".join(filter(None, [each.preview, each.reason, blocking]))
        item = replace(_item(work, "permission", detail, each.id), at=each.at, answerable=True)
        item = replace(item, title=title, command=command, tool=each.tool, subject=each.subject)
        yield advised(item, each.advice)
    if work.stalled:
        what = (
            f"the gate {work.gate} has run" if work.stage == "gate" else "the agent has been silent"
        )
        yield _item(work, "stalled", f"{what} for over {work.terms.stall_timeout:g} s")
    about_pull = list(pull_items(work)) if is_followed else []
    for kind, level, detail, command in about_pull:
        pull, item = (
            work.pull or PullRequest(),
            _item(work, "ready_for_review", detail, f"r-{work.id[2:]}"),
        )
        again = f"{pull.trouble} {pull.pushed} {pull.review_key}"
        yield replace(item, kind=kind, level=level, command=command, occurrence=again)
    is_covered = work.attention == "ready_for_review" and any(
        each[0] != "github_blocked" for each in about_pull
    )
    if work.attention and not work.active and (is_stale or not is_covered):
        flagged = f"; flagged: {', '.join(sorted({flag.kind for flag in work.flags}))}"
        lost = "; a message from `devplane say` was lost in a restart" * work.message_lost
        detail = (STALE if is_stale else work.reason) + (flagged if work.flags else "") + lost
        lines = filter(None, [detail, pull_summary(work, is_followed)])
        item = _item(work, work.attention, "\n".join(lines))
        yield replace(item, command=f"devplane work verify {work.id}") if is_stale else item


def _conflicts(open_work: list[Work]) -> Iterator[InboxItem]:
    """One item for each piece of work that changes a file which an earlier one changes too."""
    first: dict[tuple[str, str], Work] = {}
    for work in reversed(open_work):
        shared: defaultdict[str, list[str]] = defaultdict(list)
        for path in () if work.removed else work.changed:
            if (other := first.setdefault((work.repository, path), work)) is not work:
                shared[other.id].append(path)
        if shared:
            detail = "; ".join(
                f"{other} also changes {', '.join(paths[:5])}" for other, paths in shared.items()
            )
            yield _item(work, "conflict", detail, f"c-{work.id.removeprefix('w-')}")
