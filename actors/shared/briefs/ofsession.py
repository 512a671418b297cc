"""What the decision log says of where a watched session stands. Its prompts are never known."""

from devplane.actors.shared.briefs.ofwork import MAX_ATTEMPTS, MAX_PATHS
from devplane.actors.shared.briefs.sieve import Sieve
from devplane.hookclient.engine.subjects import FILE_TOOLS
from devplane.hookclient.engine.touch import WRITE
from devplane.schemas.briefs import Brief
from devplane.schemas.records import Decision, Sighting
from devplane.schemas.sessions import Session

Seen = Decision | Sighting


def describe(session: Session, calls: list[Seen], sieve: Sieve) -> Brief:
    """`calls` are newest first."""
    state = f"a {session.vendor} session, {session.shown_state}"
    brief = Brief("session", session.id, session.project, state)
    written = [
        each.subject.removeprefix(f"{session.project}/")
        for each in calls
        if FILE_TOOLS.get(each.tool, ("", ""))[1] == WRITE and each.verdict != "deny"
    ]
    brief.changed_paths = sieve.paths(list(dict.fromkeys(filter(None, written))), MAX_PATHS)
    denied = [_told(each, sieve) for each in calls if each.verdict == "deny"]
    brief.failed_attempts = sieve.lines("failures", list(dict.fromkeys(denied)), MAX_ATTEMPTS)
    stopped = {"failed": f"the turn failed: {session.error}", "lost": "the session died mid-turn"}
    failure = stopped.get(session.state, denied[0] if denied else "").removesuffix(": ")
    brief.last_failure = sieve.text("failures", failure) or None
    if brief.changed_paths:
        brief.notes.append("These are edits that it asked for. One made by a command is not seen.")
        brief.next_action = "Look at the changed files and `git status`, then ask what is left."
    else:
        brief.next_action = "Ask the person what the task is."
    if session.waits:
        brief.next_action = "A person must answer the session's question."
    brief.confidence = 0.1 + 0.2 * bool(brief.changed_paths) + 0.1 * bool(brief.last_failure)
    return brief


def _told(call: Seen, sieve: Sieve) -> str:
    subject = sieve.text("commands", call.subject, 200)
    return " ".join(filter(None, [call.tool, subject, f"was denied by {call.rule or 'a person'}"]))
