"""What `connect` did, so that `disconnect` can undo exactly that and a missing hook is noticed."""

import json
from dataclasses import dataclass, field

from msgspec import convert, to_builtins

from devplane.schemas.layout import Layout


@dataclass
class Connection:
    vendor: str
    files: list[str]  # the one with the hooks first; see situation.user_settings
    created: list[str] = field(default_factory=list)  # files that did not exist
    were_empty: list[list[str]] = field(default_factory=list)  # containers in the hooks' file
    written: dict[str, object] = field(default_factory=dict)  # telemetry settings
    replaced: dict[str, object] = field(default_factory=dict)  # what some of those held before


def load(home: Layout) -> list[Connection]:
    """A record that cannot be read is none: the hooks carry a mark of their own."""
    try:
        return convert(json.loads(home.connections.read_bytes()), list[Connection])
    except (OSError, ValueError):
        return []


def save(home: Layout, connection: Connection, connected: bool) -> None:
    kept = [each for each in load(home) if each.files[:1] != connection.files[:1]]
    kept += [connection] * connected
    if kept != load(home):
        home.write(home.connections, json.dumps(list(map(to_builtins, kept))).encode())
