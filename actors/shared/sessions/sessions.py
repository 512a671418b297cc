"""Every session as it stands now: its record, its process, Claude Code's list and its work."""

import json
import time
from typing import Any

from devplane.actors.shared.records.database import Reader
from devplane.actors.shared.sessions import gaps, roster
from devplane.actors.shared.sessions.liveness import LIVE, settle
from devplane.actors.shared.system.stamps import read_cache
from devplane.schemas.errors import AmbiguousError
from devplane.schemas.layout import Layout
from devplane.schemas.sessions import Action, Session
from devplane.schemas.work.record import Work

QUIET_SECONDS, LOST_SECONDS = 600, 12 * 3600
MAX_LIVE, MAX_RECENT = 1_000, 50
URGENCY = ("waiting", "lost", "failed", "working", "idle", "unknown", "ended")


def current(
    reader: Reader, home: Layout, open_work: list[Work], everything: bool = False
) -> list[Session]:
    """Those that may need showing, or `everything`."""
    now, entries = time.time(), roster.kept(home)
    driven = {work.session: work for work in open_work if work.active and work.session}
    if everything:
        found = reader.sessions()
    else:
        named = json.dumps([*driven, *(each["sessionId"] for each in entries)])
        found = reader.sessions(LIVE, limit=MAX_LIVE)
        found += reader.sessions(
            "state = 'lost' AND updated_at > ?", now - LOST_SECONDS, limit=MAX_RECENT
        )
        found += reader.sessions(
            "state = 'unknown' AND updated_at > ?", now - QUIET_SECONDS, limit=MAX_RECENT
        )
        found += reader.sessions("id IN (SELECT value FROM json_each(?))", named)
    sessions = {each.id: each for each in found}
    listening = gaps.last(home)
    for session in sessions.values():
        session.has_gap |= listening.has_stopped and gaps.was_spending(session, listening.until)
        settle(session)
    for entry in entries:
        if listed := roster.overlay(sessions.get(entry["sessionId"]), entry):
            sessions[listed.id] = listed
    for key, work in driven.items():
        if key in sessions:
            _drive(sessions[key], work)
    return sorted(sessions.values(), key=lambda s: (URGENCY.index(s.shown_state), -s.started_at))


def count(reader: Reader, listed: list[Session]) -> int:
    """Of those `listed` and all other stored sessions."""
    query = """SELECT (SELECT count(*) FROM sessions) - count(*) FROM sessions
        WHERE id IN (SELECT value FROM json_each(?))"""
    rows = reader.rows("watching", query, json.dumps([each.id for each in listed]))
    return len(listed) + sum(row[0] for row in rows)


def planning_checkouts(home: Layout) -> list[str]:
    """Those in which `plan begin` lets sessions only look. A piece of work's own has no `at`."""
    locks = map(read_cache, (home.root / "planning").glob("*.json"))
    return sorted(str(lock["root"]) for lock in locks if "at" in lock and "root" in lock)


def _drive(session: Session, work: Work) -> None:
    session.state, session.name, session.work_id = "working", work.title, work.id
    session.waits = [Action(each.at, each.tool, each.subject) for each in work.questions]
    if work.stage != "prompt":
        session.call = Action(
            session.updated_at, work.stage, work.checks.gate * (work.stage == "gate")
        )


def find(reader: Reader, home: Layout, prefix: str) -> Session | None:
    listed = current(reader, home, reader.work("active"))
    stored = reader.sessions_starting(prefix)
    found = {each.id: each for each in stored + listed if prefix and each.id.startswith(prefix)}
    if len(found) > 1 and prefix not in found:
        raise AmbiguousError(prefix, list(found))
    return found.get(prefix) or next(iter(found.values()), None)


def is_quiet(session: Session) -> bool:
    state, silence = session.shown_state, time.time() - session.updated_at
    if session.vendor == "codex" and not session.cwd and session.tally.turns < 2:
        return True  # its request for a title, which it exports as a conversation of its own
    if state in ("idle", "unknown"):
        return silence > QUIET_SECONDS
    return state == "ended" or (state == "lost" and silence > LOST_SECONDS)


def describe(action: Action) -> str:
    subject = action.subject.removeprefix(action.cwd + "/") if action.cwd else action.subject
    return f"{action.tool}: {subject}" if subject else action.tool


def doing(session: Session) -> str:
    if session.waits:
        wait = session.waits[0]
        if wait.is_question:
            return "has a plan for you to read" if wait.tool == "ExitPlanMode" else "has a question"
        return f"asks about {describe(wait)}" if wait.tool else "asks for a permission"
    if session.state == "working":
        return describe(session.call) if session.call else "thinking"
    if session.state == "lost":
        return "its process ended in the middle of a turn"
    return f"its turn failed ({session.error or 'an error'})" * (session.state == "failed")


def session_view(session: Session) -> dict[str, Any]:
    tally, pid = session.tally, session.process.partition(" ")[0]
    is_live = session.state not in ("ended", "lost", "unknown")
    return {
        "id": session.id,
        "vendor": session.vendor,
        "state": session.shown_state,
        "cost_usd": None if tally.usd is None else round(tally.usd, 8),
        "usage_is_partial": session.is_usage_partial and bool(session.tallies),
        "project": session.project or session.cwd or None,
        "cwd": session.cwd or None,
        "name": session.name or None,
        "doing": doing(session),
        "quiet": is_quiet(session),
        "started_at": session.started_at,
        "updated_at": session.updated_at,
        "model": session.model or None,
        "turns": tally.turns or None,
        "input_tokens": tally.input or None,
        "output_tokens": tally.output or None,
        "cached_tokens": tally.cached or None,
        "total_tokens": session.tokens or None,
        "pid": int(pid) if is_live and pid.isdecimal() else None,
        "work_id": session.work_id or None,
    }
