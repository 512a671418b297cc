"""Passing one HTTP request, or a tunnel's bytes, between two connections."""

import asyncio
import contextlib
from collections.abc import Iterable
from dataclasses import dataclass

import h11

CHUNK = 1 << 16
HOP_BY_HOP = (b"connection", b"keep-alive", b"te")
Header = tuple[bytes, bytes]


@dataclass
class Stream:
    reader: asyncio.StreamReader
    writer: asyncio.StreamWriter
    unread: bytes = b""  # what came after the last HTTP message

    async def read(self) -> bytes:
        data, self.unread = self.unread, b""
        return data or await self.reader.read(CHUNK)

    async def write(self, data: bytes) -> None:
        self.writer.write(data)
        await self.writer.drain()

    def close(self) -> None:
        self.writer.close()


class Party:
    """One end of an HTTP conversation, which lasts for one request."""

    def __init__(self, stream: Stream, is_server: bool) -> None:
        """`is_server`: whether we are the server to it."""
        self.stream, self._http = stream, h11.Connection(h11.SERVER if is_server else h11.CLIENT)

    async def hear(self) -> h11.Event:
        while not isinstance(event := self._http.next_event(), h11.Event):
            if event is h11.PAUSED:
                raise ConnectionResetError("it has nothing more to say")
            self._http.receive_data(await self.stream.read())
        if isinstance(event, h11.ConnectionClosed):
            raise ConnectionResetError("it closed the connection")
        return event

    async def tell(self, event: h11.Event) -> None:
        await self.stream.write(self._http.send(event) or b"")

    async def answer(self, status: int, text: str, *more: tuple[str, str]) -> None:
        """The status line says it too, since most clients show nothing else of a failed tunnel."""
        body = f"Devplane's sandbox: {text}\n".encode("ascii", "replace")
        headers = [("Content-Length", str(len(body))), ("Connection", "close"), *more]
        reason = b" ".join(body.split())[:300]
        await self.tell(h11.Response(status_code=status, headers=headers, reason=reason))
        await self.tell(h11.Data(body))

    def tunnel(self) -> Stream:
        self.stream.unread = self._http.trailing_data[0]
        return self.stream


def onward(headers: Iterable[Header]) -> list[Header]:
    kept = [h for h in headers if h[0] not in HOP_BY_HOP and not h[0].startswith(b"proxy-")]
    is_upgrade = any(name == b"upgrade" for name, _ in kept)
    return [*kept, (b"connection", b"upgrade" if is_upgrade else b"close")]


async def relay(client: Party, request: h11.Request, far: Stream) -> None:
    """Bodies are streamed. No second request follows, so none can pass unjudged."""
    server = Party(far, is_server=False)
    await server.tell(request)
    uploading = asyncio.create_task(_upload(client, server))
    try:
        while not isinstance(event := await server.hear(), h11.EndOfMessage):
            if isinstance(event, h11.Response):
                kept = onward(each for each in event.headers if each[0] != b"upgrade")
                event = h11.Response(
                    status_code=event.status_code, headers=kept, reason=event.reason
                )
            if isinstance(event, h11.InformationalResponse) and event.status_code == 101:
                await uploading
                await client.tell(event)
                return await splice(client.tunnel(), server.tunnel())
            await client.tell(event)
        await client.tell(h11.EndOfMessage())
    finally:
        uploading.cancel()


async def _upload(client: Party, server: Party) -> None:
    try:
        while isinstance(event := await client.hear(), h11.Data):
            with contextlib.suppress(OSError, RuntimeError):  # it may have answered early
                await server.tell(event)
        await server.tell(h11.EndOfMessage())
    except (OSError, RuntimeError, h11.ProtocolError):
        server.stream.close()


async def splice(one: Stream, other: Stream) -> None:
    await asyncio.gather(_pour(one, other), _pour(other, one))


async def _pour(source: Stream, sink: Stream) -> None:
    try:
        while data := await source.read():
            await sink.write(data)
        sink.writer.write_eof()
    except (OSError, RuntimeError):  # TLS, for one, cannot be closed by half
        source.close()
        sink.close()
