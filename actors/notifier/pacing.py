"""Which inbox items to announce, and when. Pure."""

import os
from dataclasses import dataclass

from devplane.schemas.records import InboxItem

SETTLE_SECONDS = 2  # a prompt that is answered at once is not worth a notification
BURST, WINDOW_SECONDS = 3, 30
REPEAT_SECONDS = 300  # trouble that comes and goes is announced once in this time


@dataclass(frozen=True)
class Notice:
    title: str
    body: str
    critical: bool


def _key(item: InboxItem) -> str:
    return f"{item.id} {item.kind} {item.occurrence}"


class Pacer:
    def __init__(self, told: dict[str, float]) -> None:
        self.told = told  # each item that has been announced, and when it was last in the inbox
        self.waiting: dict[str, float] = {}
        self._shown: list[float] = []

    def due(self, items: list[InboxItem], now: float) -> list[Notice]:
        """`items` includes the snoozed, which are announced again when they wake."""
        urgent = {_key(each): each for each in items if each.level != "normal"}
        for key in [key for key, each in urgent.items() if each.snoozed_until]:
            del urgent[key]
            self.told.pop(key, None)
        self.told = {
            key: now if key in urgent else at
            for key, at in self.told.items()
            if key in urgent or abs(now - at) < REPEAT_SECONDS
        }
        self.waiting = {
            key: min(self.waiting.get(key, now), now) for key in urgent if key not in self.told
        }
        self._shown = [at for at in self._shown if 0 <= now - at < WINDOW_SECONDS]
        ready = [key for key, since in self.waiting.items() if now - since >= SETTLE_SECONDS]
        room = BURST - len(self._shown)
        if not room or not ready:
            return []
        alone = ready if len(ready) <= room else ready[: room - 1]
        notices = [_notice(urgent[key]) for key in alone]
        if rest := [urgent[key] for key in ready[len(alone) :]]:
            critical = any(each.level == "critical" for each in rest)
            notices.append(
                Notice(f"{len(rest)} more things need you", "Run `devplane inbox`.", critical)
            )
        for key in ready:
            self.told[key] = now
            del self.waiting[key]
        self._shown += [now] * len(notices)
        return notices


def _notice(item: InboxItem) -> Notice:
    place = f" in {os.path.basename(item.project)}" if item.project else ""
    return Notice(
        f"Devplane: {item.kind.replace('_', ' ')}{place}", item.title, item.level == "critical"
    )
