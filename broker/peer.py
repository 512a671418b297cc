"""An actor's or a command's connection to the broker."""

import asyncio
import contextlib
import logging

import zmq
import zmq.asyncio

from devplane.broker.endpoint import Endpoint
from devplane.broker.keys import load_keys
from devplane.schemas.codec import MalformedError
from devplane.schemas.layout import Layout
from devplane.schemas.wire import Header, pack, unpack

RENEW_SECONDS = 2.0

log = logging.getLogger(__name__)


def send_now(socket: zmq.asyncio.Socket, frames: list[bytes]) -> None:
    """Queue a message or raise. With DONTWAIT the future is settled before it is returned."""
    asyncio.ensure_future(socket.send_multipart(frames, zmq.DONTWAIT)).result()


class Peer(Endpoint):
    def __init__(self, name: str, layout: Layout, port: int) -> None:
        super().__init__(name)
        broker, own = load_keys(layout)
        self._context = zmq.asyncio.Context()
        self._socket = socket = self._context.socket(zmq.DEALER)
        socket.routing_id = name.encode()
        socket.curve_serverkey = broker.public
        socket.curve_publickey, socket.curve_secretkey = own.public, own.secret
        socket.linger, socket.reconnect_ivl = 0, 50
        socket.connect(f"tcp://127.0.0.1:{port}")
        self.spawn(self._listen())
        self.spawn(self._keep_subscribed())

    def send(self, header: Header, body: bytes) -> None:
        with contextlib.suppress(zmq.Again):  # the queue is full, and the sender will repeat
            send_now(self._socket, [pack(header), body])

    async def _listen(self) -> None:
        while True:
            frames = await self._socket.recv_multipart()
            try:
                self.receive(unpack(Header, frames[0]), frames[-1])
            except MalformedError as error:
                log.warning("dropped a message: %s", error)

    async def _keep_subscribed(self) -> None:
        while True:
            await asyncio.sleep(RENEW_SECONDS)
            self.renew_subscriptions()

    async def close(self) -> None:
        await super().close()
        self._context.destroy(linger=0)
