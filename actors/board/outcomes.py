"""The routes that settle what becomes of work: land it, discard it, or bring it back."""

import secrets

from aiohttp import web

from devplane.actors.board.incoming import Body, RefusedError, body, refusing
from devplane.actors.board.reads import find_work
from devplane.actors.board.sending import REQUEST_SECONDS, environment
from devplane.actors.shared import moves
from devplane.broker.endpoint import Endpoint
from devplane.schemas.layout import Layout
from devplane.schemas.messages import CommandWork, LandWork, WithdrawWork
from devplane.schemas.work.record import Verb, Work


class Seen(Body):
    serial: int | None = None  # of the state that the person saw


class Outcomes:
    def __init__(self, layout: Layout, bus: Endpoint) -> None:
        self._layout, self._bus = layout, bus

    async def settle(self, request: web.Request) -> web.Response:
        seen, verb = await body(request, Seen), request.match_info["verb"]
        work = await find_work(self._layout, request.match_info["id"])
        serial = work.serial if seen.serial is None else seen.serial
        with refusing(409):
            if verb == "land":
                await self._land(work, serial)
            elif verb == "unqueue":
                await self._unqueue(work)
            else:
                move: Verb = "restore" if verb == "restore" else "finish"
                key, force = secrets.token_hex(4), verb == "discard"
                command = CommandWork(key, work.id, move, environment(), force=force, serial=serial)
                await self._bus.request(command, within=REQUEST_SECONDS)
        work = await find_work(self._layout, work.id)
        return web.json_response({"ok": True, "id": work.id, "phase": work.phase})

    async def _land(self, work: Work, serial: int) -> None:
        moves.require_as_seen(work, serial)
        if why := moves.refusal_to_land_as_it_is(work):
            raise RefusedError(409, why)
        asked = LandWork([work.id], "work land", environment(), serial=serial)
        for why in (await self._bus.request(asked, within=REQUEST_SECONDS)).values():
            raise RefusedError(409, why)

    async def _unqueue(self, work: Work) -> None:
        moves.require(work, "withdraw")
        await self._bus.request(WithdrawWork([work.id]), within=REQUEST_SECONDS)
        if (await find_work(self._layout, work.id)).outcome == "landed":
            raise RefusedError(409, f"{work.id} has landed already")
