"""Whether work is still verified, without running git while nothing has moved.

For lists. Whatever acts on a verdict asks git afresh.
"""

import json
import os
import time
import zlib
from typing import TYPE_CHECKING

from devplane.hookclient.system import read_file
from devplane.schemas.errors import UserError
from devplane.schemas.layout import Layout
from devplane.schemas.work.record import Work

if TYPE_CHECKING:
    from devplane.actors.shared.git.watched import Watched

FORMAT, NAME = 1, "stamps"
# What a brief look may spend, in files that it looks at. It never passes over the first pieces.
ALLOWANCE, COST_OF_GIT, ALWAYS = 1_000, 100, 5
MOST_SUSPECTS, MOST_TRIED = 20, 3  # pieces beyond that; changed files, to find those pieces
# An edit in the same tick of the disk's clock would leave a file's stamp as it was.
TICK_NS, COARSE_TICK_NS, SECOND_NS = 20_000_000, 2_000_000_000, 1_000_000_000
Stamp = tuple[int, ...]


class Looks:
    """For one list. It keeps git's answer with a stamp of every file that could change it."""

    def __init__(self, home: Layout, is_brief: bool = False) -> None:
        self._home, self._is_brief = home, is_brief
        self._spent = self._pieces = self._suspects = 0
        self._settings: dict[tuple[str, ...], int] = {}

    def verified(self, work: Work) -> bool | None:
        """None only of a brief look: its checks passed, and its worktree was not compared."""
        if not (work.checks.commit and work.is_green) or work.removed:
            return bool(work.checks.commit) and work.is_green
        self._pieces += 1
        if self._is_brief and self._pieces > ALWAYS and self._spent >= ALLOWANCE:
            if self._suspects >= MOST_SUSPECTS or not self._is_suspect(work):
                return None
            self._suspects += 1
        try:
            root = os.open(work.checkout.worktree, os.O_RDONLY | os.O_DIRECTORY)
        except (OSError, ValueError):
            return False
        try:
            known = self._recall(work, root)
            return self._ask_git(work, root) if known is None else known
        finally:
            os.close(root)

    def is_stale(self, work: Work, _: Layout) -> bool:
        return self.verified(work) is False

    def _path(self, work: Work) -> str:
        return f"{self._home.root}/work/{work.id}/{NAME}"

    def _is_suspect(self, work: Work) -> bool:
        """Whether the likeliest places for an edit have changed since it was last verified."""
        top = work.checkout.worktree
        try:
            seen = os.stat(self._path(work)).st_mtime_ns
        except OSError:
            return False
        for name in (".", *work.checks.changed[:MOST_TRIED]):
            try:
                if os.lstat(f"{top}/{name}").st_ctime_ns > seen:
                    return True
            except (OSError, ValueError):
                pass  # the work may have deleted it
        return False

    def _recall(self, work: Work, root: int) -> bool | None:
        try:
            with open(self._path(work), "rb", buffering=0) as file:
                head, _, listed = file.read().partition(b"\n")
            key, verified, settings, of_settings, of_files = json.loads(head)
            if key != _key(work) or self._digest(settings) != of_settings:
                return None
        except (OSError, ValueError, TypeError):
            return None
        names = listed.split(b"\0")
        self._spent += len(names)
        return verified is True if hash(_stamps(names, root)) == of_files else None

    def _digest(self, paths: list[str]) -> int:
        """Of contents, since git writes its settings anew whenever a branch is deleted."""
        if (key := tuple(paths)) not in self._settings:
            self._settings[key] = _contents(paths)
        return self._settings[key]

    def _ask_git(self, work: Work, root: int) -> bool:
        from devplane.actors.shared.git import trees, watched

        self._spent += COST_OF_GIT
        began = time.time_ns()
        try:
            worktree = trees.Worktree(work, self._home, dict(os.environ))
            verified = worktree.is_as_verified()
        except (UserError, OSError):
            return False
        try:
            if found := watched.files_of(worktree):
                self._keep(work, root, verified, began, found)
        except (UserError, OSError):
            pass  # which only makes the next look slower
        return verified

    def _keep(self, work: Work, root: int, verified: bool, began: int, files: "Watched") -> None:
        """Only if none has changed since just before git looked, so that the two agree."""
        of_settings, names = _contents(files.settings), list(map(os.fsencode, files.others))
        stamps, shared = _stamps(names, root), _stamps([*map(os.fsencode, files.settings)], root)
        self._spent += len(names)
        if all(_is_settled(each[0], began) for each in (*stamps, *shared) if each):
            head = json.dumps([_key(work), verified, files.settings, of_settings, hash(stamps)])
            path = self._home.work(work.id) / NAME
            self._home.write(path, head.encode() + b"\n" + b"\0".join(names), durable=False)
            if not verified:
                os.utime(path, (0, 0))  # so that it stays a suspect


def _key(work: Work) -> list[object]:
    return [FORMAT, work.serial, work.checks.verified_tree, work.checkout.worktree]


def _stamps(names: list[bytes], root: int) -> tuple[Stamp, ...]:
    """No program can set the time of a file's last change back. Numbers always hash alike."""
    found: list[Stamp] = []
    for name in names:
        try:
            status = os.lstat(name, dir_fd=root)
            found.append((status.st_ctime_ns, status.st_mtime_ns, status.st_ino, status.st_size))
        except OSError:
            found.append(())
    return tuple(found)


def _is_settled(changed: int, began: int) -> bool:
    return began - changed > (TICK_NS if changed % SECOND_NS else COARSE_TICK_NS)


def _contents(paths: list[str]) -> int:
    found: list[object] = []
    for path in paths:
        try:
            found.append(read_file(path))
        except OSError as error:  # /dev/null, say
            found.append(error.errno)
    return zlib.crc32(repr(found).encode())
