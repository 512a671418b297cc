"""A command's connection to the daemon."""

import asyncio
import contextlib
import os
from collections.abc import AsyncIterator

import uvloop

from devplane.actors.shared.system import diskspace
from devplane.broker.peer import Peer
from devplane.ops.control import startstop
from devplane.schemas.errors import UserError
from devplane.schemas.layout import Layout
from devplane.schemas.messages import StartWork
from devplane.schemas.records import DaemonStatus
from devplane.schemas.text import is_text
from devplane.schemas.wire import Reply, Request

REQUEST_SECONDS, LOOK_SECONDS = 60, 1


@contextlib.asynccontextmanager
async def connected(home: Layout, daemon: DaemonStatus) -> AsyncIterator[Peer]:
    peer = Peer(f"command-{os.urandom(6).hex()}", home, daemon.broker_port)
    try:
        yield peer
    finally:
        await peer.close()


def running(home: Layout) -> DaemonStatus:
    """The daemon, started if need be. A request waits for an actor that is restarting."""
    daemon = startstop.status(home)
    if daemon and (not startstop.is_outdated(daemon) or startstop.obstacle(home, daemon)):
        return daemon
    return startstop.start(home)[0]


def ask(home: Layout, request: Request[Reply], within: float = REQUEST_SECONDS) -> Reply:
    daemon = running(home)
    # It would ignore an option that it does not know, which might be one that confines the agent.
    if isinstance(request, StartWork) and startstop.is_outdated(daemon):
        why = startstop.obstacle(home, daemon) or f"{startstop.OUTDATED}. Try again."
        raise UserError(f"no work was started, because {why}")

    async def exchange() -> Reply:
        async with connected(home, daemon) as peer:
            answer = peer.spawn(peer.request(request, within=within))
            while not (await asyncio.wait([answer], timeout=LOOK_SECONDS))[0]:
                _require_hope(home, daemon)
            return answer.result()

    return uvloop.run(exchange())


def _require_hope(home: Layout, daemon: DaemonStatus) -> None:
    if not startstop.is_still(home, daemon):
        raise UserError(
            "the daemon ended before it answered. See `devplane work list` for what it had done, "
            "then try again."
        )
    if diskspace.is_full(home.root):
        raise UserError(
            f"{diskspace.complaint(home)}. The daemon goes on once you free some space."
        )


def shell_environment() -> dict[str, str]:
    """This shell's variables, less any that are not text and so cannot be sent."""
    return {name: value for name, value in os.environ.items() if is_text(name + value)}
