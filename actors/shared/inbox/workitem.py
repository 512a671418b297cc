"""An inbox item that is about a piece of work."""

from devplane.schemas.records import InboxItem
from devplane.schemas.work.record import Work

URGENT = (
    *("permission", "gate_failed", "run_failed", "review_exhausted"),
    *("interrupted", "signed_out", "plan_ready", "worktree_lost", "git_changed"),
    *("landing_failed", "landing_waits", "base_red", "held", "blocked"),
)


def work_item(work: Work, kind: str, detail: str, command: str, item_id: str = "") -> InboxItem:
    return InboxItem(
        item_id or work.id,
        kind,
        "high" if kind in URGENT else "normal",
        work.created_at,
        work.title,
        detail,
        command,
        work.id,
        work.session or None,
        work.repository,
        work.step.agent or work.agent,
        occurrence=str(work.serial),
    )
