"""The files in a worktree that no commit holds, and which of them came after it was made ready."""

import filecmp
import marshal
import os
from collections.abc import Callable, Iterator
from pathlib import Path

from devplane.actors.shared.git.trees import Worktree
from devplane.actors.shared.system import folders
from devplane.actors.shared.system.rebuildable import COMPILED, is_rebuildable
from devplane.schemas.work.notes import NOTE_FILES


def _marker(worktree: Worktree) -> Path:
    return worktree.index.with_name("handed-over")


def files(root: str, paths: list[str], skip: Callable[[str], object]) -> Iterator[str]:
    """Those at or below the paths. `skip` is asked about each folder, by its whole path."""
    for path in paths:
        if os.path.islink(top := f"{root}/{path}") or os.path.isfile(top):
            yield path
        elif not skip(top):
            found = folders.walk(top, lambda inner: skip(f"{top}/{inner}"))
            try:
                yield from (f"{path}/{p}" for p, e in found if not e.is_dir(follow_symlinks=False))
            except PermissionError:  # what cannot be seen into must count as a whole
                yield path


def _unincluded(worktree: Worktree, skip: Callable[[str], object]) -> Iterator[str]:
    checkout = worktree.work.checkout
    own = {f"{checkout.worktree}/{path}" for path in (*checkout.included, *NOTE_FILES)}
    found = files(checkout.worktree, worktree.ignored, lambda each: each in own or skip(each))
    return (path for path in found if f"{checkout.worktree}/{path}" not in own)


def hand_over(worktree: Worktree, but: set[str]) -> None:
    """From now on, what is written is the agent's or a person's. What is there now, setup made.

    A worktree that was never handed over, as after `restore`, holds nothing of setup's.
    """
    root = worktree.work.checkout.worktree
    made = (path for path in _unincluded(worktree, is_rebuildable) if path not in but)
    stamps = {path: folders.stamp_at(f"{root}/{path}") for path in made}
    worktree.layout.write(_marker(worktree), marshal.dumps(stamps), durable=False)


def written(worktree: Worktree, skip: Callable[[str], object] = is_rebuildable) -> Iterator[str]:
    """The ignored files that the agent or a person wrote, less included and compiled ones."""
    marker, root = _marker(worktree), worktree.work.checkout.worktree
    by_setup = marshal.loads(data) if marker.exists() and (data := marker.read_bytes()) else {}
    for path in _unincluded(worktree, skip):
        if not COMPILED.search(path) and by_setup.get(path) != folders.stamp_at(f"{root}/{path}"):
            yield path


def surely_written(
    worktree: Worktree, skip: Callable[[str], object] = is_rebuildable
) -> Iterator[str]:
    """Enough to object to. Whatever else may have been `written` is only kept.

    0.1.0 noted when its setup or last gate ended, and listed the agent's files from before that.
    """
    marker = _marker(worktree)
    if not marker.exists() or marker.stat().st_size:
        return written(worktree, skip)
    record, came_later = marker.with_name("ignored-files"), is_newer(worktree)
    listed = set(os.fsdecode(record.read_bytes()).split("\0")) if record.exists() else set()
    return (path for path in written(worktree, skip) if path in listed or came_later(path))


def is_newer(worktree: Worktree) -> Callable[[str], bool]:
    marker, root = _marker(worktree), worktree.work.checkout.worktree
    since = marker.stat().st_mtime_ns if marker.exists() else 0
    return lambda path: os.lstat(f"{root}/{path}").st_ctime_ns > since


def edited_includes(
    worktree: Worktree, skip: Callable[[str], object] = is_rebuildable
) -> Iterator[str]:
    """The files, in what was included, that were changed here or that the person lacks."""
    work, was_written = worktree.work, is_newer(worktree)
    for path in files(work.checkout.worktree, work.checkout.included, skip):
        copy, original = Path(work.checkout.worktree, path), Path(work.repository, path)
        if copy.is_symlink() or COMPILED.search(path):
            continue
        if not original.is_file() or (was_written(path) and not filecmp.cmp(copy, original)):
            yield path
