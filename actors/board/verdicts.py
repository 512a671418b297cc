"""Whether each listed piece of work is still verified. That takes git, so it is paced."""

import asyncio
import contextlib
import time
from collections.abc import Callable
from dataclasses import dataclass

from devplane.actors.shared.git.trees import is_verified
from devplane.schemas.layout import Layout
from devplane.schemas.work.record import Work

LEAST_REST_SECONDS = 1
REST_FACTOR = 20  # looking again takes at most a twentieth of the time


@dataclass(frozen=True)
class Look:
    revision: int
    verified: bool
    at: float


def needs_git(work: Work) -> bool:
    return bool(work.checks.commit) and work.is_green and not work.removed


class Verdicts:
    def __init__(self, layout: Layout, on_change: Callable[[], None]) -> None:
        self._layout, self._on_change = layout, on_change
        self._looks: dict[str, Look] = {}
        self._watched: list[Work] = []
        self._news = asyncio.Event()

    def known(self, work: Work) -> bool | None:
        if not needs_git(work):
            return is_verified(work, self._layout)
        look = self._looks.get(work.id)
        return look.verified if look and look.revision == work.revision else None

    def learn(self, work: Work, verified: bool) -> None:
        before = self.known(work)
        self._looks[work.id] = Look(work.revision, verified, time.monotonic())
        if before != verified:
            self._on_change()

    def watch(self, listed: list[Work]) -> None:
        self._watched = list(filter(needs_git, listed))
        if self._unknown():
            self._news.set()

    def forget(self) -> None:
        """For when nobody has been watching, since anything may have been edited."""
        self._looks, self._watched = {}, []

    async def keep_looking(self) -> None:
        """At once at whatever has changed, and in turn at the rest."""
        next_turn = time.monotonic() + LEAST_REST_SECONDS
        while True:
            with contextlib.suppress(TimeoutError):
                await asyncio.wait_for(self._news.wait(), max(next_turn - time.monotonic(), 0))
            self._news.clear()
            for work in self._unknown():
                await self._look(work)
            if (started := time.monotonic()) >= next_turn:
                if seen := [each for each in self._watched if each.id in self._looks]:
                    await self._look(min(seen, key=lambda each: self._looks[each.id].at))
                rest = max(LEAST_REST_SECONDS, REST_FACTOR * (time.monotonic() - started))
                next_turn = time.monotonic() + rest

    def _unknown(self) -> list[Work]:
        return [each for each in self._watched if self.known(each) is None]

    async def _look(self, work: Work) -> None:
        self.learn(work, await asyncio.to_thread(is_verified, work, self._layout))
