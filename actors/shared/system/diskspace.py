"""Whether the disk under the state folder can take another record."""

import os
from pathlib import Path

from devplane.schemas.errors import UserError
from devplane.schemas.layout import Layout

LEAST_FREE_BYTES = 1_000_000


def is_full(folder: Path) -> bool:
    try:
        disk = os.statvfs(folder)
    except OSError:
        return False
    free = disk.f_bavail if os.geteuid() else disk.f_bfree  # root may use the reserve
    return bool(disk.f_blocks) and free * disk.f_frsize < LEAST_FREE_BYTES


def complaint(home: Layout) -> str:
    return f"the disk that holds {home.root} is full"


def require_room(home: Layout) -> None:
    if is_full(home.root):
        raise UserError(f"{complaint(home)}. Free some space, then try again.")
