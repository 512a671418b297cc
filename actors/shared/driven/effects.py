"""What one run of a known program does to files."""

from collections.abc import Sequence
from typing import NamedTuple


class UnprovenError(Exception):
    """Why a command is not known to be safe, worded to follow the command's text."""


class OutsideError(UnprovenError):
    """It would read a file outside the worktree, though its text may not show that."""


class Effects(NamedTuple):
    lists: Sequence[str] = ()  # sees their names and sizes
    reads: Sequence[str] = ()
    searches: Sequence[str] = ()  # reads them, and whatever is below them
    follows_links: bool = False  # in that search
    writes: Sequence[str] = ()
    changes: bool = False  # of the repository, with no file to name
    # It may put a link where there was none, after the paths of the command were checked.
    reshapes: bool = False
    is_git: bool = False
    # What it touches was read from the disk as it is now, which another command could change.
    looks_ahead: bool = False

    @property
    def paths(self) -> list[str]:
        return [*self.lists, *self.reads, *self.searches, *self.writes]

    @property
    def edits(self) -> bool:
        return bool(self.writes) or self.changes or self.reshapes
