"""A service's file. Its second line holds a digest of the rest, which tells ours from yours."""

import hashlib
import os
from typing import Literal

from devplane.actors.shared.projects.repository import read_bytes
from devplane.hookclient.system import write_atomically
from devplane.ops.service.managers import MANAGERS, Manager
from devplane.schemas.errors import UserError
from devplane.schemas.layout import Layout

SIGNATURE = "Written by `devplane service install`, which leaves an edited copy alone."
State = Literal["absent", "ours", "edited", "foreign"]
NOT_OURS = {"edited": "it has been edited", "foreign": "Devplane did not write it"}


def signed(manager: Manager, text: str) -> str:
    first, _, rest = text.partition("\n")
    digest = hashlib.sha256(text.encode()).hexdigest()[:12]
    return "\n".join([first, manager.comment.format(f"{SIGNATURE} {digest}"), rest])


def read(manager: Manager) -> str:
    return read_bytes(manager.path).decode("utf-8", "replace") if manager.path.is_file() else ""


def state(manager: Manager) -> State:
    if not os.path.lexists(manager.path):
        return "absent"
    text = read(manager)
    if manager.path.is_symlink() or SIGNATURE not in text:
        return "foreign"
    lines = text.split("\n")
    return "ours" if text == signed(manager, "\n".join([lines[0], *lines[2:]])) else "edited"


def require_ours(manager: Manager, then: str) -> None:
    if why := NOT_OURS.get(state(manager)):
        raise UserError(f"{manager.path} was left alone, because {why}. {then}")


def write(manager: Manager, text: str) -> None:
    try:
        write_atomically(str(manager.path), text.encode(), 0o644)
    except OSError as error:
        raise UserError(
            f"{manager.path} cannot be written: {error.strerror}. Make its folder yours to write, "
            "then try again."
        ) from None


def present(home: Layout) -> list[Manager]:
    """The managers that have a file under this state folder's name, whoever wrote it."""
    managers = [kind(home) for kind in MANAGERS.values()]
    return [each for each in managers if state(each) != "absent"]
