"""Keepers: each runs one command, and ends all that it started when it exits or its owner dies.

`python -I -S keeper.py ORDERS SITE` forks one for each order, which costs a tenth of starting a
Python. An order is four descriptors: a lifeline that only the owner holds open, then the command's
input, output and errors. Agents put their shells in new sessions, so signalling one process group
would not be enough.
"""

import contextlib
import marshal
import os
import select
import signal
import socket
import sys
import time
from collections.abc import Callable, Iterator

GRACE_SECONDS = 2.0
NOT_FOUND, NOT_EXECUTABLE = 127, 126
PR_SET_CHILD_SUBREAPER = 36
OOM_SCORE, FIRST_TO_GO = "/proc/self/oom_score_adj", b"1000"


def subreaper() -> Callable[[], object]:
    """On Linux, a descendant whose parent dies stays ours. Elsewhere it is lost to init."""
    if sys.platform == "linux":
        with contextlib.suppress(ImportError, OSError, AttributeError):
            import ctypes

            prctl = ctypes.CDLL(None).prctl
            return lambda: prctl(PR_SET_CHILD_SUBREAPER, 1, 0, 0, 0)
    return lambda: None


def swap_score(score: bytes) -> bytes:
    with contextlib.suppress(OSError), open(OOM_SCORE, "r+b", buffering=0) as file:
        before = file.read()
        file.seek(0)
        file.write(score)
        return before
    return b"0"


@contextlib.contextmanager
def expendable() -> Iterator[None]:
    """Whatever starts meanwhile is Linux's first choice when memory runs out."""
    before = swap_score(FIRST_TO_GO)
    try:
        yield
    finally:
        swap_score(before)


def reap(command: int, statuses: dict[int, int]) -> bool:
    """Collect dead children. False once none is left."""
    try:
        while (ended := os.waitpid(-1, os.WNOHANG))[0]:
            if ended[0] == command:
                statuses[command] = os.waitstatus_to_exitcode(ended[1])
    except ChildProcessError:
        return False
    return True


def end_descendants(command: int, statuses: dict[int, int], site: str) -> None:
    deadline = time.monotonic() + GRACE_SECONDS
    warned: set[int] = set()
    while reap(command, statuses) and time.monotonic() < deadline + GRACE_SECONDS:
        if site not in sys.path:
            sys.path.append(site)
        import psutil  # only here: most commands leave nothing behind

        overdue = time.monotonic() > deadline
        for process in psutil.Process().children(recursive=True):
            if overdue or process.pid not in warned:
                warned.add(process.pid)
                with contextlib.suppress(psutil.Error):
                    process.send_signal(signal.SIGKILL if overdue else signal.SIGTERM)
                    process.resume()
        time.sleep(0.01)
    with contextlib.suppress(OSError):
        os.killpg(command, signal.SIGKILL)


def run(lifeline: int, site: str, argv: list[str], environment: dict[str, str]) -> int:
    wake, waker = os.pipe()
    os.set_blocking(waker, False)
    signal.set_wakeup_fd(waker)
    for number in (signal.SIGCHLD, signal.SIGTERM, signal.SIGHUP, signal.SIGINT):
        signal.signal(number, lambda *_: None)
    try:
        os.putenv("PATH", environment.get("PATH", os.defpath))  # where the program is looked for
        restored = (signal.SIGPIPE, signal.SIGXFSZ)  # Python ignores these, and that is inherited
        with expendable():
            command = os.posix_spawnp(argv[0], argv, environment, setpgroup=0, setsigdef=restored)
    except (OSError, ValueError) as error:
        os.write(2, os.fsencode(f"{argv[0]}: {getattr(error, 'strerror', error)}\n"))
        return NOT_FOUND if isinstance(error, FileNotFoundError) else NOT_EXECUTABLE
    os.close(0)
    os.close(1)
    statuses: dict[int, int] = {}
    while command not in statuses:
        readable = select.select([lifeline, wake], [], [])[0]
        if lifeline in readable or set(os.read(wake, 4096)) != {signal.SIGCHLD}:
            break
        reap(command, statuses)
    end_descendants(command, statuses, site)
    code = statuses.get(command, -signal.SIGKILL)
    return code if code >= 0 else 128 - code


def keep(lifeline: int, streams: list[int], site: str) -> None:
    """On the lifeline it says its pid, or minus an errno, and at last the command's status."""
    os.set_inheritable(lifeline, False)
    for number, stream in enumerate(streams):
        os.dup2(stream, number)
        os.close(stream)
    with open(lifeline, "rb", closefd=False) as order:
        argv, directory, environment = marshal.loads(order.read(int(order.readline())))
    try:
        os.chdir(directory)
    except OSError as error:
        os.write(lifeline, f"-{error.errno}\n".encode())
        return
    os.write(lifeline, f"{os.getpid()}\n".encode())
    os.write(lifeline, f"{run(lifeline, site, argv, environment)}\n".encode())


def serve(orders: socket.socket, site: str) -> None:
    adopt_orphans = subreaper()
    signal.signal(signal.SIGCHLD, signal.SIG_IGN)  # so that keepers are reaped as they end
    while descriptors := socket.recv_fds(orders, 1, 4)[1]:
        if os.fork() == 0:
            try:
                orders.close()
                os.setsid()
                adopt_orphans()
                keep(descriptors[0], descriptors[1:], site)
            finally:
                os._exit(0)
        for each in descriptors:
            os.close(each)
    with contextlib.suppress(ChildProcessError):
        os.wait()  # for all of them, since SIGCHLD is ignored


if __name__ == "__main__":
    serve(socket.socket(fileno=int(sys.argv[1])), sys.argv[2])
    os._exit(0)
