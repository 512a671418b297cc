"""The landing queues: a person's requests to them, and one conductor for each base branch."""

import asyncio
import contextlib

from devplane.actors.shared.system.stamps import digest
from devplane.actors.work.admission import landdesk
from devplane.actors.work.conductor import Conductor
from devplane.actors.work.machine import events as on
from devplane.actors.work.machine.advance import advance
from devplane.actors.work.piece import Advance, Piece
from devplane.broker.endpoint import Endpoint
from devplane.schemas.layout import Layout
from devplane.schemas.messages import LandWork, LoadQueues
from devplane.schemas.queue import Queue


class Queues:
    def __init__(
        self, pieces: dict[str, Piece], apply: Advance, bus: Endpoint, home: Layout
    ) -> None:
        self._pieces, self._advance, self._bus, self._layout = pieces, apply, bus, home
        self._stored: dict[tuple[str, str], Queue] | None = None
        self._conductors: dict[tuple[str, str], Conductor] = {}
        self._asking = asyncio.Lock()

    async def recover(self) -> None:
        """Once every piece is known."""
        queues = await self._bus.request(LoadQueues(), within=None)
        self._stored = {(each.repository, each.branch): each for each in queues}
        for place in [place for place, each in self._stored.items() if each.moving or each.entries]:
            self._conductor(place)
        for piece in self._pieces.values():
            self.notice(piece)

    def _conductor(self, place: tuple[str, str]) -> Conductor:
        if place not in self._conductors:
            queue = (self._stored or {}).get(place) or Queue(f"q-{digest(*place)[:12]}", *place)
            conductor = Conductor(queue, self._pieces, self._advance, self._bus, self._layout)
            self._conductors[place] = conductor
            self._bus.keep_running(conductor.run)
        return self._conductors[place]

    def notice(self, piece: Piece) -> None:
        place = landdesk.place_of(piece.work)
        if self._stored is not None and (piece.work.landing.is_due or place in self._conductors):
            self._conductor(place).notice(piece)

    async def ask(self, pieces: list[Piece], request: LandWork) -> None:
        """All of them join, or none."""
        async with self._asking, contextlib.AsyncExitStack() as held:
            looked = [piece.work for piece in pieces]
            events = await asyncio.to_thread(
                lambda: [landdesk.asking(work, request, self._layout) for work in looked]
            )
            places = [(w.repository, e.branch) for w, e in zip(looked, events, strict=True)]
            for work, event in zip(looked, events, strict=True):
                advance(work, event)
            for place in dict.fromkeys(places):
                await held.enter_async_context((conductor := self._conductor(place)).boarding)
                own = [piece for piece, at in zip(pieces, places, strict=True) if at == place]
                await conductor.renew(own, request.environment)
            for piece, event in zip(pieces, events, strict=True):
                async with piece.changing:
                    if piece.work.outcome != "landed":
                        piece.memory.environment = request.environment
                        await self._advance(piece, event)

    async def withdraw(self, pieces: list[Piece]) -> None:
        for piece in pieces:
            async with piece.changing:
                await self._advance(piece, on.Withdrawn())
