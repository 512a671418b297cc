"""Runs one command and ends everything it started, when it exits or its owner dies.

Started by path as `python -I -S keeper.py LIFELINE SITE COMMAND...`. LIFELINE is a socket that
only the owner holds open. Agents put their shells in new sessions, so signalling one process
group would not be enough.
"""

import contextlib
import os
import select
import signal
import sys
import time

GRACE_SECONDS = 2.0
NOT_FOUND, NOT_EXECUTABLE = 127, 126
PR_SET_CHILD_SUBREAPER = 36


def adopt_orphans() -> None:
    """On Linux, a descendant whose parent dies stays ours. Elsewhere it is lost to init."""
    if sys.platform == "linux":
        with contextlib.suppress(ImportError, OSError, AttributeError):
            import ctypes

            ctypes.CDLL(None).prctl(PR_SET_CHILD_SUBREAPER, 1, 0, 0, 0)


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


def main(lifeline: int, site: str, argv: list[str]) -> int:
    os.set_inheritable(lifeline, False)
    wake, waker = os.pipe()
    os.set_blocking(waker, False)
    signal.set_wakeup_fd(waker)
    for number in (signal.SIGCHLD, signal.SIGTERM, signal.SIGHUP, signal.SIGINT):
        signal.signal(number, lambda *_: None)
    adopt_orphans()
    try:
        restored = (signal.SIGPIPE, signal.SIGXFSZ)  # Python ignores these, and that is inherited
        command = os.posix_spawnp(argv[0], argv, os.environ, setpgroup=0, setsigdef=restored)
    except OSError as error:
        print(f"{argv[0]}: {error.strerror}", file=sys.stderr)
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


if __name__ == "__main__":
    status = main(int(sys.argv[1]), sys.argv[2], sys.argv[3:])
    with contextlib.suppress(OSError):
        os.write(int(sys.argv[1]), b".")
    os._exit(status)
