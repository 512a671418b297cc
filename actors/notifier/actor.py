"""The notifier actor: tells the desktop of each high or critical inbox item, once."""

import asyncio
import contextlib
import logging
import os
import time

from devplane.actors.notifier import desktop
from devplane.actors.notifier.pacing import Pacer
from devplane.actors.shared.inbox.items import inbox
from devplane.actors.shared.records.database import reading
from devplane.actors.shared.system.stamps import read_cache, write_cache
from devplane.broker.actor import Actor
from devplane.schemas.errors import UserError
from devplane.schemas.messages import Committed

LEAST_SECONDS, MOST_SECONDS = 1, 5

log = logging.getLogger(__name__)


class Notifier(Actor):
    async def start(self) -> None:
        if os.environ.get("DEVPLANE_NOTIFY", "").strip() != "0":
            self._changed = asyncio.Event()
            self.bus.subscribe(Committed, lambda _: self._changed.set())
            self.bus.keep_running(self._keep_telling)

    async def _keep_telling(self) -> None:
        pacer = Pacer(read_cache(self.layout.notified))
        while True:
            self._changed.clear()
            try:
                await self._tell(pacer)
            except (UserError, OSError) as error:
                log.error("the inbox cannot be read: %s", error)
            await asyncio.sleep(LEAST_SECONDS)
            with contextlib.suppress(TimeoutError):
                await asyncio.wait_for(self._changed.wait(), 0 if pacer.waiting else MOST_SECONDS)

    async def _tell(self, pacer: Pacer) -> None:
        with reading(self.layout.database) as reader:
            items = inbox(reader, self.layout, snoozed=True)
        before = set(pacer.told)
        notices = pacer.due(items, time.time())
        if before != set(pacer.told):
            write_cache(self.layout, self.layout.notified, pacer.told)
        for notice in notices:
            await desktop.show(notice.title, notice.body, notice.critical)
