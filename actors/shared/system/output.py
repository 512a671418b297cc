"""What a child process prints, kept within bounds."""

import asyncio
import re

from devplane.hookclient.secrets import redact
from devplane.hookclient.textruns import VALUE

WORD = VALUE.encode()
TERMINAL_CODES = re.compile(r"\x1b\[[0-9;?]*[ -/]*[@-~]")


class BoundedOutput:
    """The start and the end of a stream, however long it is."""

    def __init__(self, head: int = 4_000, tail: int = 12_000) -> None:
        self._head_limit, self._tail_limit = head, tail
        self._head = self._tail = b""
        self._total = 0

    def add(self, data: bytes) -> None:
        self._total += len(data)
        room = self._head_limit - len(self._head)
        self._head += data[:room]
        self._tail = (self._tail + data[room:])[-self._tail_limit :]

    async def drain(self, stream: asyncio.StreamReader | None) -> None:
        while stream and (data := await stream.read(1 << 16)):
            self.add(data)

    def text(self, verbatim: bool = False) -> str:
        omitted = self._total - len(self._head) - len(self._tail)
        gap = f"\n[… {omitted:,} bytes left out …]\n".encode() if omitted else b""
        # A word that the gap cuts goes whole, since half of a secret would not look like one.
        head, tail = self._head, self._tail
        if omitted:
            head, tail = head.rstrip(WORD) or head, tail.lstrip(WORD) or tail
        text = (head + gap + tail).decode("utf-8", "replace")
        text = TERMINAL_CODES.sub("", text).replace("\r\n", "\n").strip()
        return text if verbatim else redact(text)
