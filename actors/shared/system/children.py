"""Child processes that cannot outlive the actor that started them."""

import asyncio
import contextlib
import marshal
import os
import signal
import socket
import subprocess
import sys
from collections.abc import AsyncIterator
from pathlib import Path

import psutil

from devplane.actors.shared.system import starvation

SITE_PACKAGES = str(Path(psutil.__file__).parents[1])
KEEPER = str(Path(__file__).with_name("keeper.py"))
KILLED = 128 + signal.SIGKILL
LOOK_SECONDS = 1


class Nursery:
    """The process that forks keepers. It lasts for as long as one of them is in use."""

    current: "Nursery | None" = None

    def __init__(self) -> None:
        self.orders, theirs = socket.socketpair()
        self._users = 0
        with theirs:
            argv = [sys.executable, "-I", "-S", KEEPER, str(theirs.fileno()), SITE_PACKAGES]
            quiet, passed = subprocess.DEVNULL, [theirs.fileno()]
            self.process = subprocess.Popen(
                argv, cwd="/", stdin=quiet, stdout=quiet, pass_fds=passed, start_new_session=True
            )

    @classmethod
    @contextlib.asynccontextmanager
    async def shared(cls) -> AsyncIterator["Nursery"]:
        if cls.current is None or cls.current.process.poll() is not None:
            cls.current = cls()
        self = cls.current
        self._users += 1
        try:
            yield self
        finally:
            self._users -= 1
            if not self._users:
                cls.current = None if cls.current is self else cls.current
                self.orders.close()
                await asyncio.to_thread(self.process.wait)


class Kept:
    """A command under a keeper, whose `pid` this has."""

    pid: int
    stdout: asyncio.StreamReader
    stdin: asyncio.StreamWriter | None = None
    stderr: asyncio.StreamReader | None = None
    _ending: asyncio.Task[int]

    @property
    def returncode(self) -> int | None:
        return self._ending.result() if self._ending.done() else None

    async def wait(self) -> int:
        return await asyncio.shield(self._ending)

    async def start(
        self, order: bytes, converses: bool, resources: contextlib.AsyncExitStack
    ) -> None:
        nursery = await resources.enter_async_context(Nursery.shared())
        # Held until the keeper has them, since macOS may drop a descriptor that is only in transit.
        with contextlib.ExitStack() as theirs:
            lifeline, (heard, told) = await _socket(resources, theirs)
            if converses:
                source, (_, self.stdin) = await _socket(resources, theirs)
            else:
                source = os.open(os.devnull, os.O_RDONLY)
                theirs.callback(os.close, source)
            output, self.stdout = await _pipe(resources, theirs)
            errors, self.stderr = await _pipe(resources, theirs) if converses else (output, None)
            told.write(b"%d\n%b" % (len(order), order))
            socket.send_fds(nursery.orders, [b"."], [lifeline, source, output, errors])
            self.pid = await _greeting(heard, nursery)
        if self.pid < 0:
            raise OSError(-self.pid, os.strerror(-self.pid))
        self._ending = asyncio.create_task(self._outlast(heard))
        resources.push_async_callback(self._end, told)
        starvation.watch.add(self.pid)
        resources.callback(starvation.watch.remove, self.pid)

    async def _outlast(self, heard: asyncio.StreamReader) -> int:
        """A keeper says a last word. One that was killed instead leaves its session to us."""
        with contextlib.suppress(OSError, ValueError):
            return int(await heard.readline())
        for pid in psutil.pids():
            with contextlib.suppress(OSError):
                if os.getsid(pid) == self.pid:
                    os.kill(pid, signal.SIGKILL)
        return KILLED

    async def _end(self, told: asyncio.StreamWriter) -> None:
        with contextlib.suppress(OSError, RuntimeError):
            told.write_eof()
        await self.wait()


async def _greeting(heard: asyncio.StreamReader, nursery: Nursery) -> int:
    while True:
        try:
            return int(await asyncio.wait_for(heard.readline(), LOOK_SECONDS))
        except TimeoutError:
            if nursery.process.poll() is not None:
                raise ChildProcessError("the process that starts commands has died") from None


async def _socket(
    ours: contextlib.AsyncExitStack, theirs: contextlib.ExitStack
) -> tuple[int, tuple[asyncio.StreamReader, asyncio.StreamWriter]]:
    near, far = socket.socketpair()
    theirs.enter_context(far)
    reader, writer = await asyncio.open_unix_connection(sock=near)
    ours.callback(writer.transport.abort)
    return far.fileno(), (reader, writer)


async def _pipe(
    ours: contextlib.AsyncExitStack, theirs: contextlib.ExitStack
) -> tuple[int, asyncio.StreamReader]:
    """Not a socket, which a command could not open again as /dev/stdout."""
    near, far = os.pipe()
    theirs.callback(os.close, far)
    reader, loop = asyncio.StreamReader(), asyncio.get_running_loop()
    # uvloop closes the descriptor itself, and a second close could hit another thread's file.
    file = os.fdopen(near, "rb", buffering=0, closefd=isinstance(loop, asyncio.BaseEventLoop))
    transport, _ = await loop.connect_read_pipe(lambda: asyncio.StreamReaderProtocol(reader), file)
    ours.callback(transport.close)
    return far, reader


@contextlib.asynccontextmanager
async def kept(
    argv: list[str], directory: str, environment: dict[str, str], *, converses: bool
) -> AsyncIterator[Kept]:
    """Run `argv` under a keeper. On leaving, it and all that it started are gone.

    A child that `converses` gets an input pipe and a separate pipe for its errors.
    """
    order = marshal.dumps((argv, directory, {**environment, "PWD": directory}))
    async with contextlib.AsyncExitStack() as resources:
        await (child := Kept()).start(order, converses, resources)
        yield child
