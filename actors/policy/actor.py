"""The policy actor: decides driven agents' requests, and checks that the hooks still decide."""

import asyncio
import logging

from devplane.actors.policy.driven import judge
from devplane.actors.shared.health import last_examination
from devplane.actors.shared.records.database import reading
from devplane.actors.shared.records.recording import record
from devplane.actors.shared.sessions import sessions
from devplane.broker.actor import Actor
from devplane.schemas.errors import UserError
from devplane.schemas.messages import Committed, Judge
from devplane.schemas.records import Sighting

LOOK_SECONDS, PROBE_SECONDS = 3, 60

log = logging.getLogger(__name__)


class Policy(Actor):
    async def start(self) -> None:
        self.bus.serve(Judge, self._judge)
        self.bus.keep_running(self._keep_examining)

    async def _keep_examining(self) -> None:
        while True:
            await asyncio.sleep(LOOK_SECONDS)
            try:
                if await asyncio.to_thread(self._examine):
                    self.bus.publish(Committed())
            except (UserError, OSError) as error:
                log.error("the hooks could not be examined: %s", error)

    def _examine(self) -> bool:
        with reading(self.layout.database) as reader:
            listed = sessions.current(reader, self.layout, [])
        return last_examination.refresh(self.layout, listed, longest=PROBE_SECONDS)

    async def _judge(self, request: Judge) -> Sighting:
        sighting = await asyncio.to_thread(judge, request, str(self.layout.root))
        await record(self.bus, self.layout, sighting)
        return sighting
