"""When memory runs out: ending a command before anything else, and knowing that this was why.

Linux's kernel does the ending, and keepers mark their commands as its first choice. macOS would
only swap, so there the largest process of a command is ended once pressure stays critical.
"""

import asyncio
import contextlib
import subprocess
import sys
from pathlib import Path

import psutil

VMSTAT = Path("/proc/vmstat")
LOOK_SECONDS, LOOKS, CRITICAL = 5, 3, b"4"
WATCHES = sys.platform == "darwin"
REASON = "the machine ran out of memory"


def _kernels_kills() -> int:
    with contextlib.suppress(OSError, ValueError, IndexError):
        return int(VMSTAT.read_text().partition("\noom_kill ")[2].split()[0])
    return 0


def is_critical() -> bool:
    argv = ["/usr/sbin/sysctl", "-n", "kern.memorystatus_vm_pressure_level"]
    return subprocess.run(argv, capture_output=True).stdout.strip() == CRITICAL


class Watch:
    """Over the commands of one actor."""

    def __init__(self) -> None:
        self._keepers, self._kills = set[int](), 0
        self._task: asyncio.Task[None] | None = None

    def kills(self) -> int:
        """It rises whenever a process is ended for want of memory."""
        return self._kills + _kernels_kills()

    def add(self, keeper: int) -> None:
        self._keepers.add(keeper)
        if WATCHES and not self._task:
            self._task = asyncio.create_task(self._keep_looking())

    def remove(self, keeper: int) -> None:
        self._keepers.discard(keeper)
        if self._task and not self._keepers:
            self._task.cancel()
            self._task = None

    async def _keep_looking(self) -> None:
        in_a_row = 0
        while True:
            await asyncio.sleep(LOOK_SECONDS)
            in_a_row = in_a_row + 1 if await asyncio.to_thread(is_critical) else 0
            if in_a_row >= LOOKS:
                in_a_row = 0
                self._end_the_largest()

    def _end_the_largest(self) -> None:
        sizes: dict[psutil.Process, int] = {}
        for keeper in self._keepers:
            with contextlib.suppress(psutil.Error):
                for each in psutil.Process(keeper).children(recursive=True):
                    with contextlib.suppress(psutil.Error):
                        sizes[each] = each.memory_info().rss
        if sizes:
            with contextlib.suppress(psutil.Error):
                max(sizes, key=sizes.__getitem__).kill()
                self._kills += 1


watch = Watch()
