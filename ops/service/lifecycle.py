"""Starting, stopping and removing an installed service."""

import time

from devplane.actors.shared.projects.repository import read_bytes
from devplane.ops.control import family, startstop
from devplane.ops.service import files
from devplane.ops.service.managers import Manager, tell
from devplane.ops.service.run import MODULE, REFUSED
from devplane.schemas.errors import UserError
from devplane.schemas.layout import Layout
from devplane.schemas.records import DaemonStatus


def is_managed(daemon: DaemonStatus | None) -> bool:
    """Whether a service runs this daemon, rather than a command that needed one."""
    return daemon is not None and MODULE in (family.command_line(daemon.pid) or ())


def take_over(manager: Manager, home: Layout, changed: bool) -> bool:
    """Have the service run the daemon. False if that must wait, since work is under way."""
    if daemon := startstop.status(home):
        if is_managed(daemon) and not changed and not startstop.is_outdated(daemon):
            return True
        if startstop.is_busy(home):
            return False
    manager.stop()  # it may also remember an earlier file, or earlier failures
    startstop.stop(home)
    _start(manager, home)
    return True


def _start(manager: Manager, home: Layout) -> None:
    """Returns once every actor is ready."""
    log = home.log("supervisor")
    before = read_bytes(log)
    for command in manager.starting():
        tell(command)
    deadline = time.monotonic() + startstop.START_SECONDS
    while not startstop.status(home):
        said = read_bytes(log).removeprefix(before).decode("utf-8", "replace")
        if REFUSED in said:
            why = said.partition(REFUSED)[2].strip()
            raise UserError(f"{REFUSED}{why} Then run `devplane service install` again.")
        if time.monotonic() > deadline:
            raise UserError(
                f"{manager.name} did not start the daemon in {startstop.START_SECONDS} s. "
                f"See {log}."
            )
        time.sleep(startstop.POLL_SECONDS)
    startstop.start(home)


def remove(manager: Manager, home: Layout) -> None:
    """A daemon that the service runs ends with it. Any other is left running."""
    manager.withdraw()
    if is_managed(startstop.status(home)):
        startstop.stop(home)
    manager.path.unlink(missing_ok=True)


def halt(home: Layout) -> None:
    """Tell the manager that a stop is meant, so that it restarts nothing."""
    for manager in files.present(home):
        if files.state(manager) != "foreign":
            manager.stop()
