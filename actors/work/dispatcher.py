"""Carrying out the scheduler's orders, whenever work changes or a park ends."""

import asyncio
import contextlib
import time

from devplane.actors.shared.system import capacity
from devplane.actors.shared.system.wakefulness import Wakefulness
from devplane.actors.work.admission.shells import for_one_of_many
from devplane.actors.work.machine import events as on
from devplane.actors.work.piece import Advance, Piece, let_changes_gather
from devplane.actors.work.scheduler import orders, pauses
from devplane.schemas.work.record import Work

LOOK_SECONDS = 5  # at the wall clock, which runs on while a laptop sleeps


class Dispatcher:
    def __init__(self, pieces: dict[str, Piece], advance: Advance) -> None:
        self._pieces, self._advance = pieces, advance
        self.deciding = asyncio.Lock()  # taken before any piece's own
        self._changed, self._wakefulness = asyncio.Event(), Wakefulness()
        self._most_alive = 2 * capacity.agents()

    def _everything(self) -> list[Work]:
        return [piece.work for piece in self._pieces.values()]

    def notice(self) -> None:
        self._changed.set()

    async def run(self) -> None:
        while True:
            self._changed.clear()
            await self.dispatch()
            everything = self._everything()
            self._wakefulness.want(orders.must_stay_awake(everything))
            await let_changes_gather(self._pieces)
            waking = pauses.next_waking(everything)
            left = LOOK_SECONDS if waking is None else min(waking - time.time(), LOOK_SECONDS)
            with contextlib.suppress(TimeoutError):
                await asyncio.wait_for(self._changed.wait(), left)

    async def dispatch(self) -> None:
        async with self.deciding:
            while order := orders.next_order(self._everything(), time.time(), self._most_alive):
                await self._tell(self._pieces[order[0].id], order[1])

    async def unpause(self, agent: str, shell: dict[str, str]) -> None:
        """For whoever holds `deciding`. All of it goes on, or the rest would pause it again."""
        for work in pauses.companions(self._everything(), agent):
            piece = self._pieces[work.id]
            await piece.released()
            piece.memory.environment = for_one_of_many(work, piece.memory.environment, shell)
            await self._tell(piece, on.Unpaused(piece.work.serial))

    async def _tell(self, piece: Piece, event: on.Event) -> None:
        async with piece.changing:
            await self._advance(piece, event)
