"""Kills, dealt from a shuffled deck as the night's work gets on."""

import contextlib
import threading
import time
from collections import Counter

import psutil

from devplane.actors.shared import landable
from devplane.actors.shared.records.database import reading
from devplane.schemas.layout import Layout
from support.machine import is_alive

ACTORS = "broker store work driver gates policy telemetry board notifier".split()
# An agent or a gate stands for any of its processes, the sandbox's own included.
DECK = [*ACTORS * 2, *["store", "work", "driver", "gates", "supervisor"] * 2]
DECK += ["git"] * 14 + ["agent"] * 9 + ["gate"] * 9
LAST_KILL_AT = 0.75  # of the work, since later there may be no agent left to hit
STALLED = 600


class Trouble:
    def __init__(self, evenings, random, deck=DECK, tell=lambda _: None):
        self.evenings, self.machine = evenings, evenings[0].machine
        self.random, self.tell = random, tell
        self.deck, self.size = random.sample(deck, len(deck)), len(deck)
        self.killed, self.was_parked = Counter(), False
        self._never = threading.Event()

    def until_morning(self):
        """Nobody helps. It is morning once nothing has been going on for two looks."""
        last, moved = None, time.monotonic()
        while not self._never.wait(0.2 + self.random.random()):
            with reading(Layout(self.machine.state).database) as reader:
                works = reader.work()
            self.was_parked |= any(work.wake_at for work in works)
            is_busy = any(landable.is_going_on(work) or work.wake_at for work in works)
            if works != last:
                last, moved = works, time.monotonic()
            elif not is_busy or time.monotonic() > moved + STALLED:
                return
            if self.deck and _progress(works) >= LAST_KILL_AT * self.killed.total() / self.size:
                self._strike(works)

    def _strike(self, works):
        """A kind of which none is running goes to the back of the deck."""
        kind, deadline = self.deck.pop(0), time.monotonic() + 2
        while not self._kill(kind):
            if time.monotonic() > deadline:
                return self.deck.append(kind)
            self._never.wait(0.005)
        self.killed[kind] += 1
        landed = sum(work.outcome == "landed" for work in works)
        self.tell(f"{landed} landed; kill {self.killed.total()} of {self.size}: {kind}")
        evening = self.random.choice(self.evenings)
        if self.random.random() < 0.25:
            evening.commit()
            evening.edit()

    def _kill(self, kind):
        with contextlib.suppress(OSError, ValueError, psutil.Error):
            if found := list(filter(is_alive, self._of_kind(kind))):
                self.random.choice(found).kill()
                return True
        return False

    def _of_kind(self, kind):
        if kind == "supervisor":
            return self.machine.processes()[:1]
        if kind == "git":
            return [each for each in self.machine.processes() if each.name() == "git"]
        owner = self.machine.actor({"agent": "driver", "gate": "gates"}.get(kind, kind))
        if owner["state"] != "running":
            return []
        process = psutil.Process(owner["pid"])
        return [process] if kind in ACTORS else process.children(recursive=True)


def _progress(works):
    """From 0 to 1: each piece counts once for being begun, checked and ended."""
    steps = [(w.phase != "ready", bool(w.checks.attempts), w.stage == "idle") for w in works]
    return sum(map(sum, steps)) / (3 * len(works))
