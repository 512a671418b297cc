"""Reading and answering the prompt of a session that a person started, through its waiting hook.

The whole call is asked for each time that it is shown, so none of it is ever stored.
"""

import contextlib
import difflib
import json
import os
import socket
from typing import Any, NamedTuple

from devplane.hookclient.engine.credentials import is_credential
from devplane.hookclient.prompts import SHOW, TAKEN, socket_name
from devplane.hookclient.record import SUBJECT_PARAMETERS
from devplane.hookclient.secrets import redact
from devplane.schemas.errors import UserError
from devplane.schemas.layout import Layout
from devplane.schemas.records import InboxItem
from devplane.schemas.text import well_formed

SHOW_SECONDS, ANSWER_SECONDS = 1, 10
MAX_SOCKET_PATH = 100
EDITS = {"Edit": ("old_string", "new_string"), "Write": ("", "content")}


class Shown(NamedTuple):
    subject: str
    preview: str  # of an edit, as a patch


def shown(session: str, at: float, home: Layout) -> Shown | None:
    """None unless a hook still waits for an answer to that very prompt."""
    with contextlib.suppress(ValueError, KeyError, TypeError):
        call = json.loads(_tell(SHOW, session, at, home, SHOW_SECONDS))
        texts = _in_full(call["tool_name"], dict(call["tool_input"]))
        return Shown(*(well_formed(redact(text)) for text in texts))
    return None


def is_for_a_hook(item: InboxItem) -> bool:
    """Otherwise the question is the work actor's."""
    return item.id.startswith("s-")


def answer(item: InboxItem, allow: bool, home: Layout) -> None:
    verdict = "allow" if allow else "deny"
    if _tell(verdict, item.session or "", item.at, home, ANSWER_SECONDS) != TAKEN:
        raise UserError(
            f"{item.id} did not take the answer. It may have been answered in its own terminal."
        )


def _tell(wish: str, session: str, at: float, home: Layout, seconds: float) -> bytes:
    with contextlib.suppress(OSError), socket.socket(socket.AF_UNIX) as connection:
        connection.settimeout(seconds)
        if len(path := os.fsencode(home.root / socket_name(at))) <= MAX_SOCKET_PATH:
            connection.connect(path)
        else:
            with contextlib.chdir(home.root):  # where the daemon and its threads are already
                connection.connect(socket_name(at))
        request = {"token": home.token.read_text(), "session": session, "wish": wish}
        connection.sendall(json.dumps(request).encode())
        return b"".join(iter(lambda: connection.recv(1 << 16), b""))
    return b""


def _in_full(tool: str, given: dict[str, Any]) -> tuple[str, str]:
    """Every parameter is in one or the other, but for the agent's own account of a command."""
    name = next((each for each in SUBJECT_PARAMETERS if isinstance(given.get(each), str)), "")
    subject, preview = given.pop(name) if name else "", ""
    if tool == "Bash":
        given.pop("description", None)
    if tool in EDITS:
        old, new = (str(given.pop(key, "")).split("\n") if key else [] for key in EDITS[tool])
        preview = "\n".join(list(difflib.unified_diff(old, new, lineterm=""))[2:])
        if is_credential(subject):
            preview = "(a credential file, so it is not shown)"
        if given.get("replace_all") is False:
            del given["replace_all"]
    rest = [f"{key}={json.dumps(value, ensure_ascii=False)}" for key, value in given.items()]
    return "\n".join(filter(None, [subject, *rest])), preview
