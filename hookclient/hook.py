"""The hook process: one call on standard input, at most one line on standard output."""

import posix

from devplane.hookclient import claude, leanjson, record
from devplane.hookclient.engine.decide import INTERNAL_ERROR, LIMIT, decide
from devplane.hookclient.engine.model import ASK, Call, Verdict
from devplane.hookclient.engine.paths import normalise
from devplane.hookclient.situation import Situation
from devplane.hookclient.system import getenv, read_all, write_all, write_atomically

MAX_INPUT = 64_000_000
PROBE_FIELD = "devplane_probe"  # set by `doctor`; a model cannot add fields at this level


def run(state: str, event: str) -> None:
    """`event` is the one that this command was installed for."""
    data = read_all(0, MAX_INPUT)
    if len(data) > MAX_INPUT:
        reason = f"the call is larger than {MAX_INPUT:,} bytes, which is past what Devplane reads"
        return _say(claude.answer(event, Verdict(ASK, LIMIT, reason)))
    try:
        payload = leanjson.loads(data)
    except ValueError:
        payload = None
    if not isinstance(payload, dict):
        # Empty input is nobody's call. Anything else may be one that a rule forbids.
        unreadable = Verdict(ASK, INTERNAL_ERROR, "the call did not arrive as a JSON object")
        return _say(claude.answer(event, unreadable) if data.lstrip().startswith(b"{") else {})
    _handle(payload, state)


def _handle(payload: dict[str, object], state: str) -> None:
    text = Call("", payload).text
    event, tool_input = text("hook_event_name"), payload.get("tool_input")
    if event not in claude.EVENTS or not text("tool_name"):
        return
    call = Call(text("tool_name"), tool_input if isinstance(tool_input, dict) else {})
    cwd, project, problems = text("cwd"), "", list[str]()
    is_probe, courier = payload.get(PROBE_FIELD) is True, None
    try:
        cwd = normalise(cwd) if cwd.startswith("/") else posix.getcwd()
        courier = None if is_probe else record.Courier(state)
        started_in = getenv("CLAUDE_PROJECT_DIR")
        situation = Situation(cwd, state, started_in=started_in and normalise(started_in))
        if not isinstance(tool_input, dict):
            situation.context.no_grants = "the call has no input"
        elif text("permission_mode") == "plan":
            situation.context.no_grants = "the session is only planning"
        verdict, problems = decide(call, situation.context), situation.problems
        project = situation.project.owner if situation.project else ""
    except Exception as error:
        verdict = Verdict(ASK, INTERNAL_ERROR, f"Devplane could not load its rules ({error!r})")
    output = claude.answer(event, verdict)
    if problems and event == claude.BEFORE_CALL and not is_probe:
        output |= _warning(problems, text("session_id"), state)
    _say(output)
    if not is_probe:
        where = {"session": text("session_id")[:200], "call_id": text("tool_use_id")[:200]}
        where |= {"vendor": "claude", "channel": event, "cwd": cwd[:4096], "project": project}
        (courier or record.Courier(state)).deliver(record.sighting(call, verdict, **where))


def _warning(problems: list[str], session: str, state: str) -> dict[str, object]:
    """Tell the person about a broken rule, once for each session and problem."""
    import _imp

    message = f"Devplane: {problems[0]}. Run `devplane check`."
    name = _imp.source_hash(0, (session + message).encode("utf-8", "replace")).hex()
    path = f"{state}/cache/warned/{name}"
    if posix.access(path, posix.F_OK):
        return {}
    try:
        write_atomically(path, b"", durable=False)
    except OSError:
        pass
    return {"systemMessage": message}


def _say(output: dict[str, object]) -> None:
    if output:
        write_all(1, leanjson.dumps(output).encode() + b"\n")
