"""The doors through which one sandboxed command reaches the proxy, for as long as it runs."""

import asyncio
import contextlib
import itertools
import os
import resource
import secrets
import socket
import subprocess
import sys
from collections.abc import Awaitable, Callable
from functools import partial
from pathlib import Path
from urllib.parse import urlsplit

import h11

from devplane.actors.shared.projects.repository import load_machine_file
from devplane.actors.shared.sandbox import installations
from devplane.actors.shared.sandbox.network.allowed import (
    Allowed,
    HostList,
    OnRefusal,
    Place,
    place_of,
)
from devplane.actors.shared.sandbox.network.dialling import CERTIFICATES, Dialler
from devplane.actors.shared.sandbox.network.exchange import Stream
from devplane.actors.shared.sandbox.network.proxy import USER, Gateway, Proxy
from devplane.actors.shared.sandbox.walls import Mount, Walls
from devplane.actors.shared.system.programs import find_program
from devplane.actors.shared.system.stamps import stamp
from devplane.schemas.errors import UserError
from devplane.schemas.hosts import EVERYTHING
from devplane.schemas.layout import Layout

DOORMAN = str(Path(__file__).with_name("doorman.py"))
HERE, FIRST_PORT = "127.0.0.1", 19_900  # below the ports that work is given
MAX_CONNECTIONS, DESCRIPTORS = 256, 8_192
PROXIES = ("http_proxy", "https_proxy", "all_proxy")
QUIET_NODE = "--disable-warning=UNDICI-EHPA"
Handler = Callable[[Stream], Awaitable[None]]


