"""Inbox items for sessions that a person started."""

import os
import shlex
import time
import zlib
from collections.abc import Iterator

from msgspec.structs import replace

from devplane.actors.shared.inbox.permissions import advised
from devplane.actors.shared.sessions.sessions import describe, doing, is_quiet
from devplane.schemas.layout import Layout
from devplane.schemas.records import InboxItem, Level
from devplane.schemas.sessions import Action, Session

REFUSALS, REFUSAL_SECONDS = 3, 900
RESUME = {
    "claude": "claude --resume {}",
    "codex": "codex resume {}",
    "copilot": "copilot --resume={}",
    "gemini": "gemini --resume {}",
}


def _item(
    session: Session, kind: str, level: Level, at: float, what: str, detail: str
) -> InboxItem:
    """`at` tells one occurrence from the next."""
    about = f"{session.id} {kind} {at if kind in ('permission', 'question') else ''}"
    return InboxItem(
        f"s-{zlib.crc32(about.encode()):08x}",
        kind,
        level,
        at,
        what,
        detail,
        f"devplane show {shlex.quote(session.id)}",
        session.work_id or None,
        session.id,
        session.project or session.cwd,
        session.vendor,
        str(at),
    )


def session_items(
    session: Session, limits: dict[str, float], driven: bool, home: Layout
) -> Iterator[InboxItem]:
    """A driven session's work raises items of its own, for all but refusals."""
    now, is_live = time.time(), session.state in ("working", "idle", "failed")
    who = f"{session.vendor} in {os.path.basename(session.project or session.cwd) or 'a folder'}"
    recent = [at for at in session.denials if now - at < REFUSAL_SECONDS]
    if is_live and len(recent) >= REFUSALS:
        detail = f"The last was by {session.denied_by}. Steer it elsewhere, or change the rule."
        item = _item(session, "refused", "normal", recent[0], f"{who} keeps being refused", detail)
        command = f"devplane audit --session {shlex.quote(session.id)} --verdict deny"
        yield replace(item, command=command, occurrence=session.denied_by)
    if driven:
        return
    for wait in session.waits:
        yield _waiting(session, wait, who, home)
    if session.state == "lost" and not is_quiet(session):
        detail = f"It was at: {describe(session.call)}" if session.call else "It was thinking."
        item = _item(
            session, "lost", "critical", session.updated_at, f"{who} died mid-turn", detail
        )
        if session.vendor in RESUME and session.cwd and not session.id.startswith("-"):
            resume = RESUME[session.vendor].format(shlex.quote(session.id))
            item = replace(item, command=f"cd {shlex.quote(session.cwd)} && {resume}")
        yield replace(item, occurrence=session.process)
    if session.state == "failed":
        detail = "Send it another prompt when the cause has passed."
        yield _item(
            session, "run_failed", "high", session.changed_at, f"{who}: {doing(session)}", detail
        )
    silence, is_busy = now - session.updated_at, session.shown_state == "working"
    # A session that only Claude Code's list shows gives no signs of life between turns.
    if is_busy and session.reports_turns and 0 < limits.get("stall", 0) < silence:
        what, detail = f"{who} has gone silent", f"Its last sign of life was: {doing(session)}"
        yield _item(session, "stalled", "normal", session.updated_at, what, detail)
    cost, budget = session.tally.usd or 0, limits.get("usd", 0)
    if 0 < budget < cost and (is_live or not is_quiet(session)):
        what = f"{who} has spent ${cost:.2f}"
        detail = f"That is past budget.default_usd (${budget:g}). Only you can stop it."
        item = _item(session, "cost_spike", "normal", session.started_at, what, detail)
        yield replace(item, occurrence=str(int(cost // budget)))


def _waiting(session: Session, wait: Action, who: str, home: Layout) -> InboxItem:
    detail = f"Answer it where {who} is running."
    if wait.is_question:
        return _item(session, "question", "high", wait.at, f"{who} {doing(session)}", detail)
    what = describe(wait) or f"{who} asks for a permission"
    item = _item(session, "permission", "high", wait.at, what, detail)
    item = replace(item, tool=wait.tool, subject=wait.subject)
    # Behind a queue of prompts, a hook cannot tell that the terminal has answered its own.
    is_last = all(each.at <= wait.at for each in session.waits if each.agent == wait.agent)
    if session.vendor == "claude" and is_last and home.prompts.is_dir():
        from devplane.actors.shared.sessions import prompts

        if whole := prompts.shown(session.id, wait.at, home):
            title = describe(replace(wait, subject=whole.subject))
            item = replace(item, title=title, subject=whole.subject, detail=whole.preview)
            item = replace(item, answerable=True, command=f"devplane decide {item.id} allow|deny")
    return advised(item, wait.advice)
