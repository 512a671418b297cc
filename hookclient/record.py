"""Getting a decision into the log: to the broker if it answers in time, else to a file."""

import posix
import time

from devplane.hookclient import leanjson
from devplane.hookclient.engine.model import Call, Verdict
from devplane.hookclient.secretsigns import has_sign
from devplane.hookclient.system import make_folder, write_all

SOCKET_NAME = "hook.sock"
PENDING_NAME = "pending-decisions.jsonl"
OVERFLOW_NAME = "pending-decisions.overflow"
ACKNOWLEDGED = b"\x06"  # as in broker.edge, which the hook may not import
DEADLINE = 0.1
MAX_PENDING_BYTES = 32_000_000
MAX_SUBJECT = 4_000

# Only these parameters are logged, so prompt text and file contents never are.
SUBJECT_PARAMETERS = (
    "command",
    "file_path",
    "notebook_path",
    "path",
    "url",
    "subagent_type",
    "skill",
)


def subject_of(call: Call) -> str:
    subject = next(filter(None, map(call.text, SUBJECT_PARAMETERS)), "")
    if "<<" in subject and call.text("command"):
        from devplane.hookclient.heredocs import without_heredocs

        subject = without_heredocs(subject)
    subject = _redacted(subject[: MAX_SUBJECT * 2], is_command=True)
    return subject if len(subject) <= MAX_SUBJECT else subject[:MAX_SUBJECT] + "…"


def new_id() -> str:
    """In order of time, so that the store's index of them grows only at its end."""
    return (time.time_ns().to_bytes(8) + posix.urandom(8)).hex()


def sighting(call: Call, verdict: Verdict, **where: str) -> dict[str, object]:
    """The fields of `schemas.records.Sighting`."""
    texts = {"tool": call.tool[:200], "subject": subject_of(call), **where}
    reason = verdict.reason
    if "<<" in reason and "…" in texts["subject"]:  # it quotes a here-document, on one line
        before, _, rest = reason.partition("<<")
        reason = f"{before}<<…`{rest.rpartition('`')[2] if '`' in rest else ''}"
    texts |= {
        "verdict": verdict.verdict,
        "rule": _redacted(verdict.rule),
        "reason": _redacted(reason, is_command=True),
    }
    return {"id": new_id(), "at": time.time(), **encodable(texts)}


def encodable(texts: dict[str, str]) -> dict[str, str]:
    """JSON can carry half of a surrogate pair, which neither msgpack nor SQLite accepts."""
    return {key: text.encode("utf-8", "replace").decode() for key, text in texts.items()}


class Courier:
    """Connects at once, so that the broker has woken by the time there is something to send."""

    def __init__(self, state: str) -> None:
        self.state, self.connection = state, None
        try:
            posix.stat(f"{state}/{SOCKET_NAME}")
            import _socket

            connection = _socket.socket(_socket.AF_UNIX)
            connection.settimeout(DEADLINE)
            here = posix.open(".", posix.O_RDONLY)
            try:
                posix.chdir(state)  # a socket's path holds about 100 bytes; a relative one fits
                connection.connect(SOCKET_NAME)
            finally:
                posix.fchdir(here)  # the decision has yet to read relative paths from here
                posix.close(here)
            self.connection = connection
        except OSError:
            pass

    def deliver(self, record: dict[str, object], is_decision: bool = True) -> None:
        line = leanjson.dumps(record).encode()
        try:
            if self.connection:
                self.connection.sendall(len(line).to_bytes(4) + line)
                if self.connection.recv(1) == ACKNOWLEDGED:
                    return
        except OSError:
            pass
        append_pending(line, self.state, is_decision)


def append_pending(line: bytes, state: str, is_decision: bool = True) -> None:
    """Takes no lock, so nothing can make the hook wait.

    The store renames the file before reading it. A line that raced with the rename is written
    again, and its id keeps it from being filed twice.
    """
    make_folder(state)
    path = f"{state}/{PENDING_NAME}"
    for _ in range(5):
        descriptor = posix.open(
            path, posix.O_RDWR | posix.O_APPEND | posix.O_CREAT | posix.O_NOFOLLOW, 0o600
        )
        try:
            before = posix.fstat(descriptor)
            if not is_decision and before.st_size >= MAX_PENDING_BYTES // 2:
                return None  # the rest is kept for decisions
            if before.st_size >= MAX_PENDING_BYTES:
                return _count_overflow(state)
            torn = before.st_size and posix.pread(descriptor, 1, before.st_size - 1) != b"\n"
            write_all(descriptor, (b"\n" if torn else b"") + line + b"\n")
            if posix.stat(path).st_ino == before.st_ino:
                return None
        except FileNotFoundError:
            continue
        except OSError:
            if is_decision:
                _count_overflow(state)
            raise
        finally:
            posix.close(descriptor)


def _count_overflow(state: str) -> None:
    """The file's size is the number of decisions that went unrecorded."""
    flags = posix.O_WRONLY | posix.O_APPEND | posix.O_CREAT | posix.O_NOFOLLOW
    descriptor = posix.open(f"{state}/{OVERFLOW_NAME}", flags, 0o600)
    try:
        posix.write(descriptor, b".")
    except OSError:  # a full disk still has room for a hole
        posix.ftruncate(descriptor, posix.fstat(descriptor).st_size + 1)
    finally:
        posix.close(descriptor)


def _redacted(text: str, is_command: bool = False) -> str:
    if not has_sign(text):
        return text
    from devplane.hookclient.secrets import redact

    return redact(text, is_command)
