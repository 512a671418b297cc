"""What every actor process has in common."""

import asyncio
import contextlib
import importlib
import json
import logging
import os
import signal
import socket
import sys
import threading
import time
from dataclasses import dataclass
from pathlib import Path

import uvloop
from msgspec import convert

from devplane.broker import clock, logs
from devplane.broker.endpoint import BROKER, Endpoint
from devplane.broker.peer import Peer
from devplane.schemas.errors import UserError
from devplane.schemas.layout import Layout
from devplane.schemas.messages import Ping

HEARTBEAT_SECONDS = 2.0
STOP_GRACE_SECONDS = 5.0
HEARTBEAT, REFUSAL = b".", b"!"
PR_SET_PDEATHSIG = 1

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Launch:
    name: str
    factory: str  # module:Class
    state: str
    broker_port: int
    lifeline: int  # a socket to the supervisor, which closes only when that dies
    listeners: dict[str, int]


class Actor:
    def __init__(self, launch: Launch) -> None:
        self.launch = launch
        self.layout = Layout(Path(launch.state))
        self.bus = self.connect()

    def connect(self) -> Endpoint:
        return Peer(self.launch.name, self.layout, self.launch.broker_port)

    async def start(self) -> None:
        """Register handlers. A UserError here is shown as the reason the actor cannot run."""

    async def stop(self) -> None:
        """Release what outlives a task. Being killed instead must be safe."""

    def orphaned(self) -> None:
        """The supervisor has died, and this actor is about to. Called from another thread."""


def run(launch: Launch) -> int:
    logs.configure()
    lifeline = socket.socket(fileno=launch.lifeline)
    lifeline.set_inheritable(False)
    _wake_when_orphaned()
    living: list[Actor] = []
    threading.Thread(target=_follow_supervisor, args=(lifeline, living), daemon=True).start()
    try:
        module, _, name = launch.factory.partition(":")
        uvloop.run(_live(getattr(importlib.import_module(module), name), launch, lifeline, living))
    except UserError as error:
        log.error("%s", error)
        lifeline.sendall(REFUSAL + str(error).encode("utf-8", "replace"))
        return 1
    return 0


def _wake_when_orphaned() -> None:
    """The kernel's own hang-up misses an actor that is still stopping as the supervisor dies."""
    if sys.platform == "linux":
        with contextlib.suppress(ImportError, OSError, AttributeError):
            import ctypes

            ctypes.CDLL(None).prctl(PR_SET_PDEATHSIG, int(signal.SIGCONT), 0, 0, 0)


def _follow_supervisor(lifeline: socket.socket, living: list[Actor]) -> None:
    """In a thread, so that even an actor whose loop is stuck dies with the supervisor."""
    with contextlib.suppress(OSError):
        lifeline.recv(1)
    try:
        for each in living:
            each.orphaned()
    except Exception:
        log.exception("its last deed failed")
    os.kill(os.getpid(), signal.SIGTERM)
    time.sleep(STOP_GRACE_SECONDS)
    os._exit(1)


async def _live(
    factory: type[Actor], launch: Launch, lifeline: socket.socket, living: list[Actor]
) -> None:
    actor = factory(launch)

    async def pong(_: Ping) -> int:
        return os.getpid()

    async def beat() -> None:
        await actor.bus.request(Ping(), within=None, to=BROKER)
        log.info("%s is ready as process %d", launch.name, os.getpid())
        while True:  # sent from the loop, so silence means that the loop is stuck
            with contextlib.suppress(OSError):
                lifeline.send(HEARTBEAT, socket.MSG_DONTWAIT)
            clock.awake()
            logs.keep_short(actor.layout, launch.name)
            await asyncio.sleep(HEARTBEAT_SECONDS)

    actor.bus.serve(Ping, pong)
    await actor.start()
    living.append(actor)
    stopping = asyncio.Event()
    for number in (signal.SIGTERM, signal.SIGHUP):
        asyncio.get_running_loop().add_signal_handler(number, stopping.set)
    actor.bus.accepting = True
    actor.bus.spawn(beat())
    await stopping.wait()
    living.clear()  # it was told to stop, whatever becomes of the supervisor now
    await actor.bus.close()
    await actor.stop()


def main() -> int:
    """The entry of an actor that was spawned instead of forked."""
    return run(convert(json.loads(sys.argv[1]), Launch))
