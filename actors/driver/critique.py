"""One question to an agent that has no tools, in an empty folder."""

import asyncio
import tempfile
from pathlib import Path
from typing import Any

from devplane.actors.driver import opening
from devplane.actors.driver.calls import Json, as_object, cost_in
from devplane.actors.driver.jsonrpc import RequestError
from devplane.actors.driver.launch import without_tools
from devplane.actors.driver.process import AgentProcess
from devplane.actors.shared.system.text import bounded
from devplane.broker import clock
from devplane.schemas.errors import UserError
from devplane.schemas.messages import Consult
from devplane.schemas.plans import Opinion
from devplane.schemas.text import well_formed

MAX_REPLY = 20_000


class Consultation:
    def __init__(self, request: Consult) -> None:
        self.request, self.process = request, AgentProcess(request.agent)
        self.reply, self.used_a_tool, self.usd = "", False, 0.0
        self.is_full = asyncio.Event()

    async def run(self) -> Opinion:
        request = self.request
        with tempfile.TemporaryDirectory(prefix="devplane-critique-") as folder:
            try:
                async with clock.timeout_at(clock.awake() + request.seconds):
                    await self._ask(Path(folder))
            except TimeoutError:
                raise UserError(
                    f"{request.agent} did not answer in {request.seconds:g} s"
                ) from None
            finally:
                await self.process.close()
        if self.used_a_tool:
            raise UserError(
                f"{request.agent} ran a tool although it was given none, so its answer was "
                "dropped. Choose another with --agent."
            )
        if not self.reply.strip():
            raise UserError(
                f"{request.agent} gave no answer. Try again, or choose another with --agent."
            )
        return Opinion(bounded(well_formed(self.reply), MAX_REPLY), self.usd)

    async def _ask(self, folder: Path) -> None:
        request, send = self.request, self.process.request
        launch = without_tools(request.agent, request.argv, request.environment)
        await self.process.start(launch, str(folder), self._handle)
        await opening.initialize(self.process)
        opened = await opening.open_session(self.process, launch, "session/new", cwd=str(folder))
        session = str(opened.get("sessionId"))
        await opening.choose_mode(self.process, launch, session, opened)
        blocks = [{"type": "text", "text": request.prompt}]
        turn = asyncio.create_task(send("session/prompt", sessionId=session, prompt=blocks))
        full = asyncio.create_task(self.is_full.wait())
        try:
            await asyncio.wait([turn, full], return_when=asyncio.FIRST_COMPLETED)
            if turn.done():
                turn.result()
        finally:
            turn.cancel()
            full.cancel()

    async def _handle(self, method: str, parameters: Any, is_notification: bool) -> Json | None:
        if method == "session/request_permission":
            return {"outcome": {"outcome": "cancelled"}}
        if not is_notification:
            raise RequestError.method_not_found(method)
        update = as_object(as_object(parameters).get("update"))
        if update.get("sessionUpdate") == "agent_message_chunk" and not self.is_full.is_set():
            text = str(as_object(update.get("content")).get("text", ""))[: MAX_REPLY + 1]
            # Copilot first says which tools it has been denied.
            self.reply += "" if not self.reply and text.startswith("Info: ") else text
        self.usd = cost_in(update) or self.usd
        self.used_a_tool |= "toolCallId" in update and update.get("status") == "completed"
        if self.used_a_tool or len(self.reply) > MAX_REPLY:
            self.is_full.set()
        return None
