"""A command's connection to the daemon."""

import contextlib
import os
from collections.abc import AsyncIterator

import uvloop

from devplane.broker.peer import Peer
from devplane.ops import control
from devplane.schemas.layout import Layout
from devplane.schemas.records import DaemonStatus
from devplane.schemas.wire import Reply, Request

REQUEST_SECONDS = 60


@contextlib.asynccontextmanager
async def connected(home: Layout, daemon: DaemonStatus) -> AsyncIterator[Peer]:
    peer = Peer(f"command-{os.urandom(6).hex()}", home, daemon.broker_port)
    try:
        yield peer
    finally:
        await peer.close()


def running(home: Layout) -> DaemonStatus:
    """The daemon, started if need be. A request waits for an actor that is restarting."""
    return control.status(home) or control.start(home)[0]


def ask(home: Layout, request: Request[Reply], within: float = REQUEST_SECONDS) -> Reply:
    daemon = running(home)

    async def exchange() -> Reply:
        async with connected(home, daemon) as peer:
            return await peer.request(request, within=within)

    return uvloop.run(exchange())


def shell_environment() -> dict[str, str]:
    """This shell's variables, less any that are not text and so cannot be sent."""
    return {name: value for name, value in os.environ.items() if _is_text(name + value)}


def _is_text(value: str) -> bool:
    return value.encode("utf-8", "replace").decode() == value
