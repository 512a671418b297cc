"""Starting, finding and stopping the daemon. One lock makes racing commands take turns."""

import contextlib
import json
import os
import subprocess
import time
from collections.abc import Iterator

from msgspec import convert

from devplane.actors.shared import landable
from devplane.actors.shared.records.database import reading
from devplane.actors.shared.system.diskspace import require_room
from devplane.broker import locks
from devplane.broker.interpreter import PYTHON
from devplane.broker.logs import open_log
from devplane.broker.succession import MODULE
from devplane.ops import build, output
from devplane.ops.home import unusable
from devplane.schemas.errors import UserError
from devplane.schemas.layout import Layout
from devplane.schemas.records import DaemonStatus

START_SECONDS = 60
STOP_SECONDS = 10
POLL_SECONDS = 0.01
OUTDATED = "the running daemon is from another release of Devplane"


def status(home: Layout) -> DaemonStatus | None:
    """Only the lock says that a daemon lives. A pid in a file may be stale, or somebody else's."""
    if not locks.is_held(home.supervisor_lock):
        return None
    try:
        found = convert(json.loads(home.status.read_bytes()), DaemonStatus)
        return found if str(found.pid) == home.supervisor_lock.read_text() else None
    except (OSError, ValueError):
        return None


def is_still(home: Layout, daemon: DaemonStatus) -> bool:
    current = status(home)
    return current is not None and current.pid == daemon.pid


def is_outdated(daemon: DaemonStatus) -> bool:
    return daemon.build != build.fingerprint()


def is_busy(home: Layout) -> bool:
    """Whether a restart would interrupt work."""
    with reading(home.database) as reader:
        open_work = reader.work("active OR NOT removed")
    return any(work.stage != "idle" or landable.is_going_on(work) for work in open_work)


def obstacle(home: Layout, daemon: DaemonStatus) -> str:
    """Why an outdated daemon is not simply replaced, or "" if it can be."""
    if is_busy(home):
        return (
            f"{OUTDATED}, and has work under way. Wait for that, or run `devplane stop`; "
            "`devplane work resume --all` then takes it up again."
        )
    from devplane.ops.control import family

    words = family.command_line(daemon.pid)
    if words is not None and MODULE not in words:
        return f"{OUTDATED}. Run `devplane service install` to restart its service."
    return ""


@contextlib.contextmanager
def _turn(home: Layout) -> Iterator[None]:
    try:
        lock = locks.acquire(home.control_lock, patience=START_SECONDS + 2 * STOP_SECONDS)
    except OSError as error:
        raise unusable(home, error) from None
    if lock is None:
        raise UserError("another `devplane start` or `devplane stop` is stuck. End it, then retry.")
    try:
        yield
    finally:
        os.close(lock)


def start(home: Layout) -> tuple[DaemonStatus, bool]:
    """Returns once every actor is ready, with whether this call started the daemon."""
    with _turn(home):
        if (current := status(home)) and is_outdated(current) and not obstacle(home, current):
            output.warn(f"{OUTDATED}, so it is restarted")
            _stop(home)
        process, log_start = None, 0
        deadline = time.monotonic() + START_SECONDS
        while time.monotonic() < deadline:
            if process is None and not locks.is_held(home.supervisor_lock):
                process, log_start = _spawn(home)
            # A service that starts at the same moment may have taken the lock first.
            if process and process.poll() is not None and not locks.is_held(home.supervisor_lock):
                said = home.log("supervisor").read_bytes()[log_start:].decode("utf-8", "replace")
                raise UserError(f"the daemon could not start: {said.strip()[-2000:]}")
            if current := status(home):
                if all(actor.state in ("running", "off") for actor in current.actors):
                    return current, process is not None
                if failing := [actor for actor in current.actors if actor.state == "crashing"]:
                    if process:
                        _stop(home)
                    name, detail = failing[0].name, failing[0].detail
                    raise UserError(
                        f"the {name} actor cannot run: {detail}\nIts log is {home.log(name)}"
                    )
            time.sleep(POLL_SECONDS)
        raise UserError(f"the daemon was not ready in {START_SECONDS} s. Run `devplane doctor`.")


def _spawn(home: Layout) -> tuple["subprocess.Popen[bytes]", int]:
    require_room(home)
    with open(open_log(home, "supervisor"), "ab") as log:
        argv = [*PYTHON, "-m", MODULE, str(home.root)]
        position = log.tell()
        quiet = subprocess.DEVNULL
        process = subprocess.Popen(
            argv, cwd="/", stdin=quiet, stdout=log, stderr=log, start_new_session=True
        )
        return process, position


def stop(home: Layout) -> bool:
    """Returns once no process of the daemon is left, with whether there was any."""
    if not home.supervisor_lock.exists():
        return False
    with _turn(home):
        return _stop(home)


def _stop(home: Layout) -> bool:
    if not locks.is_held(home.supervisor_lock) and not locks.is_held(home.family_lock):
        return False
    from devplane.ops.control import family

    family.end(home, STOP_SECONDS)
    if locks.is_held(home.supervisor_lock):  # by an heir that began meanwhile
        family.end(home, STOP_SECONDS)
    home.status.unlink(missing_ok=True)
    return True
