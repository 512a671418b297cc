"""Walking, comparing and removing large folders, through no link."""

import contextlib
import os
from collections.abc import Callable, Iterator
from pathlib import Path

from devplane.schemas import stores

Stamps = dict[str, int]  # by relative path. A folder's is negative.


def walk(
    top: str, skip: Callable[[str], object] = lambda _: False
) -> Iterator[tuple[str, os.DirEntry[str]]]:
    """Each relative path, a folder before what it holds. `skip` leaves a folder out."""
    pending = [""]
    while pending:
        folder = pending.pop()
        try:
            with os.scandir(f"{top}/{folder}") as listing:
                entries = list(listing)
        except (FileNotFoundError, NotADirectoryError):
            continue
        for entry in entries:
            path = folder + entry.name
            if entry.is_dir(follow_symlinks=False):
                if skip(path):
                    continue
                pending.append(path + "/")
            yield path, entry


def stamp_of(status: os.stat_result) -> int:
    """It differs after any write, since no program can set a file's ctime."""
    if status.st_mode & 0o170000 == 0o040000:
        return -status.st_mode
    return abs(hash((status.st_ino, status.st_size, status.st_mtime_ns, status.st_ctime_ns)))


def stamp_at(path: str) -> int | None:
    try:
        return stamp_of(os.lstat(path))
    except OSError:
        return None


def stamps(top: str, skip: Callable[[str], object] = lambda _: False) -> Stamps:
    """Apart from `walk`, since a look through each folder's descriptor takes half the time."""
    found, pending = {}, [""]
    while pending:
        folder = pending.pop()
        try:
            descriptor = os.open(f"{top}/{folder}", stores.FOLDER)
        except (FileNotFoundError, NotADirectoryError):
            continue
        try:
            for name in os.listdir(descriptor):
                stamp = stamp_of(os.lstat(name, dir_fd=descriptor))
                if stamp < 0:
                    if skip(folder + name):
                        continue
                    pending.append(f"{folder}{name}/")
                found[folder + name] = stamp
        except FileNotFoundError:  # somebody is changing it, so its stamps will differ anyway
            continue
        finally:
            os.close(descriptor)
    return found


def remove(path: Path | str) -> None:
    """A file, a link or a whole folder, even one that is read-only."""
    if os.path.lexists(path):
        stores.remove_beneath(os.path.dirname(path), os.path.basename(path))


def remove_within(top: Path | str, path: str) -> None:
    """As `remove`, and even out of a read-only folder."""
    with contextlib.suppress(OSError), stores.beneath(str(top), path, make=False) as (folder, _):
        if not os.access(".", os.W_OK, dir_fd=folder):
            os.fchmod(folder, 0o700)
    stores.remove_beneath(str(top), path)


def parents(path: str) -> Iterator[str]:
    """Innermost first, and without the top."""
    while path := path.rpartition("/")[0]:
        yield path


def is_within(path: str, tops: set[str] | frozenset[str]) -> bool:
    return path in tops or not tops.isdisjoint(parents(path))


def outermost(paths: list[str]) -> list[str]:
    every = set(paths)
    return [path for path in sorted(every) if every.isdisjoint(parents(path))]
