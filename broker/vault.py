"""Memory that outlives an actor but not the daemon, for what may never be written to a file.

The supervisor holds it open, and hands it to each process of the work actor in turn. The others
that hold it only pass it on, should the supervisor die.
"""

import importlib
import mmap
import os
import struct
from typing import BinaryIO

HALF = 32_000_000  # only what is written takes any memory
LENGTH = struct.Struct("!I")
SIZE = 1 + 2 * HALF  # the first byte says which half is current


def create() -> BinaryIO:
    if hasattr(os, "memfd_create"):
        descriptor = os.memfd_create("devplane")
    else:
        shared, name = importlib.import_module("_posixshmem"), f"/devplane-{os.urandom(8).hex()}"
        descriptor = shared.shm_open(name, os.O_CREAT | os.O_EXCL | os.O_RDWR, mode=0o600)
        shared.shm_unlink(name)
    os.ftruncate(descriptor, SIZE)
    return opened(descriptor)


def opened(descriptor: int) -> BinaryIO:
    return os.fdopen(descriptor, "rb", buffering=0)


class Vault:
    def __init__(self, descriptor: int) -> None:
        os.set_inheritable(descriptor, False)
        self._memory = mmap.mmap(descriptor, SIZE)

    def _span(self, half: int) -> slice:
        start = 1 + half * HALF + LENGTH.size
        return slice(start, start + LENGTH.unpack_from(self._memory, start - LENGTH.size)[0])

    def read(self) -> bytes:
        return self._memory[self._span(self._memory[0])]

    def write(self, data: bytes) -> None:
        """A process that is killed meanwhile leaves what was there. Too much leaves nothing."""
        current, data = self._memory[0], data if len(data) <= HALF - LENGTH.size else b""
        LENGTH.pack_into(self._memory, 1 + (1 - current) * HALF, len(data))
        self._memory[self._span(1 - current)] = data
        self._memory[0] = 1 - current
        self._memory[self._span(current)] = bytes(len(self._memory[self._span(current)]))
