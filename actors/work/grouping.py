"""Keeps runs, dependencies and rivals moving: looks at them after each change, and acts."""

import asyncio
import contextlib
import time

from devplane.actors.shared import moves, ranking
from devplane.actors.work.groups.look import look
from devplane.actors.work.machine import events as on
from devplane.actors.work.piece import Advance, Piece, let_changes_gather
from devplane.broker.endpoint import Endpoint
from devplane.schemas.errors import UserError
from devplane.schemas.messages import LandWork, LoadWork
from devplane.schemas.work.record import Work

LOOK_SECONDS = 5  # for `--until`


class Grouping:
    def __init__(self, pieces: dict[str, Piece], apply: Advance, bus: Endpoint) -> None:
        self._pieces, self._advance, self._bus = pieces, apply, bus
        self._gone: dict[str, Work] = {}  # finished work that open work still refers to
        self._runs: set[str] = set()  # whose finished work is among that
        self._woken, self.looking = asyncio.Event(), asyncio.Lock()

    def notice(self, work: Work) -> None:
        if work.removed and (work.is_grouped or work.id in self._gone):
            self._gone[work.id] = work
        self._woken.set()

    async def run(self) -> None:
        while True:
            self._woken.clear()
            has_any = await self.settle()
            await let_changes_gather(self._pieces)
            with contextlib.suppress(TimeoutError):
                await asyncio.wait_for(self._woken.wait(), LOOK_SECONDS if has_any else None)

    async def settle(self) -> bool:
        """Until nothing more is due. Returns whether any work is in a group."""
        async with self.looking:
            while works := await self._works():
                changed = [await self.tell(*each) for each in look(works, time.time())]
                if not any(changed):
                    return True
            self._gone.clear()
            self._runs.clear()
            return False

    async def tell(self, work_id: str, event: on.OfGroup) -> bool:
        """Whether that changed it."""
        if not (piece := self._pieces.get(work_id)):
            return False
        async with piece.changing:
            before = piece.work
            await self._advance(piece, event)
            return piece.work is not before

    async def _works(self) -> dict[str, Work]:
        grouped = [each.work.group for each in self._pieces.values() if each.work.is_grouped]
        if not grouped:
            return {}
        for run in {g.run.id for g in grouped if g.run and g.run.budget_usd} - self._runs:
            await self._load(LoadWork(run=run))
            self._runs.add(run)
        named = {
            n for g in grouped for ids in (g.rivalry.ids, *(e.ids for e in g.needs)) for n in ids
        }
        for work_id in named - self._pieces.keys() - self._gone.keys():
            await self._load(LoadWork(work_id))
        return self._gone | {name: each.work for name, each in self._pieces.items()}

    async def _load(self, request: LoadWork) -> None:
        found = await self._bus.request(request, within=None)
        self._gone |= {each.id: each for each in found if each.id not in self._pieces}

    async def pick(self, work: Work) -> None:
        async with self.looking:
            others = await self._rivals_of(work)
            if not others:
                raise UserError(f"{work.id} has no rivals. Give `work start` several --agent.")
            moves.require(work, "pick", others)
            for each in others:
                await self.tell(each.id, on.Lost(work.id))
            moves.require(work, "pick", await self._rivals_of(work))  # one may have just landed
            await self.tell(work.id, on.Picked())
        await self.settle()

    async def _rivals_of(self, work: Work) -> list[Work]:
        works = await self._works()
        return [works[each] for each in work.group.rivalry.ids if each != work.id and each in works]

    async def outranked(self, asked: list[Work], request: LandWork) -> dict[str, str]:
        """Of rivals, exactly one lands. Returns those that `--all` leaves out, with the reason."""
        left_out, ids = {}, {each.id for each in asked}
        for work in (each for each in asked if each.group.rivalry.ids and not request.force):
            others = await self._rivals_of(work)
            try:
                moves.require(work, "pick", others)
                for each in (w for w in others if w.landing.is_due):
                    raise UserError(f"its rival {each.id} is to land. Use `devplane work pick`.")
                together = ranking.ranked([work, *(each for each in others if each.id in ids)])
                if together[0] is not work:
                    raise UserError(f"only one of rivals lands, and {together[0].id} ranks higher")
            except UserError as error:
                if request.means != "work land --all":
                    raise UserError(f"{work.id} may not land: {error}") from None
                left_out[work.id] = str(error)
        return left_out
