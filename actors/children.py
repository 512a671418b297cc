"""Child processes that cannot outlive the actor that started them."""

import asyncio
import contextlib
import importlib.util
import os
import re
import sys
from collections.abc import AsyncIterator
from pathlib import Path

KEEPER = str(Path(__file__).with_name("keeper.py"))
MAX_LINE_BYTES = 50_000_000
TERMINAL_CODES = re.compile(r"\x1b\[[0-9;?]*[ -/]*[@-~]")


def _site_packages() -> str:
    spec = importlib.util.find_spec("psutil")
    assert spec and spec.origin
    return str(Path(spec.origin).parents[1])


@contextlib.asynccontextmanager
async def kept(
    argv: list[str], directory: str, environment: dict[str, str], *, converses: bool
) -> AsyncIterator[asyncio.subprocess.Process]:
    """Run `argv` under a keeper. On leaving, it and all that it started are gone.

    A child that `converses` gets an input pipe and a separate pipe for its errors.
    """
    theirs, lifeline = os.pipe()
    process = None
    try:
        process = await asyncio.create_subprocess_exec(
            *(sys.executable, "-I", "-S", KEEPER, str(theirs), _site_packages(), *argv),
            cwd=directory,
            env={**environment, "PWD": directory},
            stdin=asyncio.subprocess.PIPE if converses else asyncio.subprocess.DEVNULL,
            stdout=asyncio.subprocess.PIPE,
            stderr=asyncio.subprocess.PIPE if converses else asyncio.subprocess.STDOUT,
            pass_fds=[theirs],
            start_new_session=True,
            limit=MAX_LINE_BYTES if converses else 1 << 16,
        )
        yield process
    finally:
        os.close(theirs)
        os.close(lifeline)
        if process:
            await process.wait()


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

    def text(self) -> str:
        omitted = self._total - len(self._head) - len(self._tail)
        gap = f"\n[… {omitted:,} bytes left out …]\n".encode() if omitted else b""
        text = (self._head + gap + self._tail).decode("utf-8", "replace")
        return TERMINAL_CODES.sub("", text).replace("\r\n", "\n").strip()
