"""Counting what a conversation spends while a turn runs, and noticing when it goes silent."""

import contextlib
from collections.abc import Callable, Iterator

from devplane.broker.clock import awake
from devplane.schemas.work.budget import Bounds, Usage, passed_bound


class Meter:
    """A turn is a prompt or a tool call, since ACP does not report model requests."""

    def __init__(self, clock: Callable[[], float] = awake) -> None:
        self._clock, self._waiting = clock, 0
        self._reported: float | None = None
        self._carried = 0.0
        self.begin(Usage(), Bounds())

    def begin(self, used: Usage, ceiling: Bounds) -> None:
        self._ceiling, self._calls = ceiling, set[str]()
        self._turns, self._seconds, self._usd = used.turns, used.seconds, used.usd
        self._since = self._heard = self._clock()

    @property
    def usage(self) -> Usage:
        running = 0 if self._waiting else self._clock() - self._since
        return Usage(self._turns, round(self._seconds + running, 3), self._usd)

    @property
    def passed(self) -> str:
        return passed_bound(self.usage, self._ceiling)

    @property
    def silence(self) -> float:
        return 0 if self._waiting else self._clock() - self._heard

    def hear(self) -> None:
        self._heard = self._clock()

    def count_prompt(self) -> None:
        self._turns += 1

    def count_call(self, call_id: str) -> None:
        self._turns += call_id not in self._calls
        self._calls.add(call_id)

    def note_cost(self, total: float) -> None:
        """Agents report a running total, which a reloaded conversation may start afresh."""
        if total < (self._reported or (self._usd or 0) - self._carried):
            self._carried = self._usd or 0
        self._reported, self._usd = total, self._carried + total

    @contextlib.contextmanager
    def waiting(self) -> Iterator[None]:
        """For a person, or for an outage to pass."""
        self._seconds, self._waiting = self.usage.seconds, self._waiting + 1
        try:
            yield
        finally:
            self._waiting -= 1
            self._since = self._heard = self._clock()
