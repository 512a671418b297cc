"""The hook process: one event on standard input, at most one line on standard output."""

import posix
import sys

from devplane.hookclient import deadline, leanjson, planlock, record
from devplane.hookclient.checkouts import enclosing
from devplane.hookclient.dialect import BEFORE_CALL, BEFORE_PROMPT, Dialect
from devplane.hookclient.engine.decide import INTERNAL_ERROR, LIMIT, strictest
from devplane.hookclient.engine.model import ASK, DENY, Call, Verdict
from devplane.hookclient.engine.paths import Resolver, normalise
from devplane.hookclient.processes import agent_pid, identity
from devplane.hookclient.situation import Situation
from devplane.hookclient.system import (
    RealDisk,
    getenv,
    keep,
    read_all,
    read_file,
    user_home,
    write_all,
)

MAX_INPUT = 64_000_000
PROBE_FIELD = "devplane_probe"  # set by `doctor`; a model cannot add fields at this level
BRIEF, BRIEF_MODULE = "Brief", "devplane.ops.sessionstart"
DRIVEN_NAME = "session"  # in a piece of work's folder: the session that the driver decides for


def dialect_of(vendor: str) -> type[Dialect]:
    name = f"devplane.hookclient.{vendor}"
    if name not in sys.modules:
        __import__(name)
    dialect: type[Dialect] = sys.modules[name].DIALECT
    return dialect


def run(state: str, event: str, vendor: str = "claude") -> None:
    """`event` is the one that this command was installed for."""
    if event == BRIEF:  # it needs the records, and so the whole installation
        posix.execv(sys.executable, [sys.executable, "-I", "-m", BRIEF_MODULE, state, vendor])
    deadline.begin()
    data, dialect = read_all(0, MAX_INPUT), dialect_of(vendor)
    if len(data) > MAX_INPUT:
        reason = f"the call is larger than {MAX_INPUT:,} bytes, which is past what Devplane reads"
        return _unread(dialect({}), event, Verdict(ASK, LIMIT, reason), state)
    try:
        payload = leanjson.loads(data)
    except ValueError:
        payload = None
    if not isinstance(payload, dict):
        # Empty input is nobody's call. Anything else may be one that a rule forbids.
        unreadable = Verdict(ASK, INTERNAL_ERROR, "the call did not arrive as a JSON object")
        return _unread(dialect({}), event, unreadable, state) if data.lstrip()[:1] == b"{" else None
    said = dialect(payload)
    event = said.event(event)
    if event not in said.deciding:
        try:
            from devplane.hookclient.observe import observe

            observe(said, event, state)
        except Exception:
            pass  # nothing waits for an answer
    elif vendor == "claude" or not _is_driven(said.session(), state):
        _decide(said, said.deciding[event], state, data)


def _unread(said: Dialect, event: str, verdict: Verdict, state: str) -> None:
    if channel := said.deciding.get(event):
        verdict = _in_doubt(said, verdict, posix.getcwd(), state)
        deadline.decided()
        _say(said.answer(channel, said.honoured(channel, verdict)))


def _in_doubt(said: Dialect, verdict: Verdict, cwd: str, state: str) -> Verdict:
    """What cannot be judged is put to the person, but refused where an agent may only look."""
    try:
        disk, folders = Resolver(RealDisk()), filter(None, (cwd, said.started_in()))
        roots = [each.root for folder in folders for each in enclosing(folder, user_home(), disk)]
        return (
            Verdict(DENY, verdict.rule, verdict.reason)
            if planlock.find(roots, state, disk)
            else verdict
        )
    except Exception:
        return verdict


def _is_driven(session: str, state: str) -> bool:
    """The driver has a hook of its own in these sessions, and can put an ask to the person."""
    work = getenv("DEVPLANE_WORK_ID")
    if not session or not work.replace("-", "").isalnum():
        return False
    try:
        return read_file(f"{state}/work/{work}/{DRIVEN_NAME}") == session.encode("utf-8", "replace")
    except OSError:
        return False


def _decide(said: Dialect, channel: str, state: str, data: bytes) -> None:
    call, cwd, project, problems = Call(said.text("tool_name"), {}), "", "", list[str]()
    is_probe, courier, rule_file = said.payload.get(PROBE_FIELD) is True, None, ""
    private: dict[str, list[dict[str, object]]] = {}  # the [privacy] tables that apply
    try:
        if not (calls := said.calls()):
            return
        call, cwd, started_in = calls[0], said.cwd(), said.started_in()
        cwd = normalise(cwd) if cwd.startswith("/") else posix.getcwd()
        courier = None if is_probe else record.Courier(state)
        situation = Situation(cwd, state, started_in=started_in and normalise(started_in))
        situation.context.no_grants = said.no_grants or situation.context.no_grants
        (call, verdict), problems = strictest(calls, situation.context), situation.problems
        rule_file = situation.file_of(verdict)
        project = situation.project.owner if situation.project else ""
        private = situation.privacy
    except Exception as error:
        verdict = Verdict(ASK, INTERNAL_ERROR, f"Devplane could not load its rules ({error!r})")
        verdict = _in_doubt(said, verdict, cwd, state)
    verdict = said.honoured(channel, verdict)
    output = said.answer(channel, verdict)
    if problems and channel == BEFORE_CALL and not is_probe and said.vendor != "copilot":
        output |= _warning(problems, said.session(), state)
    deadline.decided()
    _say(output)
    if is_probe:
        return
    try:
        where = {"session": said.session()[:200], "call_id": said.text("tool_use_id")[:200]}
        where |= {"vendor": said.vendor, "channel": channel, "cwd": cwd[:4096], "project": project}
        where |= {"process": identity(agent_pid(said.vendor)), "agent": said.text("agent_id")[:200]}
        seen = record.sighting(call, verdict, rule_file=rule_file, **where)
        # Only while the daemon is up, and only where a person has the prompt before them.
        is_prompted = channel == BEFORE_PROMPT and not output and said.is_attended()
        if is_prompted and courier and courier.connection:
            from devplane.hookclient.answering import offer

            deadline.lift()  # the person is being asked, and may take all day
            _say(offer(said, call, data, seen, courier, private))
            return
        if private:
            from devplane.hookclient.privacy import at_edge, of_tables

            seen = at_edge(seen, of_tables(private), state) or seen
        (courier or record.Courier(state)).deliver(seen)
    except Exception:
        pass  # failing now would have the launcher answer too, and two answers are none


def _warning(problems: list[str], session: str, state: str) -> dict[str, object]:
    """Tell the person about a broken rule, once for each session and problem."""
    import _imp

    message = f"Devplane: {problems[0]}. Run `devplane check`."
    name = _imp.source_hash(0, (session + message).encode("utf-8", "replace")).hex()
    path = f"{state}/cache/warned/{name}"
    if posix.access(path, posix.F_OK):
        return {}
    try:
        keep(state, path, b"")
    except OSError:
        pass
    return {"systemMessage": message}


def _say(output: dict[str, object]) -> None:
    if output:
        write_all(1, leanjson.dumps(output).encode() + b"\n")
