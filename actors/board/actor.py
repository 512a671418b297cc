"""The board actor: read-only routes behind the bearer token."""

import asyncio
import hmac
import socket
from collections.abc import Callable
from dataclasses import asdict

from aiohttp import web
from aiohttp.typedefs import Handler

from devplane.actors.database import Reader, reading
from devplane.actors.inbox import inbox
from devplane.actors.views import work_view
from devplane.actors.watching.sessions import current, session_view
from devplane.broker.actor import Actor
from devplane.schemas.errors import UserError

OPEN_PATHS = ("/healthz",)
MAX_DECISIONS = 1_000


class Board(Actor):
    async def start(self) -> None:
        listener = socket.socket(fileno=self.launch.listeners[self.launch.name])
        listener.set_inheritable(False)
        port = listener.getsockname()[1]
        self._hosts = (f"127.0.0.1:{port}", f"localhost:{port}")
        self._credential = b"Bearer " + self.layout.token.read_bytes().strip()
        application = web.Application(middlewares=[self._guard])
        application.add_routes(
            [
                web.get("/healthz", self._health),
                web.get("/api/inbox", self._inbox),
                web.get("/api/sessions", self._sessions),
                web.get("/api/decisions", self._decisions),
                web.get("/api/work", self._work_list),
                web.get("/api/work/{id}", self._work),
            ]
        )
        self._runner = web.AppRunner(application, access_log=None, shutdown_timeout=1)
        await self._runner.setup()
        await web.SockSite(self._runner, listener).start()

    async def stop(self) -> None:
        await self._runner.cleanup()

    @web.middleware
    async def _guard(self, request: web.Request, handler: Handler) -> web.StreamResponse:
        # A web page can reach loopback under a name of its own.
        origin = request.headers.get("Origin", f"http://{request.host}")
        if request.host not in self._hosts or origin.removeprefix("http://") not in self._hosts:
            return web.json_response({"error": "only 127.0.0.1 is served"}, status=403)
        given = request.headers.get("Authorization", "").encode("utf-8", "replace")
        if request.path not in OPEN_PATHS and not hmac.compare_digest(given, self._credential):
            error = {"error": "send the token from Devplane's state folder as a bearer token"}
            return web.json_response(error, status=401, headers={"WWW-Authenticate": "Bearer"})
        return await handler(request)

    async def _read(self, query: Callable[[Reader], object], status: int = 503) -> web.Response:
        def run() -> object:
            with reading(self.layout.database) as reader:
                return query(reader)

        try:
            return web.json_response(await asyncio.to_thread(run))
        except UserError as error:
            return web.json_response({"error": str(error)}, status=status)

    async def _health(self, _: web.Request) -> web.Response:
        return web.json_response({"ok": True, "service": "devplane"})

    async def _inbox(self, _: web.Request) -> web.Response:
        return await self._read(
            lambda reader: [asdict(item) for item in inbox(reader, self.layout)]
        )

    async def _sessions(self, _: web.Request) -> web.Response:
        def views(reader: Reader) -> object:
            return list(
                map(session_view, current(reader, self.layout, reader.work("active"), True))
            )

        return await self._read(views)

    async def _decisions(self, request: web.Request) -> web.Response:
        limit = request.query.get("limit", "100")
        if not (
            limit.isascii() and limit.isdigit() and len(limit) < 9 and int(limit) <= MAX_DECISIONS
        ):
            return web.json_response({"error": f"limit runs from 0 to {MAX_DECISIONS}"}, status=400)
        return await self._read(
            lambda reader: [asdict(row) for row in reader.decisions(int(limit))]
        )

    async def _work_list(self, _: web.Request) -> web.Response:
        return await self._read(lambda reader: [work_view(w, self.layout) for w in reader.work()])

    async def _work(self, request: web.Request) -> web.Response:
        prefix = request.match_info["id"]
        return await self._read(
            lambda reader: work_view(reader.find_work(prefix), self.layout), 404
        )
