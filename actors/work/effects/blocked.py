"""The file in which an agent says that it cannot do the task honestly."""

from pathlib import Path

from devplane.actors.shared.system import folders
from devplane.actors.shared.system.text import bounded
from devplane.hookclient.system import read_file
from devplane.schemas.text import decode
from devplane.schemas.work.notes import BLOCKED_FILE
from devplane.schemas.work.record import Work

MAX_BYTES, MAX_SHOWN = 100_000, 10_000


def clear(work: Work) -> None:
    if Path(work.checkout.worktree, BLOCKED_FILE).is_file():
        folders.remove_within(work.checkout.worktree, BLOCKED_FILE)


def read(work: Work) -> str:
    """ "" if there is none. A link is not followed, since it could lead to a secret."""
    path = Path(work.checkout.worktree).resolve() / BLOCKED_FILE
    if not path.is_file() or path.resolve() != path:
        return ""
    text = decode(read_file(str(path), MAX_BYTES) or b"", "replace")
    return bounded(text, MAX_SHOWN) or "It gave no reason."
