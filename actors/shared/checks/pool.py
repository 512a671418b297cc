"""The warm checkouts: which a gate runs in, and which are let go."""

import asyncio
import contextlib
import os
import secrets
import subprocess
import time
from collections.abc import Iterator
from pathlib import Path

from devplane.actors.shared.system import folders
from devplane.actors.shared.system.stamps import digest, stamp
from devplane.schemas.layout import Layout

MAX_KEPT, MAX_BYTES, MAX_IDLE_SECONDS = 8, 20 * 10**9, 7 * 86_400
USED = "used"  # a file in each, which names the last work to use it


def room_of(folder: Path, home: Layout) -> Path:
    """Where a lease's files are. Its record stays in the state folder, out of agents' reach."""
    return home.rooms.resolve() / folder.name


class Pool:
    def __init__(self, home: Layout) -> None:
        self._home, self._busy = home, set[Path]()
        self._sizes: dict[Path, tuple[int, int]] = {}  # with the stamp of its last use

    @contextlib.contextmanager
    def lease(self, kind: object, work_id: str) -> Iterator[Path]:
        """Only leases of the same `kind` ever share a checkout."""
        self._busy.add(folder := self._choose(digest(kind)[:12], work_id))
        try:
            yield folder
        finally:
            self._busy.discard(folder)

    def _idle(self) -> list[Path]:
        """The one that was used last comes first."""
        present = set(self._home.checkouts.glob("*-*")) - self._busy
        return sorted(present, key=_last_used, reverse=True)

    def _choose(self, prefix: str, work_id: str) -> Path:
        alike = [each for each in self._idle() if each.name.startswith(prefix) and _last_used(each)]
        own = [each for each in alike if (each / USED).read_text() == work_id]
        folder = next(iter(own + alike), self._home.checkouts / f"{prefix}-{secrets.token_hex(3)}")
        self._home.write(folder / USED, work_id.encode(), durable=False)
        return folder

    async def trim(self) -> None:
        kept, space = len(self._busy), MAX_BYTES
        for folder in self._idle():
            used = stamp(str(folder / USED))
            if self._sizes.get(folder, (None,))[0] != used:
                self._sizes[folder] = (
                    used,
                    await asyncio.to_thread(_size, room_of(folder, self._home), folder),
                )
            size, is_old = (
                self._sizes[folder][1],
                time.time() - _last_used(folder) > MAX_IDLE_SECONDS,
            )
            if folder in self._busy or not (is_old or kept >= MAX_KEPT or size > space):
                kept, space = kept + 1, space - size
                continue
            (folder / USED).unlink(missing_ok=True)  # so that no lease chooses it meanwhile
            del self._sizes[folder]
            with contextlib.suppress(OSError):  # a container may have left files of root's
                for place in (room_of(folder, self._home), folder):
                    await asyncio.to_thread(folders.remove, place)


def _last_used(folder: Path) -> float:
    try:
        return (folder / USED).stat().st_mtime
    except OSError:
        return 0


def _size(*places: Path) -> int:
    said = subprocess.run(["du", "-skc", *places], capture_output=True, env={"PATH": os.defpath})
    return 1024 * int((said.stdout.splitlines() or [b"0"])[-1].split()[0])
