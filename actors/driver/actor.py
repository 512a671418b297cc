"""The driver actor: one agent process for each piece of work."""

import asyncio
import importlib
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any, TypeVar

from devplane.actors.shared.sandbox.homes import clear_after_crash
from devplane.broker.actor import Actor
from devplane.schemas import messages
from devplane.schemas.errors import UserError
from devplane.schemas.plans import Opinion
from devplane.schemas.work.talk import Opened, TurnResult

if TYPE_CHECKING:
    from devplane.actors.driver.session import Session

T = TypeVar("T")


@dataclass
class Conversation:
    opening: asyncio.Task[Opened] = field(init=False)
    session: "Session | None" = None
    turns: dict[int, asyncio.Task[TurnResult]] = field(default_factory=dict)
    closing: asyncio.Task[None] | None = None


class Driver(Actor):
    async def start(self) -> None:
        self._conversations: dict[str, Conversation] = {}
        await asyncio.to_thread(clear_after_crash, self.layout)
        self.bus.serve(messages.OpenSession, self._open)
        self.bus.serve(messages.RunTurn, self._turn)
        self.bus.serve(messages.FreezeAgent, self._freeze)
        self.bus.serve(messages.CloseSession, self._close)
        self.bus.serve(messages.Consult, self._consult)

    async def stop(self) -> None:
        await asyncio.gather(*map(self._end, self._conversations.values()))

    async def _open(self, request: messages.OpenSession) -> Opened:
        conversation = self._conversations.get(request.work.id)
        if conversation is None:
            conversation = self._conversations[request.work.id] = Conversation()
            conversation.opening = self.bus.spawn(self._launch(conversation, request))
        return await _outcome(conversation.opening)

    async def _launch(self, conversation: Conversation, request: messages.OpenSession) -> Opened:
        # An idle daemon does without the ACP library, and so without pydantic.
        module = await asyncio.to_thread(importlib.import_module, "devplane.actors.driver.session")
        session: Session = module.Session(request, self.bus, self.layout)
        conversation.session = session
        try:
            return await session.open()
        except OSError as error:
            raise UserError(f"{request.work.step.agent} could not be started: {error}") from None

    async def _consult(self, request: messages.Consult) -> Opinion:
        module = await asyncio.to_thread(importlib.import_module, "devplane.actors.driver.critique")
        reply: Opinion = await module.Consultation(request).run()
        return reply

    async def _turn(self, request: messages.RunTurn) -> TurnResult:
        conversation = self._conversations.get(request.work_id)
        if conversation is None or conversation.session is None:
            return TurnResult("lost", request.used)
        if request.serial not in conversation.turns:
            conversation.turns = {
                request.serial: self.bus.spawn(conversation.session.turn(request))
            }
        return await _outcome(conversation.turns[request.serial])

    async def _freeze(self, request: messages.FreezeAgent) -> None:
        conversation = self._conversations.get(request.work_id)
        if conversation and conversation.session:
            conversation.session.process.freeze()

    async def _close(self, request: messages.CloseSession) -> None:
        if conversation := self._conversations.get(request.work_id):
            conversation.closing = conversation.closing or self.bus.spawn(self._end(conversation))
            await _outcome(conversation.closing)
            if self._conversations.get(request.work_id) is conversation:
                del self._conversations[request.work_id]

    async def _end(self, conversation: Conversation) -> None:
        tasks: list[asyncio.Task[Any]] = [conversation.opening, *conversation.turns.values()]
        for task in tasks:
            task.cancel()
        await asyncio.wait(tasks)
        if conversation.session:
            await conversation.session.close()


async def _outcome(task: asyncio.Task[T]) -> T:
    """Wait for a task that several requests may share."""
    await asyncio.wait([task])
    if task.cancelled():
        raise UserError("the agent was stopped")
    return task.result()
