"""How much this machine can run at once."""

import contextlib
import os
from pathlib import Path

import psutil

GIGABYTE = 10**9
RESERVED, FOR_AN_AGENT, FOR_A_GATE = 2 * GIGABYTE, GIGABYTE, 2 * GIGABYTE
CORES_FOR_A_GATE = 2
LEAST = 2  # so that one which hangs does not stop every other
CONTAINER_LIMIT = Path("/sys/fs/cgroup/memory.max")


def memory() -> int:
    total = int(psutil.virtual_memory().total)
    with contextlib.suppress(OSError, ValueError):
        return min(total, int(CONTAINER_LIMIT.read_text()))
    return total


def agents() -> int:
    """An agent takes about half its share, and what it runs the rest."""
    return max(LEAST, (memory() - RESERVED) // FOR_AN_AGENT)


def gates() -> int:
    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count()
    return max(LEAST, min((cores or 1) // CORES_FOR_A_GATE, memory() // FOR_A_GATE))
