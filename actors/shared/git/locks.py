"""Locks that a killed git has left, which would otherwise stop every later one."""

import contextlib
import time
from pathlib import Path

import psutil

# Other programs that write to a repository hold a lock for far less than this.
SETTLED_SECONDS, PATIENCE_SECONDS = 2, 15
# A git that is older still takes no lock, or has only just taken it. Start times are rounded.
EARLIER_SECONDS, ROUNDING_SECONDS = 600, 2


def has_gone(lock: Path) -> bool:
    """Waits for its holder to let go, and removes it if there is none."""
    deadline = time.monotonic() + PATIENCE_SECONDS
    with contextlib.suppress(FileNotFoundError):
        made, seen = lock.lstat().st_ctime_ns, time.monotonic()
        while time.monotonic() < seen + SETTLED_SECONDS or _may_be_held(made / 1e9):
            if time.monotonic() > deadline:
                return False
            time.sleep(0.05)
            if lock.lstat().st_ctime_ns != made:
                return True
        if lock.lstat().st_ctime_ns == made:
            lock.unlink()
    return True


def _may_be_held(made: float) -> bool:
    """Only a git that was there when the lock was made can hold it."""
    return any(
        each.info["name"] == "git"
        and each.info["status"] != psutil.STATUS_ZOMBIE
        and -EARLIER_SECONDS < (each.info["create_time"] or 0) - made < ROUNDING_SECONDS
        for each in psutil.process_iter(["name", "status", "create_time"])
    )
