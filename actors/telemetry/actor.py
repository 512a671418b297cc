"""The telemetry actor: receives what agents export, and keeps Claude Code's list fresh."""

import asyncio
import contextlib
import gc
import os
import time

from aiohttp import web

from devplane.actors.shared.sessions import gaps, roster
from devplane.actors.shared.vendors import otlp_port
from devplane.actors.telemetry.receiver import Receiver
from devplane.broker.actor import Actor
from devplane.schemas.errors import UserError
from devplane.schemas.messages import Committed, RecordGap, RecordMeasures
from devplane.schemas.observations import Measure, Observation

BATCH = 1_000  # rows in one transaction, which a decision's record may have to wait for
STORE_SECONDS, REBIND_SECONDS = 5, 2
ROSTER_SECONDS, BLIND_ROSTER_SECONDS = 2, 120


class Telemetry(Actor):
    async def start(self) -> None:
        with contextlib.suppress(OSError):
            os.nice(5)  # a flood takes only the processor time that no hook wants
        gc.set_threshold(200_000)  # a body is many small objects, none of them in a cycle
        self._storing = asyncio.Semaphore(2)
        server = web.Server(
            Receiver(self._keep).handle, access_log=None, auto_decompress=False, lingering_time=2
        )
        self._runner = web.ServerRunner(server, shutdown_timeout=1)
        await self._runner.setup()
        if not await self._listen():
            self.bus.keep_running(self._keep_trying)
        self.bus.keep_running(self._keep_roster)

    async def stop(self) -> None:
        await self._runner.cleanup()

    async def _listen(self) -> bool:
        """A port that is taken must not keep the rest of the daemon from running."""
        port = otlp_port.reserve(self.layout)
        site = web.TCPSite(self._runner, "127.0.0.1", port)
        try:
            await site.start()
        except OSError as error:
            await site.stop()
            trouble = (
                f"the telemetry port {port} cannot be used: {os.strerror(error.errno or 0)}. Free "
                f"it, or remove {self.layout.otlp_port}, restart, and connect each agent again."
            )
            self.layout.write(
                self.layout.port_trouble, trouble.encode("utf-8", "replace"), durable=False
            )
            return False
        self.layout.remove(self.layout.port_trouble)
        self._gap = RecordGap(gaps.last(self.layout).until, time.time())
        with contextlib.suppress(OSError):  # a full disk
            gaps.begin(self.layout, self._gap.end)
        self.bus.keep_running(self._keep_beating)
        return True

    async def _keep_beating(self) -> None:
        await self.bus.request(self._gap, within=None)
        while True:
            gaps.beat(self.layout)
            await asyncio.sleep(gaps.BEAT_SECONDS)

    async def _keep_trying(self) -> None:
        await asyncio.sleep(REBIND_SECONDS)
        while not await self._listen():  # noqa: ASYNC110
            await asyncio.sleep(REBIND_SECONDS)

    async def _keep(self, measures: list[Measure], answers: list[Observation]) -> None:
        """Returns once all is committed, so an exporter sends again whatever is not."""
        try:
            async with asyncio.timeout(STORE_SECONDS):
                await self._storing.acquire()
        except TimeoutError:
            raise UserError("the store is behind") from None
        try:
            for at in range(0, max(len(measures), len(answers)), BATCH):
                batch = RecordMeasures(measures[at : at + BATCH], answers[at : at + BATCH])
                await self.bus.request(batch, STORE_SECONDS)
        finally:
            self._storing.release()

    async def _keep_roster(self) -> None:
        while True:
            started = time.monotonic()
            if await asyncio.to_thread(roster.refresh, self.layout, BLIND_ROSTER_SECONDS):
                self.bus.publish(Committed())
            await asyncio.sleep(max(ROSTER_SECONDS, 10 * (time.monotonic() - started)))
