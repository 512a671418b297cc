"""A ZeroMQ socket on the event loop. pyzmq's own futures cost several times what a message does."""

import asyncio
import logging
from collections.abc import Callable

import zmq
from msgspec import ValidationError

BURST = 100  # messages, before the loop's other work has a turn
LAST, MORE = int(zmq.DONTWAIT), int(zmq.DONTWAIT | zmq.SNDMORE)
EVENTS, READABLE = int(zmq.EVENTS), int(zmq.POLLIN)

log = logging.getLogger(__name__)


class Pump:
    def __init__(self, socket: zmq.SyncSocket, receive: Callable[[list[bytes]], None]) -> None:
        self._socket, self._receive = socket, receive
        self._loop, self._descriptor = asyncio.get_running_loop(), socket.fileno()
        self._is_due = False
        self._loop.add_reader(self._descriptor, self._drain)
        self._look_soon()

    def send(self, *frames: bytes) -> None:
        """Queue a message, or raise ZMQError."""
        try:
            for frame in frames[:-1]:
                self._socket.send(frame, MORE)
            self._socket.send(frames[-1], LAST)
        finally:
            self._look_soon()  # the descriptor signals only edges, and sending may use one up

    def close(self) -> None:
        self._loop.remove_reader(self._descriptor)
        self._socket.close(linger=0)

    def _look_soon(self) -> None:
        if not self._is_due:
            self._is_due = True
            self._loop.call_soon(self._drain)

    def _drain(self) -> None:
        self._is_due = False
        for _ in range(BURST):
            if self._socket.closed or not self._socket.get(EVENTS) & READABLE:  # type: ignore[operator]
                return
            frames = self._socket.recv_multipart(LAST)
            try:
                self._receive(frames)
            except ValidationError as error:
                log.warning("dropped a message: %s", error)
            except Exception:
                log.exception("a message could not be handled")
        self._look_soon()
