"""The daemon's processes and their descendants. Few commands need this, or psutil with it."""

import contextlib
import os
import time

import psutil

from devplane.broker.interpreter import is_daemon
from devplane.schemas.errors import UserError
from devplane.schemas.layout import Layout

POLL_SECONDS = 0.01


def command_line(pid: int) -> list[str] | None:
    with contextlib.suppress(psutil.Error):
        return psutil.Process(pid).cmdline()
    return None


def end(home: Layout, patience: float) -> None:
    """Ask them to end, and kill those that have not after `patience` seconds."""
    # Found by what they are and where they run, never by a pid that might have been reused.
    own = [each for each in psutil.process_iter() if _belongs(each, home)]
    everything = set(own)
    for process in own:
        with contextlib.suppress(psutil.Error):
            everything.update(process.children(recursive=True))
    for process in own:
        with contextlib.suppress(psutil.Error):
            if process.parent() not in own:
                process.terminate()
                process.resume()
    for process in _survivors(everything, patience):
        with contextlib.suppress(psutil.Error):
            process.kill()
    if survivors := _survivors(everything, patience):
        raise UserError(f"process {survivors[0].pid} would not end. Kill it by hand.")


def _belongs(process: psutil.Process, home: Layout) -> bool:
    try:
        return is_daemon(process.cmdline()) and os.path.samefile(process.cwd(), home.root)
    except (psutil.Error, OSError):
        return False


def _survivors(processes: set[psutil.Process], patience: float) -> list[psutil.Process]:
    deadline = time.monotonic() + patience
    while (alive := list(filter(_is_alive, processes))) and time.monotonic() < deadline:
        time.sleep(POLL_SECONDS)
    return alive


def _is_alive(process: psutil.Process) -> bool:
    try:
        return process.is_running() and process.status() != psutil.STATUS_ZOMBIE
    except psutil.Error:
        return False
