"""Waiting in the scheduler's line of gates."""

import asyncio
import contextlib
from collections.abc import AsyncIterator, Awaitable, Callable

from devplane.actors.shared.projects.repository import load_machine_file
from devplane.actors.shared.system import capacity
from devplane.actors.work.scheduler.gateline import GateLine
from devplane.schemas.layout import Layout


class GateSlots:
    def __init__(self, home: Layout) -> None:
        self._home, self._line, self._moved = home, GateLine(), asyncio.Event()

    @contextlib.asynccontextmanager
    async def taken(self, on_wait: Callable[[], Awaitable[None]] | None) -> AsyncIterator[None]:
        """With no `on_wait`, the gate is running already."""
        ticket = self._line.join(is_running=on_wait is None)
        try:
            if on_wait:
                limit = load_machine_file(self._home).capacity.gates or capacity.gates()
                if not self._line.may_run(ticket, limit):
                    await on_wait()
                while not self._line.may_run(ticket, limit):
                    await self._moved.wait()
            yield
        finally:
            self._line.leave(ticket)
            moved, self._moved = self._moved, asyncio.Event()
            moved.set()
