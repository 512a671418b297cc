"""Keeping a prompt of Claude Code's open to an answer from the inbox.

Claude Code shows its own prompt while this hook runs, and takes whichever answer comes first. It
does not end the hook when the terminal says yes, so the hook watches the session's status for that.
"""

import _socket
import posix
import time

from devplane.hookclient import leanjson
from devplane.hookclient.dialect import Json
from devplane.hookclient.engine.model import ALLOW, DENY, Call
from devplane.hookclient.processes import agent_pid, identity, is_alive
from devplane.hookclient.system import folder_from_environment, make_folder, read_file

FOLDER = "run/prompts"
SHOW, TAKEN = "show", b"taken"
MAX_SHOWN, MAX_REQUEST = 50_000, 4_096
LONGEST_SECONDS = 86_400
# Should Claude Code ever wait for the hook before it asks, this is all that the person loses.
APPEARS_SECONDS = 3
LOOK_SECONDS, TALK_SECONDS = 0.2, 1
UNANSWERABLE = ("AskUserQuestion", "ExitPlanMode")  # these want more than a yes or a no


def socket_name(at: float) -> str:
    """Within the state folder. `at` is the time of the prompt's record."""
    return f"{FOLDER}/{at:.6f}"


def can_offer(call: Call, payload: bytes) -> bool:
    """A person must see all that they allow."""
    return call.tool not in UNANSWERABLE and len(payload) <= MAX_SHOWN


class OpenPrompt:
    def __init__(self, state: str, at: float, session: str, payload: bytes) -> None:
        """Listens at once, so that the prompt is answerable as soon as it is recorded."""
        self._state, self._session, self._payload = state, session, payload
        self._name, pid = socket_name(at), agent_pid("claude")
        folder = folder_from_environment("CLAUDE_CONFIG_DIR", "~/.claude")
        self._status_file, self._process = f"{folder}/sessions/{pid}.json", identity(pid)
        self._began, self._waiting_since = time.monotonic(), list[object]()
        if not posix.access(self._status_file, posix.R_OK):
            raise FileNotFoundError(self._status_file)
        make_folder(f"{state}/{FOLDER}")
        posix.chdir(state)  # a socket's path holds about 100 bytes; a relative one fits
        _sweep(at)
        self._listener = _socket.socket(_socket.AF_UNIX)
        self._listener.bind(self._name)
        self._listener.listen()
        self._listener.settimeout(LOOK_SECONDS)

    def answer(self) -> str:
        """Waits for ALLOW or DENY. Gives "" once the prompt is no longer on the screen."""
        try:
            while self._is_open():
                try:
                    descriptor, _ = self._listener._accept()  # type: ignore[attr-defined]
                except TimeoutError:
                    continue
                if verdict := self._serve(_socket.socket(fileno=descriptor)):
                    return verdict
            return ""
        finally:
            posix.unlink(self._name)

    def _serve(self, connection: _socket.socket) -> str:
        try:
            connection.settimeout(TALK_SECONDS)
            request = leanjson.loads(connection.recv(MAX_REQUEST))
            token = (read_file(f"{self._state}/token") or b"").decode()
            if not token or not isinstance(request, dict) or not self._is_open():
                return ""
            if (request.get("token"), request.get("session")) != (token, self._session):
                return ""
            if (wish := request.get("wish")) == SHOW:
                connection.sendall(self._payload)
            elif wish in (ALLOW, DENY):
                connection.sendall(TAKEN)
                return str(wish)
        except (OSError, ValueError):
            pass
        finally:
            connection.close()
        return ""

    def _is_open(self) -> bool:
        waited = time.monotonic() - self._began
        if waited > LONGEST_SECONDS or is_alive(self._process) is False:
            return False
        status = self._status()
        if status.get("status") == "waiting":
            # Another time means that this prompt was answered, and the next one has come.
            self._waiting_since = self._waiting_since or [status.get("statusUpdatedAt")]
            return self._waiting_since == [status.get("statusUpdatedAt")]
        return not self._waiting_since and waited < APPEARS_SECONDS

    def _status(self) -> Json:
        for _ in range(3):  # it may be half written
            try:
                status = leanjson.loads(read_file(self._status_file) or b"{}")
                return status if isinstance(status, dict) else {}
            except ValueError:
                time.sleep(0.02)
        return {}


def _sweep(now: float) -> None:
    """Claude Code kills the hook when a prompt is refused, which leaves its socket behind."""
    for name in posix.listdir(FOLDER):
        try:
            if now - float(name) > LONGEST_SECONDS:
                posix.unlink(f"{FOLDER}/{name}")
        except (OSError, ValueError):
            pass
