"""The policy actor: decides a driven agent's request and records the decision."""

import asyncio

from devplane.actors.policy.driven import judge
from devplane.actors.recording import record
from devplane.broker.actor import Actor
from devplane.schemas.messages import Judge
from devplane.schemas.records import Sighting


class Policy(Actor):
    async def start(self) -> None:
        self.bus.serve(Judge, self._judge)

    async def _judge(self, request: Judge) -> Sighting:
        sighting = await asyncio.to_thread(judge, request, str(self.layout.root))
        await record(self.bus, self.layout, sighting)
        return sighting
