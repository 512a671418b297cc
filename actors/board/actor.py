"""The board actor: serves the page, the API and the event stream on the supervisor's socket."""

import socket

from aiohttp import web

from devplane.actors.board.feed import Feed
from devplane.actors.board.guard import Guard, add_headers
from devplane.actors.board.incoming import MAX_BODY
from devplane.actors.board.routes import routes
from devplane.broker.actor import Actor
from devplane.schemas.messages import Committed


class Board(Actor):
    async def start(self) -> None:
        listener = socket.socket(fileno=self.launch.listeners[self.launch.name])
        listener.set_inheritable(False)
        guard = Guard(listener.getsockname()[1], self.layout.token.read_bytes().strip())
        feed = Feed(self.layout, self.bus)
        self.bus.subscribe(Committed, lambda _: feed.wake())
        application = web.Application(middlewares=[guard.check], client_max_size=MAX_BODY)
        application.on_response_prepare.append(add_headers)
        application.on_shutdown.append(feed.close)
        application.add_routes(routes(self.layout, self.bus, guard, feed))
        self._runner = web.AppRunner(
            application, access_log=None, shutdown_timeout=1, handler_cancellation=True
        )
        await self._runner.setup()
        await web.SockSite(self._runner, listener).start()

    async def stop(self) -> None:
        await self._runner.cleanup()
