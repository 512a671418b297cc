"""A block of ports for each worktree. Work that is only queued has none yet."""

import contextlib
import socket
from collections.abc import Callable, Iterable, Iterator

from devplane.schemas.errors import UserError
from devplane.schemas.work.record import Work

PORT_BLOCK = 20
PORTS = range(20_000, 32_000, PORT_BLOCK)  # below the range from which systems hand ports out


class Ports:
    def __init__(self, everything: Callable[[], Iterable[Work]]) -> None:
        self._everything, self._promised = everything, set[int]()

    @contextlib.contextmanager
    def given(self, work: Work) -> Iterator[Work]:
        """With a block, if it needs one now. No other work gets that while this is being stored."""
        first = self._free() if _lacks_ports(work) else 0
        self._promised.add(first)
        try:
            yield work.with_checkout(port_base=first) if first else work
        finally:
            self._promised.discard(first)

    def _free(self) -> int:
        """The start of a block that no other worktree has, and in which nothing listens. Or 0."""
        taken = self._promised | {each.checkout.port_base for each in self._everything()}
        left = (first for first in PORTS if first not in taken)
        return next((n for n in left if all(map(_is_free, range(n, n + PORT_BLOCK)))), 0)


def require_ports(work: Work) -> None:
    if _lacks_ports(work):
        raise UserError(
            f"all {len(PORTS)} blocks of ports are taken. Run `devplane work finish` on old work, "
            "then try again."
        )


def _lacks_ports(work: Work) -> bool:
    return work.stage in ("prepare", "restore") and not work.checkout.port_base


def _is_free(port: int) -> bool:
    with socket.socket() as probe:
        try:
            probe.bind(("127.0.0.1", port))
        except OSError:
            return False
    return True
