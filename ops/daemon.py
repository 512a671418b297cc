"""The supervisor's process: `python -m devplane.ops.daemon STATE`."""

import contextlib
import errno
import gc
import importlib
import os
import socket
import sys
from collections.abc import Sequence
from pathlib import Path

from devplane.actors.shared.projects.github_optin import opted_in
from devplane.actors.shared.vendors import otlp_port
from devplane.broker import locks, logs, vault
from devplane.broker.supervisor import Supervisor
from devplane.ops import build
from devplane.ops.home import ensure_secrets, fixed_port
from devplane.schemas.errors import UserError
from devplane.schemas.layout import Layout
from devplane.schemas.records import DaemonStatus

ACTORS = {
    "broker": "devplane.broker.edge:Broker",
    "store": "devplane.actors.store.actor:Store",
    "policy": "devplane.actors.policy.actor:Policy",
    "gates": "devplane.actors.gates.actor:Gates",
    "driver": "devplane.actors.driver.actor:Driver",
    "work": "devplane.actors.work.actor:WorkActor",
    "telemetry": "devplane.actors.telemetry.actor:Telemetry",
    "github": "devplane.actors.github.actor:GitHub",
    "notifier": "devplane.actors.notifier.actor:Notifier",
    "board": "devplane.actors.board.actor:Board",
}
# Several actors load each of these, and all that it imports. Loaded before a fork, it is held once.
SHARED = (
    "aiohttp.web",
    "concurrent.futures.thread",
    "encodings.idna",
    "getpass",
    "tomlkit",
    "devplane.actors.shared.branches.holders",
    "devplane.actors.shared.branches.merging",
    "devplane.actors.shared.briefs.export",
    "devplane.actors.shared.checks.judge",
    "devplane.actors.shared.checks.runner",
    "devplane.actors.shared.environment.variables",
    "devplane.actors.shared.flags.weakening",
    "devplane.actors.shared.git.looks",
    "devplane.actors.shared.inbox.items",
    "devplane.actors.shared.plans.revisions",
    "devplane.actors.shared.projects.agents",
    "devplane.actors.shared.ranking",
    "devplane.actors.shared.records.recording",
    "devplane.actors.shared.report.needs",
    "devplane.actors.shared.rules.prompts",
    "devplane.actors.shared.sandbox.inventory",
    "devplane.actors.shared.sandbox.probe",
    "devplane.actors.shared.vendors.jsonfile",
    "devplane.actors.shared.worktrees.kept",
)
BOARD_PORT = 47831
PORTS_TRIED = 200


def listen(port: int) -> socket.socket:
    listener = socket.create_server(("127.0.0.1", port), backlog=256)
    listener.setblocking(False)
    return listener


def listen_for_board() -> socket.socket:
    fixed = fixed_port()
    for port in range(BOARD_PORT, BOARD_PORT + PORTS_TRIED) if fixed is None else [fixed]:
        try:
            return listen(port)
        except OSError as error:
            why = (
                "another program is using it" if error.errno == errno.EADDRINUSE else error.strerror
            )
    raise UserError(
        f"port {port} cannot be used: {why}. Set DEVPLANE_PORT to a free port"
        + ("." if fixed is None else ", or unset it to take the next free one.")
    )


def serve(
    home: Layout, forks: bool = sys.platform == "linux", inherited: Sequence[int] = ()
) -> None:
    """Actors are spawned unless it `forks`: macOS's frameworks do not survive a fork.

    The heir of a daemon that died has `inherited` its lock and its vault.
    """
    os.chdir(home.root)
    for descriptor in inherited:
        os.set_inheritable(descriptor, False)
    own_lock = inherited[0] if inherited else locks.acquire(home.supervisor_lock, patience=1)
    if own_lock is None:
        raise UserError("another daemon is running for this state folder")
    os.ftruncate(own_lock, 0)
    os.write(own_lock, str(os.getpid()).encode())
    home.status.unlink(missing_ok=True)
    # Every actor inherits this lock, so taking it means that an earlier daemon's have all gone.
    family_lock = locks.acquire(home.family_lock, patience=15)
    if family_lock is None:
        raise UserError("actors of an earlier daemon are still running. Run `devplane stop` first.")
    os.set_inheritable(family_lock, not forks)
    ensure_secrets(home)
    listeners = {"broker": listen(0), "board": listen_for_board()}
    url = f"http://127.0.0.1:{listeners['board'].getsockname()[1]}"
    port, otlp_url = listeners["broker"].getsockname()[1], otlp_port.url(otlp_port.reserve(home))
    announced = DaemonStatus(os.getpid(), port, url, [], otlp_url, build.fingerprint())
    for name in SHARED if forks else ():
        importlib.import_module(name)
    with contextlib.suppress(ImportError):  # each actor uses it if this Python has it
        importlib.import_module("ctypes")
    wanted = {"github": lambda: bool(opted_in(home))}
    gc.freeze()  # so that the collector does not copy the pages that the actors share
    memory = vault.opened(inherited[1]) if inherited else vault.create()
    held = listeners | dict.fromkeys(("work", "store", "notifier"), memory)
    Supervisor(home, ACTORS, held, announced, [own_lock], forks, wanted).run()


if __name__ == "__main__":
    logs.configure()
    try:
        serve(Layout(Path(sys.argv[1])), inherited=list(map(int, sys.argv[2:])))
    except UserError as error:
        sys.exit(str(error))
