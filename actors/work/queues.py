"""The landing queues: a person's requests to them, and one conductor for each base branch."""

import asyncio
import contextlib
import time
from collections import defaultdict

from msgspec.structs import replace

from devplane.actors.shared.system.stamps import digest
from devplane.actors.work.admission import landdesk
from devplane.actors.work.conductor import Conductor
from devplane.actors.work.effects.shell import Shell
from devplane.actors.work.machine import events as on
from devplane.actors.work.machine.advance import advance
from devplane.actors.work.piece import Advance, Piece
from devplane.broker.endpoint import Endpoint
from devplane.schemas.errors import UserError
from devplane.schemas.layout import Layout
from devplane.schemas.messages import LandWork, LoadQueues
from devplane.schemas.queue import Queue
from devplane.schemas.work.record import Work


class Queues:
    def __init__(
        self, pieces: dict[str, Piece], apply: Advance, bus: Endpoint, home: Layout, shell: Shell
    ) -> None:
        self._pieces, self._advance, self._bus, self._layout = pieces, apply, bus, home
        self._stored: dict[tuple[str, str], Queue] | None = None
        self._conductors: dict[tuple[str, str], Conductor] = {}
        self._asking, self._shell = asyncio.Lock(), shell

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
            conductor = Conductor(
                queue, self._pieces, self._advance, self._bus, self._layout, self._shell
            )
            self._conductors[place] = conductor
            self._bus.keep_running(conductor.run)
        return self._conductors[place]

    def notice(self, piece: Piece) -> None:
        place = landdesk.place_of(piece.work)
        if self._stored is not None and (piece.work.landing.is_due or place in self._conductors):
            self._conductor(place).notice(piece)

    async def ask(self, pieces: list[Piece], request: LandWork) -> dict[str, str]:
        """Of those that are named, all join or none. Returns why any others were left out."""
        async with self._asking, contextlib.AsyncExitStack() as held:
            answers = await asyncio.gather(*(self._admit(each.work, request) for each in pieces))
            joining, left_out = list[tuple[Piece, on.LandingAsked]](), dict[str, str]()
            places = defaultdict[tuple[str, str], list[Piece]](list)
            for piece, answer in zip(pieces, answers, strict=True):
                if isinstance(answer, on.LandingAsked):
                    joining.append((piece, answer))
                    places[piece.work.repository, answer.branch].append(piece)
                elif request.means == "work land --all":
                    left_out[piece.work.id] = str(answer)
                else:
                    raise answer
            for place, own in places.items():
                await held.enter_async_context((conductor := self._conductor(place)).boarding)
                await conductor.renew(own, request.environment)
            for piece, event in joining:
                async with piece.changing:
                    if piece.work.outcome != "landed":
                        piece.memory.environment = request.environment
                        ask = replace(event.ask, at=time.time())  # which is its place in the queue
                        await self._advance(piece, replace(event, ask=ask))
        return left_out

    async def _admit(self, work: Work, request: LandWork) -> on.LandingAsked | UserError:
        try:
            event = await asyncio.to_thread(landdesk.asking, work, request, self._layout)
            advance(work, event)
        except UserError as error:
            return error
        return event

    async def withdraw(self, pieces: list[Piece]) -> None:
        for piece in pieces:
            async with piece.changing:
                await self._advance(piece, on.Withdrawn())
