"""Claude Code's own list of its sessions, from `claude agents --json`.

It needs no hooks, and knows of an interrupt or a refused prompt, for which none fires. The command
takes a third of a second, so its answer is kept until a file in Claude Code's `sessions` changes.
"""

import json
import os
import time
from typing import Any

from msgspec.structs import replace

from devplane.actors.shared.system.stamps import read_cache, stamp, write_cache
from devplane.hookclient.processes import identity, is_alive
from devplane.hookclient.system import folder_from_environment
from devplane.schemas.layout import Layout
from devplane.schemas.sessions import Action, Session
from devplane.schemas.text import well_formed

TIMEOUT_SECONDS, MAX_SESSIONS = 5, 1_000
QUIET = {"CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC": "1", "DISABLE_AUTOUPDATER": "1"}

Entry = dict[str, Any]


def kept(home: Layout) -> list[Entry]:
    return list(read_cache(home.roster).get("entries", []))


def refresh(home: Layout, blind_seconds: float) -> bool:
    """Returns whether the list changed. With no folder to watch, it lasts `blind_seconds`."""
    places = (os.path.join(each, "claude") for each in os.get_exec_path() if each[:1] == "/")
    program = next((each for each in places if os.access(each, os.X_OK)), None)
    if program is None:
        return False
    folder = folder_from_environment("CLAUDE_CONFIG_DIR", "~/.claude") + "/sessions"
    try:
        stamps = {name: stamp(f"{folder}/{name}") for name in os.listdir(folder)}
    except OSError:
        stamps = None
    cache, now = read_cache(home.roster), time.time()
    is_recent = 0 <= now - cache.get("at", 0) < (blind_seconds if stamps is None else 600)
    if is_recent and cache.get("stamps") == stamps:
        return False
    before = list(cache.get("entries", []))
    found = (_entry(each, folder, before, now, home) for each in _ask(program))
    entries = list(filter(None, found))
    write_cache(home, home.roster, {"at": now, "stamps": stamps, "entries": entries})
    return entries != before


def _ask(program: str) -> list[Entry]:
    """Nothing, from a Claude Code that is too old, broken or slow."""
    import subprocess

    try:
        done = subprocess.run(
            [program, "agents", "--json"],
            stdin=subprocess.DEVNULL,
            capture_output=True,
            cwd="/",
            env={**os.environ, **QUIET},
            timeout=TIMEOUT_SECONDS,
        )
        listed = json.loads(done.stdout)
    except (OSError, ValueError, RecursionError, subprocess.TimeoutExpired):
        return []
    found = listed[:MAX_SESSIONS] if isinstance(listed, list) else []
    return [each for each in found if isinstance(each, dict) and _text(each, "sessionId")]


def _text(listed: Entry, key: str) -> str:
    value = listed.get(key)
    return well_formed(value[:4096]) if isinstance(value, str) else ""


def _entry(listed: Entry, folder: str, before: list[Entry], now: float, home: Layout) -> Entry:
    """Empty if the data policy keeps the session from being followed."""
    from devplane.hookclient.checkouts import enclosing
    from devplane.hookclient.engine.paths import Resolver
    from devplane.hookclient.system import RealDisk, user_home

    pid, cwd, started = listed.get("pid"), _text(listed, "cwd"), listed.get("startedAt")
    around = enclosing(cwd, user_home(), Resolver(RealDisk())) if cwd[:1] == "/" else []
    entry: Entry = {
        key: _text(listed, key) for key in ("sessionId", "name", "status", "waitingFor")
    }
    entry |= {"cwd": cwd, "project": around[0].owner if around else ""}
    if not (entry := _permitted(entry, home)):
        return {}
    entry["process"] = identity(str(pid)) if isinstance(pid, int) else ""
    entry["started_at"] = (
        started / 1000 if isinstance(started, int) and 0 < started < now * 1000 else now
    )
    try:
        return entry | {"since": os.stat(f"{folder}/{pid}.json").st_mtime}
    except (OSError, ValueError):
        same = (each["since"] for each in before if each | {"since": 0} == entry | {"since": 0})
        return entry | {"since": next(same, now)}


def _permitted(entry: Entry, home: Layout) -> Entry:
    from devplane.actors.shared.projects.datapolicy import allows, policy_of
    from devplane.hookclient.engine.datapolicy import OBSERVE, STORE
    from devplane.hookclient.secrets import redact

    if not all(allows(entry["project"], home, operation) for operation in (OBSERVE, STORE)):
        return {}
    policy = policy_of(entry["project"], home)
    texts = {"name": redact(entry["name"]), "cwd": entry["cwd"]}  # a name may come from a prompt
    return entry | {key: "" if policy.is_sensitive(text) else text for key, text in texts.items()}


def overlay(session: Session | None, entry: Entry) -> Session | None:
    """The session as Claude Code lists it, if that is newer than what its hooks said."""
    if is_alive(entry["process"]) is False:
        return session
    since = entry["since"]
    session = session or Session(entry["sessionId"], "claude", entry["started_at"], since)
    session.name, session.started_at = entry["name"], min(session.started_at, entry["started_at"])
    session.project, session.cwd = session.project or entry["project"], session.cwd or entry["cwd"]
    if session.state == "ended" and session.process == entry["process"]:
        return session  # it is on its way out, or has moved on to another conversation
    if entry["status"] != "waiting":
        session.waits = [each for each in session.waits if not each.overtaken or each.at > since]
    if since < session.changed_at and session.state != "unknown":
        return session
    session.process, session.updated_at = entry["process"], max(session.updated_at, since)
    if entry["status"] == "waiting":
        call = session.call or Action(since)
        is_question = "permission" not in entry["waitingFor"]
        session.state = "working"
        session.waits = session.waits or [replace(call, is_question=is_question)]
    elif entry["status"] == "busy":
        session.state, session.waits = "working", []
    elif entry["status"] == "idle":
        session.state = "failed" if session.state == "failed" else "idle"
        session.waits, session.call = [], None
    return session
