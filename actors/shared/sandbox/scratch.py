"""A private folder for one run, which goes when the run does, or with the next if it was killed."""

import contextlib
import fcntl
import os
import tempfile
import time
from collections.abc import Iterator
from pathlib import Path

from devplane.schemas import stores

PREFIX = "devplane-sandbox-"


def leftovers() -> list[Path]:
    found = Path(tempfile.gettempdir()).resolve().glob(f"{PREFIX}*")
    return [each for each in found if _is_abandoned(each)]


def _is_abandoned(path: Path) -> bool:
    with contextlib.suppress(OSError):
        descriptor = os.open(path, stores.FOLDER | os.O_NOFOLLOW)
        try:
            fcntl.flock(descriptor, fcntl.LOCK_EX | fcntl.LOCK_NB)
            status = os.fstat(descriptor)  # a new one is not locked at once
            return status.st_uid == os.getuid() and time.time() - status.st_ctime > 10
        finally:
            os.close(descriptor)
    return False


def discard(path: Path) -> None:
    with contextlib.suppress(OSError, RecursionError):
        stores.remove_beneath(str(path.parent), path.name)


@contextlib.contextmanager
def scratch_folder() -> Iterator[Path]:
    for each in leftovers():
        discard(each)
    path = Path(tempfile.mkdtemp(prefix=PREFIX)).resolve()
    descriptor = os.open(path, stores.FOLDER)
    try:
        fcntl.flock(descriptor, fcntl.LOCK_SH)
        yield path
    finally:
        discard(path)
        os.close(descriptor)
