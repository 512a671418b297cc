"""The event stream. One loop looks for every page, and runs only while one is connected."""

import asyncio
import contextlib
import json
import logging
import time

from aiohttp import web

from devplane.actors.board.incoming import RefusedError
from devplane.actors.board.reads import read
from devplane.actors.board.snapshot import Snapshots
from devplane.actors.board.verdicts import Verdicts
from devplane.broker.endpoint import Endpoint
from devplane.schemas.errors import UserError
from devplane.schemas.layout import Layout

LEAST_SECONDS = 0.1  # telemetry can commit many times a second
MOST_SECONDS = 2  # a process dies, or a snooze ends, with no announcement
REST_FACTOR = 4
MAX_STREAMS = 32

log = logging.getLogger(__name__)


class Feed:
    def __init__(self, layout: Layout, bus: Endpoint) -> None:
        self._layout, self._bus = layout, bus
        self._changed = asyncio.Event()
        self.verdicts = Verdicts(layout, self.wake)
        self._topics: dict[str, str] = {}
        self._streams: set[asyncio.Event] = set()
        self._tasks: list[asyncio.Task[None]] = []
        self._closing = False

    def wake(self) -> None:
        self._changed.set()

    async def close(self, _: web.Application) -> None:
        self._closing = True
        self._tell_streams()

    async def stream(self, request: web.Request) -> web.StreamResponse:
        """Nothing is queued: a slow reader skips to the newest state."""
        if len(self._streams) >= MAX_STREAMS:
            raise RefusedError(429, f"{MAX_STREAMS} streams are open already. Close one.")
        response = web.StreamResponse(headers={"Content-Type": "text/event-stream"})
        looked, sent = self._join(), dict[str, str]()
        try:
            with contextlib.suppress(ConnectionError):
                await response.prepare(request)
                while await looked.wait() and not self._closing:
                    looked.clear()
                    news = [f'"{k}":{v}' for k, v in self._topics.items() if sent.get(k) != v]
                    sent = self._topics
                    event = "data: {" + ",".join(news) + "}" if news else ": unchanged"
                    await response.write(f"{event}\n\n".encode())
        finally:
            self._leave(looked)
        return response

    def _join(self) -> asyncio.Event:
        if not self._streams:
            self.verdicts.forget()
            loops = (self._keep_looking(), self.verdicts.keep_looking())
            self._tasks = [self._bus.spawn(each) for each in loops]
        self._streams.add(looked := asyncio.Event())
        self.wake()
        return looked

    def _leave(self, looked: asyncio.Event) -> None:
        self._streams.discard(looked)
        if not self._streams:
            self._topics = {}
            for task in self._tasks:
                task.cancel()

    def _tell_streams(self) -> None:
        for looked in self._streams:
            looked.set()

    async def _keep_looking(self) -> None:
        snapshots = Snapshots(self._layout, self.verdicts)
        while True:
            self._changed.clear()
            started = time.monotonic()
            self._topics = await self._look(snapshots)
            self.verdicts.watch([*snapshots.work.values()])
            self._tell_streams()
            rest = REST_FACTOR * (time.monotonic() - started)
            await asyncio.sleep(min(max(LEAST_SECONDS, rest), MOST_SECONDS))
            with contextlib.suppress(TimeoutError):
                await asyncio.wait_for(self._changed.wait(), MOST_SECONDS)

    async def _look(self, snapshots: Snapshots) -> dict[str, str]:
        """A page must be told when what it shows can no longer be kept current."""
        try:
            return await read(self._layout, snapshots.take) | {"trouble": "null"}
        except UserError as error:
            trouble = str(error)
        except Exception as error:
            log.exception("the board could not be brought up to date")
            trouble = f"the board actor failed: {error!r}. Its log has the details."
        return self._topics | {"trouble": json.dumps(trouble)}
