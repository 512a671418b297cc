"""Starts each actor as its own process, watches its heartbeat and restarts it.

This process has no threads, no event loop and no ZeroMQ context, so forking from it is safe.
"""

import contextlib
import json
import logging
import math
import os
import select
import signal
import socket
import time
import traceback
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from typing import BinaryIO

from msgspec import to_builtins
from msgspec.structs import replace

from devplane.broker import actor, logs
from devplane.broker.interpreter import PYTHON
from devplane.broker.restarts import Backoff
from devplane.schemas.layout import Layout
from devplane.schemas.records import ActorStatus, DaemonStatus

SILENCE_LIMIT = 10.0
STARTUP_LIMIT = 60.0
SWITCH_SECONDS = 0.5

log = logging.getLogger(__name__)


@dataclass
class Child:
    factory: str
    status: ActorStatus
    backoff: Backoff = field(default_factory=Backoff)
    lifeline: socket.socket | None = None
    ready: bool = False
    started_at: float = 0
    start_at: float = 0
    silence: float = 0


class Supervisor:
    def __init__(
        self,
        layout: Layout,
        factories: dict[str, str],
        listeners: Mapping[str, socket.socket | BinaryIO],
        announced: DaemonStatus,
        private: list[int],
        forks: bool,
        wanted: dict[str, Callable[[], bool]],
    ) -> None:
        """Each of `listeners` is held open for the actor named, and `private` descriptors for none.

        An actor in `wanted` runs only while it is.
        """
        self.wanted, self._asked_at = wanted, -1.0
        self.layout, self.listeners, self.announced = layout, listeners, announced
        self.private, self.forks = private, forks
        self.children = [Child(factory, ActorStatus(name)) for name, factory in factories.items()]
        self._stopping = False
        self._published = ""
        self._wake, self._waker = socket.socketpair()

    def run(self) -> None:
        self._waker.setblocking(False)
        signal.set_wakeup_fd(self._waker.fileno())
        for number in (signal.SIGTERM, signal.SIGINT, signal.SIGHUP):
            signal.signal(number, lambda *_: setattr(self, "_stopping", True))
        signal.signal(signal.SIGCHLD, lambda *_: None)
        try:
            # With its state folder gone, nobody could find this daemon to stop it.
            while not self._stopping and self.layout.supervisor_lock.exists():
                self._switch()
                self._start_due()
                self._publish()
                self._listen()
                self._reap()
                logs.keep_short(self.layout, "supervisor")
        finally:
            self._stop_all()

    def _switch(self) -> None:
        if time.monotonic() - self._asked_at < SWITCH_SECONDS:
            return
        self._asked_at = time.monotonic()
        for child in self.children:
            is_wanted = self.wanted.get(child.status.name, lambda: True)()
            if is_wanted and child.status.state == "off" and child.status.pid is None:
                child.status.state, child.start_at, child.started_at = "starting", 0, 0
            elif not is_wanted:
                child.status.state, child.status.detail, child.start_at = "off", "", math.inf
                if child.status.pid:
                    os.kill(child.status.pid, signal.SIGTERM)

    def _start_due(self) -> None:
        for child in self.children:
            if child.status.pid is None and child.start_at <= time.monotonic():
                child.status.restarts += child.started_at > 0
                child.started_at, child.silence, child.ready = time.monotonic(), 0, False
                try:
                    self._start(child)
                except OSError as error:
                    self._schedule_restart(child, f"it could not be started: {error}")

    def _start(self, child: Child) -> None:
        name = child.status.name
        ours, theirs = socket.socketpair()
        own = {name: self.listeners[name].fileno()} if name in self.listeners else {}
        state, port = str(self.layout.root), self.announced.broker_port
        launch = actor.Launch(name, child.factory, state, port, theirs.fileno(), own)
        with theirs:
            pid = os.fork()
            if pid == 0:
                ours.close()
                self._become(launch)
        child.status.pid, child.lifeline = pid, ours

    def _become(self, launch: actor.Launch) -> None:
        code = 1
        try:
            # In a group of its own, even a stopped actor is hung up on when the supervisor dies.
            os.setpgid(0, 0)
            signal.set_wakeup_fd(-1)
            for number in (signal.SIGTERM, signal.SIGINT, signal.SIGHUP, signal.SIGCHLD):
                signal.signal(number, signal.SIG_DFL)
            others = {*self.listeners.values()} - {self.listeners.get(launch.name)}
            lifelines = [child.lifeline for child in self.children if child.lifeline]
            for each in [self._wake, self._waker, *others, *lifelines]:
                each.close()
            for descriptor in self.private:
                os.close(descriptor)
            logs.write_to(self.layout, launch.name)
            if not self.forks:
                for descriptor in (launch.lifeline, *launch.listeners.values()):
                    os.set_inheritable(descriptor, True)
                argument = json.dumps(to_builtins(launch))
                code_line = "import sys, devplane.broker.actor as a; sys.exit(a.main())"
                os.execv(PYTHON[0], [*PYTHON, "-c", code_line, argument])
            code = actor.run(launch)
        except BaseException:
            traceback.print_exc()
        finally:
            os._exit(code)

    def _listen(self) -> None:
        now = time.monotonic()
        due = [child.start_at - now for child in self.children if child.status.pid is None]
        pause = max(min([actor.HEARTBEAT_SECONDS, *due]), 0)
        lifelines = [child.lifeline for child in self.children if child.lifeline]
        readable = select.select([self._wake, *lifelines], [], [], pause)[0]
        if self._wake in readable:
            self._wake.recv(4096)
        # Time in which this process itself was frozen or asleep is not the actors' silence.
        elapsed = min(time.monotonic() - now, pause + 1)
        for child in self.children:
            child.silence += elapsed
            if child.lifeline in readable:
                self._hear(child)
            limit = SILENCE_LIMIT if child.ready else STARTUP_LIMIT
            if child.status.pid and child.silence > limit:
                child.status.detail = f"it was silent for {limit:g} s"
                os.kill(child.status.pid, signal.SIGKILL)

    def _hear(self, child: Child) -> None:
        assert child.lifeline
        try:
            said = child.lifeline.recv(65536)
        except OSError:
            said = b""
        if actor.REFUSAL in said:
            child.status.detail = said.partition(actor.REFUSAL)[2].decode("utf-8", "replace")
            child.backoff.refuse()
        elif said:
            child.ready, child.silence = True, 0
            lifetime = time.monotonic() - child.started_at
            if child.status.state != "off" and not child.backoff.is_crashing(lifetime):
                child.status.state, child.status.detail = "running", ""
        else:
            child.lifeline.close()
            child.lifeline = None

    def _reap(self) -> None:
        for child in self.children:
            if child.status.pid is None:
                continue
            pid, status = os.waitpid(child.status.pid, os.WNOHANG)
            if pid:
                with contextlib.suppress(OSError):  # a git that it ran would race its successor's
                    os.killpg(pid, signal.SIGTERM)
                while child.lifeline and select.select([child.lifeline], [], [], 0)[0]:
                    self._hear(child)
                code = os.waitstatus_to_exitcode(status)
                ending = (
                    f"it exited with status {code}" if code >= 0 else f"signal {-code} ended it"
                )
                self._schedule_restart(child, child.status.detail or ending)

    def _schedule_restart(self, child: Child, why: str) -> None:
        if child.lifeline:
            child.lifeline.close()
        if child.status.state == "off":
            child.lifeline, child.status.pid = None, None
            return
        now = time.monotonic()
        child.start_at = now + child.backoff.delay_after(now - child.started_at)
        child.lifeline, child.status.pid, child.status.detail = None, None, why
        child.status.state = "crashing" if child.backoff.is_crashing(0) else "restarting"
        if not self._stopping:
            log.warning("%s is %s: %s", child.status.name, child.status.state, why)

    def _publish(self) -> None:
        actors = [child.status for child in self.children]
        text = json.dumps(to_builtins(replace(self.announced, actors=actors)))
        if text != self._published:
            with contextlib.suppress(OSError):  # a full disk must not take the actors down
                self.layout.write(self.layout.status, text.encode(), durable=False)
                self._published = text

    def _stop_all(self) -> None:
        self._stopping = True
        self._signal_all(signal.SIGTERM)
        self._signal_all(signal.SIGCONT)
        deadline = time.monotonic() + actor.STOP_GRACE_SECONDS
        while any(child.status.pid for child in self.children):
            if time.monotonic() > deadline:
                self._signal_all(signal.SIGKILL)
            if select.select([self._wake], [], [], 0.05)[0]:
                self._wake.recv(4096)
            self._reap()
        self.layout.status.unlink(missing_ok=True)

    def _signal_all(self, number: int) -> None:
        for child in self.children:
            if child.status.pid:
                os.kill(child.status.pid, number)
