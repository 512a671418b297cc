"""What a run of setup read, and so whether another commit could give it another result.

Reads are seen in files' access times. A look that only asks whether a file exists leaves no trace,
so a file that comes or goes is judged by its name. In doubt, setup runs again.
"""

import contextlib
import os
import re
import zlib
from dataclasses import dataclass, field
from pathlib import Path

from devplane.actors.shared.git.trees import GITLINK, SYMLINK
from devplane.actors.shared.system.folders import parents

MAX_TEXT_BYTES = 5_000_000
EMPTY_BLOBS = ("e69de29bb2d1d643", "473a0f4c3be8a936")  # under SHA-1 and SHA-256
# A container reads through mounts of its own, which may leave no trace.
READS_UNSEEN = {"docker", "podman", "bwrap", "nix", "vagrant"}
SCRIPT = re.compile(r"\.(sh|bash|mk|py|[cm]?[jt]s|rb)$|[Mm]akefile$|[Jj]ustfile$")
NAMES_NOTHING = re.compile(r"lock|\.(md|rst|sum)$|(^|/)(LICEN|README)")
PLAIN_FILE = re.compile(
    r"(^|/)[^./]+$|\.(pyi?|[cm]?[jt]sx?|rs|go|rb|java|kt|cs|swift|php|c|cc|cpp|h|css|html|vue|md"
    r"|rst|txt|snap|png|svg)$|(^|/)(tests?|__tests__|spec|docs?)/"
)
SOUGHT_BY_TOOLS = re.compile(
    r"(^|/)(\.[^/]*|setup\.py|build\.rs|[^/]*file|[^/]*\.config\.\w+|(requirements|constraints"
    r"|CMakeLists)[^/]*|configure)$"
)


@dataclass
class Inputs:
    everything: bool = False
    read: set[str] = field(default_factory=set)
    listed: set[str] = field(default_factory=set)  # folders; "" is the top
    # As checksums, since they are stored and a word may be a secret:
    named: set[int] = field(default_factory=set)  # file names in its command and its scripts
    words: set[int] = field(default_factory=set)  # in all that it read
    names_the_work: bool = False

    def are_changed(self, before: dict[str, str], after: dict[str, str]) -> bool:
        """Between two trees' entries."""
        for path in (each for each in {*before, *after} if before.get(each) != after.get(each)):
            old, new = before.get(path), after.get(path)
            if path in self.read or self._is_named(path):
                return True
            is_same_kind = old and new and _kind(old) == _kind(new)
            if not is_same_kind and (self._is_sought(path) or not PLAIN_FILE.search(path)):
                return True
        return any(map(self._is_sought, folders_of(before) ^ folders_of(after)))

    def _is_named(self, path: str) -> bool:
        """Some disks copy a file without reading it."""
        *above, name = path.split("/")
        in_named_folder = "/".join(above) in self.listed and not self.named.isdisjoint(
            map(_mark, above)
        )
        return _mark(name) in self.named or in_named_folder

    def _is_sought(self, path: str) -> bool:
        folder, _, name = path.rpartition("/")
        is_mentioned = _mark(name) in self.named or _mark(name.partition(".")[0]) in self.words
        return folder in self.listed or is_mentioned or bool(SOUGHT_BY_TOOLS.search(path))


def _mark(word: str) -> int:
    return zlib.crc32(os.fsencode(word))


def _kind(entry: str) -> tuple[str, bool]:
    """What a test such as `-x` or `-s` tells without reading."""
    mode, _, blob = entry.partition(" ")
    return mode, blob.startswith(EMPTY_BLOBS)


def folders_of(entries: dict[str, str]) -> set[str]:
    inner = {path.rpartition("/")[0] for path in entries}
    return {each for folder in inner for each in (folder, *parents(folder))} | {""}


class Watch:
    """From now until `inputs`. `history` has the files through which git tells the commit."""

    def __init__(self, root: Path, entries: dict[str, str], history: list[str]) -> None:
        self.root, self.history, self.folders = root, history, folders_of(entries)
        self.files = [p for p, e in entries.items() if not e.startswith((GITLINK, SYMLINK))]
        self._forget(history[0])
        (root / history[0]).read_bytes()
        self.is_blind = not self._was_read(history[0])  # as on a disk that is mounted noatime
        for path in (*self.files, *self.folders, *history):
            self._forget(path)

    def _forget(self, path: str) -> None:
        with contextlib.suppress(OSError):  # then it counts as read
            os.utime(self.root / path, ns=(0, (self.root / path).stat().st_mtime_ns))

    def _was_read(self, path: str) -> bool:
        try:
            return bool(os.lstat(self.root / path).st_atime_ns)
        except OSError:
            return True

    def inputs(self, command: str) -> Inputs:
        read, listed = (set(filter(self._was_read, each)) for each in (self.files, self.folders))
        is_unknown = self.is_blind or any(map(self._was_read, self.history))
        scripts, others, room = [command], list[str](), MAX_TEXT_BYTES
        for path in (each for each in read if not NAMES_NOTHING.search(each)):
            with contextlib.suppress(OSError), (self.root / path).open("rb") as file:
                text = os.fsdecode(file.read(room))
                (scripts if text[:2] == "#!" or SCRIPT.search(path) else others).append(text)
                room -= len(text)
        named = set(re.findall(r"[\w@+.-]+", "\n".join(scripts)))
        words = set(re.findall(r"[\w-]+", "\n".join(scripts + others)))
        is_unknown = is_unknown or room <= 0 or not READS_UNSEEN.isdisjoint(named)
        names_the_work = any(word.startswith("DEVPLANE_") for word in words)
        marks = set(map(_mark, named)), set(map(_mark, words))
        return Inputs(is_unknown, read, listed, *marks, names_the_work)
