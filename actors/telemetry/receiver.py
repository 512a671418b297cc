"""OTLP over HTTP, with the status codes of its specification. It takes no token and no command."""

import asyncio
import contextlib
import json
import resource
import zlib
from collections.abc import Awaitable, Callable, Iterator

from aiohttp import web

from devplane.actors.telemetry import records
from devplane.actors.telemetry.dialects import understand
from devplane.actors.telemetry.records import TooLargeError
from devplane.hookclient.processes import read_proc
from devplane.schemas.errors import UserError
from devplane.schemas.observations import Measure, Observation

JSON, PROTOBUF = "application/json", "application/x-protobuf"
MAX_BODY_BYTES = 8_000_000  # as sent, and again once unpacked
MAX_HELD_BYTES = 32_000_000  # over all requests
MAX_DECODING_BYTES = 128_000_000
MAX_REQUESTS = 64
BODY_SECONDS = 10
LOOPBACK = ("127.0.0.1", "localhost", "[::1]")
# A browser adds one of these to whatever a page sends, and a page cannot take it off.
BROWSER_HEADERS = ("Origin", "Sec-Fetch-Site", "Referer")

Keep = Callable[[list[Measure], list[Observation]], Awaitable[None]]


class RefusedError(Exception):
    def __init__(self, status: int, message: str) -> None:
        super().__init__(message)
        self.status = status


class Receiver:
    def __init__(self, keep: Keep) -> None:
        self._keep, self._requests, self._held = keep, 0, 0

    async def handle(self, request: web.BaseRequest) -> web.Response:
        kind = PROTOBUF if request.content_type == PROTOBUF else JSON
        self._requests += 1
        try:
            await self._take(request)
        except RefusedError as error:
            return _refusal(error.status, str(error), kind)
        except (TooLargeError, MemoryError) as error:
            return _refusal(413, str(error) or "it takes too much memory", kind)
        except (ValueError, zlib.error, web.RequestPayloadError) as error:
            return _refusal(400, f"the body cannot be read: {str(error)[:200]}", kind)
        except (TimeoutError, ConnectionError):
            return _refusal(408, f"the body did not arrive in {BODY_SECONDS} s", kind)
        except UserError:
            return _refusal(503, "the store is not answering", kind)
        finally:
            self._requests -= 1
        return web.Response(body=b"{}" if kind == JSON else b"", content_type=kind)

    async def _take(self, request: web.BaseRequest) -> None:
        signal = request.path.removeprefix("/v1/")
        encoding = request.headers.get("Content-Encoding", "identity").strip().lower()
        host = request.host if request.host in LOOPBACK else request.host.rpartition(":")[0]
        if host not in LOOPBACK or any(name in request.headers for name in BROWSER_HEADERS):
            raise RefusedError(403, "web pages may not send telemetry")
        if signal not in records.LEVELS:
            raise RefusedError(404, "use /v1/logs, /v1/metrics or /v1/traces")
        if request.method != "POST":
            raise RefusedError(405, "use POST")
        if request.content_type not in (JSON, PROTOBUF) or encoding not in ("identity", "gzip"):
            raise RefusedError(415, f"send {JSON} or {PROTOBUF}, plain or with gzip")
        if self._requests > MAX_REQUESTS:
            raise RefusedError(429, "too many requests at once")
        body = await self._read(request)
        body = _unpacked(body) if encoding == "gzip" else body
        with _memory_cap():
            found = understand(signal, records.read(signal, body, request.content_type == JSON))
        del body
        await self._keep(*found)

    async def _read(self, request: web.BaseRequest) -> bytes:
        chunks, size = [], 0
        try:
            _bound(request.content_length or 0)
            if request.headers.get("Expect", "").lower() == "100-continue":
                await request.writer.write(b"HTTP/1.1 100 Continue\r\n\r\n")
                request.writer.output_size = 0
            async with asyncio.timeout(BODY_SECONDS):
                async for chunk in request.content.iter_any():
                    chunks.append(chunk)
                    size, self._held = size + len(chunk), self._held + len(chunk)
                    _bound(size)
                    if self._held > MAX_HELD_BYTES:
                        raise RefusedError(429, "too much is arriving at once")
        finally:
            self._held -= size
        return b"".join(chunks)


@contextlib.contextmanager
def _memory_cap() -> Iterator[None]:
    """Two bytes of protobuf can unpack to a hundred. Only Linux enforces this limit."""
    before = resource.getrlimit(resource.RLIMIT_DATA)
    with contextlib.suppress(OSError, ValueError):
        if pages := read_proc("self", "statm").split()[5:6]:
            in_use = int(pages[0]) * resource.getpagesize()
            resource.setrlimit(resource.RLIMIT_DATA, (in_use + MAX_DECODING_BYTES, before[1]))
    try:
        yield
    finally:
        resource.setrlimit(resource.RLIMIT_DATA, before)


def _bound(size: int) -> None:
    if size > MAX_BODY_BYTES:
        raise TooLargeError(f"a body may hold {MAX_BODY_BYTES:,} bytes")


def _unpacked(body: bytes) -> bytes:
    unpacker = zlib.decompressobj(wbits=31)
    data = unpacker.decompress(body, MAX_BODY_BYTES + 1)
    _bound(len(data))
    if not unpacker.eof or unpacker.unused_data:
        raise ValueError("it is not one whole gzip stream")
    return data


def _refusal(status: int, message: str, kind: str) -> web.Response:
    if kind == JSON:
        body = json.dumps({"message": message}).encode()
    else:  # a span's status has the same wire form as google.rpc.Status, which is another package
        from opentelemetry.proto.trace.v1.trace_pb2 import Status

        body = Status(message=message).SerializeToString()
    headers = {"Retry-After": "1"} if status in (429, 503) else {"Allow": "POST"}
    return web.Response(status=status, body=body, content_type=kind, headers=headers)
