"""The telemetry port. It is chosen once and kept, since vendors' settings hold it."""

import contextlib
import os
import socket
import zlib

from devplane.schemas.errors import UserError
from devplane.schemas.layout import Layout

# Below the ports that work is given, and those that systems hand out at random.
FIRST_PORT, PORTS = 12_000, 8_000


def url(port: int) -> str:
    return f"http://127.0.0.1:{port}"


def kept(home: Layout) -> int | None:
    try:
        text = home.otlp_port.read_text("utf-8-sig", "replace").strip()
    except FileNotFoundError:
        return None
    if not (text.isascii() and text.isdigit() and 0 < int(text[:9]) < 65536):
        raise UserError(f"{home.otlp_port} does not hold a port number. Mend it, or remove it.")
    return int(text)


def choose(home: Layout) -> int:
    """The kept port, or the one that would be. A state folder made afresh gets the same again."""
    if port := kept(home):
        return port
    start = zlib.crc32(bytes(home.root))
    for step in range(PORTS):
        port = FIRST_PORT + (start + step) % PORTS
        with contextlib.suppress(OSError), socket.create_server(("127.0.0.1", port)):
            return port
    raise UserError(f"no port is free for telemetry. Write one into {home.otlp_port}.")


def reserve(home: Layout, port: int = 0) -> int:
    """Keep a port, unless one is kept already, and return whichever is."""
    if not home.otlp_port.exists():
        draft = home.otlp_port.with_suffix(f".{os.getpid()}.tmp")
        home.write(draft, f"{port or choose(home)}\n".encode())
        with contextlib.suppress(FileExistsError):  # of two racing commands, the first stands
            os.link(draft, home.otlp_port)
        draft.unlink()
    return choose(home)