class WayOut:
    """Admit what is needed, have it `fit` the walls, and then `open` it."""

    def __init__(
        self,
        home: Layout,
        narrowing: list[str] | None,
        given: dict[str, str],
        has_own_loopback: bool,
        on_refusal: OnRefusal,
    ) -> None:
        self._home, self._given, self._read = home, given, stamp(str(home.machine_policy))
        self._allowed = Allowed(
            HostList(load_machine_file(home).sandbox.hosts),
            HostList([EVERYTHING] if narrowing is None else narrowing),
        )
        self._is_open = self._allowed.machine.is_open and self._allowed.repository.is_open
        self._is_inside = has_own_loopback and not self._is_open
        self._password = "" if self._is_inside else secrets.token_hex(16)
        self.proxy = Proxy(self._now_allowed, Dialler(given), on_refusal, self._password)
        self._doors: dict[Place, Handler] = {}
        self._listeners: list[socket.socket] = []
        self._servers: list[asyncio.Server] = []
        self._tasks: set[asyncio.Task[None]] = set()
        self._hatch: socket.socket | None = None

    def _now_allowed(self) -> Allowed:
        """A host that the person adds is admitted at once. A broken file changes nothing."""
        if (now := stamp(str(self._home.machine_policy))) != self._read:
            with contextlib.suppress(UserError):
                self._allowed.machine = HostList(load_machine_file(self._home).sandbox.hosts)
            self._read = now
        return self._allowed

    def admit(self, names: list[str]) -> None:
        self._allowed.provider.places |= HostList(names).places

    def admit_url(self, url: str) -> None:
        """One that the person set."""
        with contextlib.suppress(ValueError):
            self._allowed.chosen.add(place_of(urlsplit(url)))

    def hold_key(self, url: str, key: str, routes: dict[str, str] | None = None) -> tuple[str, str]:
        """The base URL and the key that the sandbox gets in place of these."""
        try:
            self._allowed.chosen.add(place_of(parts := urlsplit(url)))
            if parts.scheme not in ("http", "https"):
                raise ValueError
        except ValueError:
            raise UserError("an agent's base URL must start with http:// or https://") from None
        known = (p for p, each in self.proxy.gateways.items() if each.url[:2] == parts[:2])
        if not (port := next(known, 0)):
            gateway = Gateway(parts)
            port = self._door(partial(self.proxy.as_provider, gateway))
            self.proxy.gateways[port] = gateway
        self.proxy.gateways[port].routes |= routes or {}
        inside = parts._replace(scheme="http", netloc=f"{HERE}:{port}")
        return inside.geturl(), self.proxy.gateways[port].stand_in(key)

    def _door(self, handler: Handler) -> int:
        if self._is_inside:
            taken = {port for _, port in [*self._doors, *self._allowed.on_loopback()]}
            port = next(each for each in itertools.count(FIRST_PORT) if each not in taken)
        else:
            self._listeners.append(socket.create_server((HERE, 0), backlog=MAX_CONNECTIONS))
            port = self._listeners[-1].getsockname()[1]
        self._doors[HERE, port] = handler
        return port

    def fit(self, walls: Walls, folder: Path) -> list[str]:
        """Returns what goes before the command. `folder` is one that the sandbox cannot write."""
        walls.network, given = self._is_open, self._given
        for name in CERTIFICATES:
            if os.path.isabs(path := given.get(name, "")) and os.path.isfile(path):
                walls.environment[name] = path
                walls.show([Mount(os.path.realpath(path), path)])
        if self._is_open:
            names = [each for name in (*PROXIES, "no_proxy") for each in (name, name.upper())]
            walls.environment |= {name: given[name] for name in names if name in given}
            return []
        login = f"{USER}:{self._password}@" * bool(self._password)
        variables = dict.fromkeys(
            PROXIES, f"http://{login}{HERE}:{self._door(self.proxy.as_proxy)}"
        )
        variables["no_proxy"] = "localhost,127.0.0.1,::1"
        walls.environment |= variables | {name.upper(): url for name, url in variables.items()}
        walls.environment |= dict.fromkeys(
            ("YARN_HTTP_PROXY", "YARN_HTTPS_PROXY"), variables[PROXIES[0]]
        )
        walls.environment |= _for_node(given)
        walls.ports = [port for _, port in [*self._doors, *self._allowed.on_loopback()]]
        if not self._is_inside:
            return []
        for place in self._allowed.on_loopback():
            self._doors.setdefault(place, partial(self.proxy.as_server, place))
        python, hatch = os.path.realpath(sys.executable), str(self._make_hatch(folder))
        walls.show([*installations.needs(python), Mount(DOORMAN, DOORMAN), Mount(hatch, hatch)])
        places = " ".join(f"{address}:{port}" for address, port in self._doors)
        return [python, "-I", "-S", DOORMAN, hatch, places]

    def _make_hatch(self, folder: Path) -> Path:
        (path := folder / "hatch.sock").unlink(missing_ok=True)
        self._hatch, held = socket.socket(socket.AF_UNIX, socket.SOCK_SEQPACKET), os.open(folder, 0)
        try:
            self._hatch.bind(f"/proc/self/fd/{held}/{path.name}")  # its own path may be too long
        finally:
            os.close(held)
        self._hatch.listen(1)
        return path

    def open(self) -> None:
        soft, hard = resource.getrlimit(resource.RLIMIT_NOFILE)
        with contextlib.suppress(ValueError, OSError):
            most = DESCRIPTORS if hard == resource.RLIM_INFINITY else min(hard, DESCRIPTORS)
            resource.setrlimit(resource.RLIMIT_NOFILE, (max(soft, most), hard))
        self._spawn(self._serve())

    def _spawn(self, running: Awaitable[None]) -> None:
        self._tasks.add(task := asyncio.ensure_future(running))
        task.add_done_callback(self._tasks.discard)

    async def _serve(self) -> None:
        if self._hatch:  # only once, and so only from the doorman
            with self._hatch as hatch:
                hatch.setblocking(False)
                await _readable(hatch)
                doorman = hatch.accept()[0]
            with doorman:
                while await _readable(doorman) and (handed := socket.recv_fds(doorman, 1, 1)[1]):
                    os.set_inheritable(handed[0], False)
                    self._listeners.append(socket.socket(fileno=handed[0]))
        while self._listeners:
            listener = self._listeners.pop()
            accept = partial(self._accept, self._doors[listener.getsockname()[:2]])
            self._servers.append(
                await asyncio.start_server(accept, sock=listener, backlog=MAX_CONNECTIONS)
            )

    def _accept(
        self, handler: Handler, reader: asyncio.StreamReader, writer: asyncio.StreamWriter
    ) -> None:
        if len(self._tasks) > MAX_CONNECTIONS:
            return writer.close()
        self._spawn(_answer(handler, Stream(reader, writer)))

    async def close(self) -> None:
        for server in self._servers:
            server.close()
        for listener in self._listeners:
            listener.close()
        for task in self._tasks:
            task.cancel()
        await asyncio.gather(*self._tasks, return_exceptions=True)
        if self._hatch:
            self._hatch.close()


def _for_node(given: dict[str, str]) -> dict[str, str]:
    """Its `fetch` uses no proxy unless told to, and is then noisy. An old Node knows neither."""
    with contextlib.suppress(OSError, subprocess.SubprocessError):
        if node := find_program("node", given):
            asking = [node, QUIET_NODE, "--version"]
            subprocess.run(asking, cwd="/", env=given, capture_output=True, timeout=10, check=True)
            return {"NODE_USE_ENV_PROXY": "1", "NODE_OPTIONS": QUIET_NODE}
    return {}


async def _answer(handler: Handler, stream: Stream) -> None:
    # Whatever the sandbox sends, only its own connection ends.
    endings = OSError, RuntimeError, ValueError, h11.ProtocolError
    with contextlib.closing(stream), contextlib.suppress(*endings):
        await handler(stream)


async def _readable(connection: socket.socket) -> bool:
    loop, ready = asyncio.get_running_loop(), asyncio.Event()
    loop.add_reader(connection.fileno(), ready.set)
    try:
        return await ready.wait()
    finally:
        loop.remove_reader(connection.fileno())
