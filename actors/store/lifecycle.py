"""How a session's state follows from what its hooks report. Pure.

Reports can arrive in any order, so each one is weighed by its own time.
"""

from msgspec.structs import replace

from devplane.schemas.observations import Observation
from devplane.schemas.records import Sighting
from devplane.schemas.sessions import Action, Session, State

QUESTION_TOOLS = ("AskUserQuestion", "ExitPlanMode")
# Claude Code begins any other call while a prompt is open, if it takes both to only read.
RUN_ALONE = ("Edit", "Write", "NotebookEdit", *QUESTION_TOOLS)
MAX_WAITS, MAX_DENIALS = 20, 10
CLOCK_SLACK = 2.0
# Copilot's permissionRequest also fires for calls that it goes on to allow by itself.
PROMPTS_AFTER_REQUEST = ("claude", "codex")
STATES: dict[str, State] = {"prompted": "working", "stopped": "idle", "failed": "failed"}


def rewind(session: Session, now: float) -> None:
    """After the clock has been set back, every new report would look older than the session."""
    if (ahead := session.updated_at - now) < CLOCK_SLACK:
        return
    ahead += CLOCK_SLACK  # a report takes a moment to arrive
    session.updated_at -= ahead
    session.started_at = min(session.started_at, session.updated_at)
    session.changed_at = min(session.changed_at, session.updated_at)
    session.denials = [min(at, session.updated_at) for at in session.denials]
    for action in filter(None, [session.call, *session.waits]):
        action.at = min(action.at, session.updated_at)


def _place(session: Session, seen: Sighting | Observation) -> bool:
    """Returns whether the report may move the session on."""
    session.started_at = min(session.started_at, seen.at)
    session.updated_at = max(session.updated_at, seen.at)
    session.project, session.cwd = session.project or seen.project, session.cwd or seen.cwd
    if seen.at < session.changed_at:
        return False
    if seen.process and seen.process != session.process:  # resumed
        session.process, session.state, session.waits = seen.process, "unknown", []
    return session.state != "ended"


def _move(session: Session, state: State, at: float) -> None:
    session.state, session.changed_at = state, at


def _settle(session: Session, agent: str, at: float) -> None:
    """An agent that has gone on is no longer waiting. Its subagents still may be."""
    session.waits = [each for each in session.waits if each.agent != agent or each.at > at]


def _may_overlap(session: Session, one: Action, other: Action) -> bool:
    return session.vendor == "claude" and one.tool not in RUN_ALONE and other.tool not in RUN_ALONE


def _overtake(session: Session, call: Action) -> None:
    """No hook reports a refusal, so a new call is a sign of one, but not always proof."""
    earlier = [each for each in session.waits if each.agent == call.agent and each.at <= call.at]
    for each in earlier:
        each.overtaken = True
        if not _may_overlap(session, each, call):
            session.waits.remove(each)


def _wait(session: Session, action: Action) -> None:
    # Prompts are answered in order, so this one is open for as long as any before it.
    session.waits = [
        each for each in session.waits if not (each.overtaken and each.agent == action.agent)
    ]
    same = (action.agent, action.tool, action.subject)
    if all((each.agent, each.tool, each.subject) != same for each in session.waits):
        session.waits = [*session.waits, action][-MAX_WAITS:]


def sight(session: Session, seen: Sighting) -> None:
    current = _place(session, seen)
    action = Action(seen.at, seen.tool, seen.subject, seen.call_id, seen.agent, seen.cwd)
    action.is_question = seen.tool in QUESTION_TOOLS
    if seen.verdict == "deny" and seen.channel != "person":
        session.denials, session.denied_by = [*session.denials, seen.at][-MAX_DENIALS:], seen.rule
    if seen.channel == "person" and not seen.work_id:
        return _answered(session, action, seen, current)
    if seen.channel in ("driver", "person"):  # the work's own record has its state
        session.call, session.work_id = action, seen.work_id or session.work_id
        return None
    if seen.channel == "PreToolUse":
        _overtake(session, action)
    prompts = seen.channel == "PermissionRequest" and seen.vendor in PROMPTS_AFTER_REQUEST
    waits = seen.verdict != "deny" and (action.is_question or (prompts and seen.verdict != "allow"))
    if not current:
        if waits and session.call and _may_overlap(session, action, session.call):
            _wait(session, replace(action, overtaken=True))  # the next call's hook was quicker
        return None
    _move(session, "working", seen.at)
    if (before := session.call) and (before.tool, before.subject) == (seen.tool, seen.subject):
        action.call_id = action.call_id or before.call_id
    session.call = None if seen.verdict == "deny" else action
    if waits:
        _wait(session, action)


def _answered(session: Session, action: Action, seen: Sighting, current: bool) -> None:
    """From the inbox, through the hook."""
    same = (action.agent, action.tool, action.subject)
    session.waits = [
        each
        for each in session.waits
        if (each.agent, each.tool, each.subject) != same or each.at > seen.at
    ]
    if current:
        _move(session, "working", seen.at)
        session.call = None if seen.verdict == "deny" else session.call


def observe(session: Session, seen: Observation) -> None:
    if seen.kind == "started" and session.state == "ended" and seen.at > session.changed_at:
        session.state = "unknown"
    was_lost, current = session.state == "lost", _place(session, seen)
    session.model = seen.model or session.model
    session.vendor_log = seen.vendor_log or session.vendor_log
    session.reports_turns |= seen.kind != "answered"
    if seen.kind in ("ran", "answered"):
        _finish_call(session, seen)
    elif seen.kind == "delegated":
        _settle(session, seen.agent or "a subagent", seen.at)
    elif seen.kind == "ended" and (current or seen.process == session.process):
        _move(session, "ended", max(seen.at, session.changed_at))
        session.waits, session.call = [], None
    elif seen.kind == "started" and current and session.state in ("unknown", "lost"):
        session.state = "idle"  # its time is not kept: this hook may be slower than the next
    elif seen.kind in STATES:
        _settle(session, "", seen.at)
        if seen.kind == "prompted":
            session.denials = [at for at in session.denials if at > seen.at]
        if current and not (session.state == "failed" and seen.kind == "stopped"):
            _move(session, STATES[seen.kind], seen.at)
            session.call, session.error = None, seen.subject
        if was_lost and session.state == "idle":  # its last word came after its death was seen
            session.state = "ended"
    elif seen.kind in ("permission", "question") and current and not session.waits:
        _move(session, "working", seen.at)
        call = session.call or Action(seen.at)
        is_question = seen.kind == "question" or call.is_question
        _wait(session, replace(call, at=seen.at, is_question=is_question))


def _finish_call(session: Session, seen: Observation) -> None:
    def is_over(action: Action) -> bool:
        if seen.call_id and action.call_id:
            return seen.call_id == action.call_id
        named = not seen.tool or not action.tool or seen.subject == action.subject
        return seen.kind == "ran" and action.agent == seen.agent and action.at <= seen.at and named

    session.waits = [each for each in session.waits if not is_over(each)]
    if seen.kind == "ran" and session.call and is_over(session.call):
        session.call = None
