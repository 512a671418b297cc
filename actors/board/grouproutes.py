"""The routes of the landing queue, of runs and of rivals."""

import asyncio

from aiohttp import web

from devplane.actors.board import groups
from devplane.actors.board.feed import Feed
from devplane.actors.board.incoming import Body, RefusedError, body
from devplane.actors.board.reads import find_work, read
from devplane.actors.board.sending import ask, environment
from devplane.actors.shared import moves
from devplane.broker.endpoint import Endpoint
from devplane.schemas.layout import Layout
from devplane.schemas.messages import CallOff, PickWork


class Pick(Body):
    serial: int | None = None  # of the state that the person saw


class GroupRoutes:
    def __init__(self, layout: Layout, bus: Endpoint, feed: Feed) -> None:
        self._layout, self._bus, self._feed = layout, bus, feed

    async def runs(self, _: web.Request) -> web.Response:
        return web.json_response(await read(self._layout, groups.runs))

    async def run(self, request: web.Request) -> web.Response:
        given = request.match_info["id"], self._feed.verdicts, self._layout
        return web.json_response(await read(self._layout, lambda r: groups.run(r, *given)))

    async def rivals(self, request: web.Request) -> web.Response:
        work = await find_work(self._layout, request.match_info["id"])
        rivals = await read(self._layout, lambda reader: groups.rivals_of(reader, work))
        return web.json_response(await asyncio.to_thread(groups.comparison, rivals, self._layout))

    async def pick(self, request: web.Request) -> web.Response:
        seen = (await body(request, Pick)).serial
        work = await find_work(self._layout, request.match_info["id"])
        await ask(self._bus, PickWork(work.id, environment(), seen))
        return web.json_response({"ok": True, "id": work.id})

    async def call_off(self, request: web.Request) -> web.Response:
        await body(request, Body)
        run_id = request.match_info["id"]
        own = await read(self._layout, lambda reader: groups.require_run(reader, run_id))
        going = [each.id for each in reversed(own) if not moves.refusal(each, "call_off")]
        if not going:
            raise RefusedError(409, "nothing of this run is under way")
        await ask(self._bus, CallOff(going))
        return web.json_response({"ok": True, "id": run_id})
