"""The notifier actor: tells the desktop of each urgent inbox item, and of a run's end."""

import asyncio
import contextlib
import logging
import os
import time

from devplane.actors.notifier import desktop, runs
from devplane.actors.notifier.pacing import Pacer
from devplane.actors.shared.inbox.items import inbox
from devplane.actors.shared.records.database import OF_RUN, OPEN_WORK, reading
from devplane.actors.shared.survivors import Survivor
from devplane.actors.shared.system.stamps import read_cache, write_cache
from devplane.schemas.errors import UserError
from devplane.schemas.messages import Committed

LEAST_SECONDS, MOST_SECONDS = 1, 5

log = logging.getLogger(__name__)


class Notifier(Survivor):
    async def start(self) -> None:
        if os.environ.get("DEVPLANE_NOTIFY", "").strip() != "0":
            self._changed = asyncio.Event()
            self.bus.subscribe(Committed, lambda _: self._changed.set())
            self.bus.keep_running(self._keep_telling)

    async def _keep_telling(self) -> None:
        pacer = Pacer(read_cache(self.layout.notified))
        endings = runs.Endings(read_cache(self.layout.runs_seen))
        while True:
            self._changed.clear()
            try:
                await self._tell(pacer, endings)
            except (UserError, OSError) as error:
                log.error("the inbox cannot be read: %s", error)
            await asyncio.sleep(LEAST_SECONDS)
            longest = 0 if pacer.waiting or endings.resting else MOST_SECONDS
            with contextlib.suppress(TimeoutError):
                await asyncio.wait_for(self._changed.wait(), longest)

    async def _tell(self, pacer: Pacer, endings: runs.Endings) -> None:
        now, told, seen = time.time(), set(pacer.told), dict(endings.seen)
        with reading(self.layout.database) as reader:
            items = inbox(reader, self.layout, snoozed=True)
            works = reader.work(f"{OPEN_WORK} OR created_at > ?", now - runs.NEW_SECONDS)
            notices = endings.due(works, lambda run: reader.work(OF_RUN, run), now)
        of_runs = {each.id for each in works if each.group.run}
        notices += pacer.due([e for e in items if not runs.is_left_to_the_end(e, of_runs)], now)
        if told != set(pacer.told):
            write_cache(self.layout, self.layout.notified, pacer.told)
        if seen != endings.seen:
            write_cache(self.layout, self.layout.runs_seen, endings.seen)
        for notice in notices:
            await desktop.show(notice.title, notice.body, notice.critical)
