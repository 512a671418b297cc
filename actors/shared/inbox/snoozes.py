"""Items that a person has put aside. One small file each, so that it works without the daemon."""

import contextlib
import json
import os
import time
import zlib

from msgspec.structs import replace

from devplane.actors.shared.system.stamps import read_cache
from devplane.schemas.layout import Layout
from devplane.schemas.records import InboxItem

MAX_SECONDS = 365 * 86_400


def _name(item: InboxItem) -> str:
    return f"{item.id}.{item.kind}.{zlib.crc32(item.occurrence.encode()):x}"


def snooze(item: InboxItem, seconds: float, home: Layout) -> float | None:
    """Returns when it comes back. No time at all wakes it now."""
    path = home.snoozes / _name(item)
    if seconds <= 0:
        home.remove(path)
        return None
    until = time.time() + min(seconds, MAX_SECONDS)
    home.write(path, json.dumps({"until": until}).encode())
    return until


def marked(items: list[InboxItem], home: Layout) -> list[InboxItem]:
    names = set(os.listdir(home.snoozes)) if items and home.snoozes.is_dir() else set()

    def mark(item: InboxItem) -> InboxItem:
        until = read_cache(home.snoozes / _name(item)).get("until", 0)
        return replace(item, snoozed_until=until) if until > time.time() else item

    return [mark(item) if _name(item) in names else item for item in items]


def forget_expired(home: Layout) -> None:
    for path in home.snoozes.glob("*"):
        if read_cache(path).get("until", 0) < time.time() and path.suffix != ".tmp":
            with contextlib.suppress(OSError):
                home.remove(path)
