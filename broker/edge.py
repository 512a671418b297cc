"""The broker as an actor: the router, and the Unix socket on which hooks report."""

import asyncio
import contextlib
import json
import logging

from devplane.broker.actor import Actor
from devplane.broker.endpoint import BROKER, Endpoint
from devplane.broker.router import Router
from devplane.schemas.codec import structure
from devplane.schemas.errors import UserError
from devplane.schemas.messages import RecordSighting
from devplane.schemas.records import Sighting

MAX_FRAME_BYTES = 256_000
ACKNOWLEDGED = b"\x06"
HOOK_PATIENCE = 0.2  # a hook has gone to the pending file by then

log = logging.getLogger(__name__)


class Broker(Actor):
    def connect(self) -> Endpoint:
        return Router(self.layout, self.launch.broker_port, self.launch.listeners[BROKER])

    async def start(self) -> None:
        self.layout.hook_socket.unlink(missing_ok=True)
        # The daemon runs in the state folder, and a relative path fits however long that is.
        self._server = await asyncio.start_unix_server(self._serve, self.layout.hook_socket.name)
        self.layout.hook_socket.chmod(0o600)

    async def stop(self) -> None:
        self._server.close()
        self.layout.hook_socket.unlink(missing_ok=True)

    async def _serve(self, reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
        """One length-prefixed JSON record in; one byte back once the store has committed it."""
        with contextlib.closing(writer):
            try:
                async with asyncio.timeout(5):
                    size = int.from_bytes(await reader.readexactly(4))
                    if size > MAX_FRAME_BYTES:
                        raise ValueError(f"a frame of {size} bytes is too large")
                    sighting = structure(Sighting, json.loads(await reader.readexactly(size)))
                await self.bus.request(RecordSighting(sighting), within=HOOK_PATIENCE)
                if not writer.is_closing():
                    writer.write(ACKNOWLEDGED)
            except (UserError, OSError, EOFError, ValueError, TypeError, RecursionError) as error:
                log.info("a hook's record was not acknowledged: %r", error)
