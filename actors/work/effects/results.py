"""What a gate has said of a tree, so that all the work on one base shares one run of it."""

import asyncio
import time
from dataclasses import dataclass, field
from weakref import WeakValueDictionary

from devplane.actors.shared.checks import judge
from devplane.schemas.work.checks import GateReport, Tests
from devplane.schemas.work.record import Work
from devplane.schemas.work.terms import Gate

MAX_KEPT, MAX_NAMES_KEPT = 100, 300_000
Key = tuple[str, ...]


@dataclass(frozen=True)
class Run:
    report: GateReport  # of the second try, if that passed
    flake: GateReport | None = None  # and then this is the first
    at: float = field(default_factory=time.time)

    @property
    def tests(self) -> Tests:
        return self.report.tests or Tests()

    @property
    def has_passed(self) -> bool:
        return self.report.outcome == "passed"


def key_of(work: Work, gate: Gate, tree: str, environment: dict[str, str]) -> Key:
    how = judge.of_gate(gate, work.terms), judge.of_environment(environment)
    return work.repository, tree, gate.report, *how


class Results:
    def __init__(self) -> None:
        self._runs: dict[Key, Run] = {}  # the last one used comes last
        self._turns = WeakValueDictionary[Key, asyncio.Lock]()

    def turn(self, key: Key) -> asyncio.Lock:
        """Held by whoever runs it for the rest."""
        return self._turns.setdefault(key, asyncio.Lock())

    def get(self, key: Key) -> Run | None:
        if run := self._runs.pop(key, None):
            self._runs[key] = run
        return run

    def keep(self, key: Key, run: Run) -> None:
        self._runs.pop(key, None)
        self._runs[key] = run
        names = sum(each.tests.count for each in self._runs.values())
        while len(self._runs) > MAX_KEPT or (names > MAX_NAMES_KEPT and len(self._runs) > 2):
            names -= self._runs.pop(next(iter(self._runs))).tests.count
