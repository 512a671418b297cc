"""A piece of work, with what the work actor holds for it."""

import asyncio
from collections.abc import Awaitable, Callable
from dataclasses import dataclass, field

from devplane.actors.work.effects.stages import Memory
from devplane.actors.work.machine.events import Event
from devplane.schemas.work.record import Work

GATHER_SECONDS = 0.0004  # for each piece: about twenty times what a look at it costs


@dataclass
class Piece:
    work: Work
    memory: Memory = field(default_factory=Memory)
    changing: asyncio.Lock = field(default_factory=asyncio.Lock)
    serial: int = -1  # of the stage that `task` carries out
    task: asyncio.Task[None] | None = None
    alarm: asyncio.Task[None] | None = None
    answers: dict[str, asyncio.Future[bool | None]] = field(default_factory=dict)
    moved: asyncio.Event = field(default_factory=asyncio.Event)  # replaced at each change

    def become(self, work: Work) -> None:
        self.work, moved, self.moved = work, self.moved, asyncio.Event()
        moved.set()

    async def until(self, holds: Callable[[Work], bool]) -> None:
        while not holds(self.work):
            await self.moved.wait()

    async def released(self) -> None:
        """Work that has just stopped takes no move until its agent has left."""
        await self.until(lambda work: work.stage != "release")


async def let_changes_gather(pieces: dict[str, Piece]) -> None:
    """After a look at every piece. One for each change would cost the square of their number."""
    await asyncio.sleep(len(pieces) * GATHER_SECONDS)


Advance = Callable[[Piece, Event], Awaitable[None]]  # for whoever holds `changing`
