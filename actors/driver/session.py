"""One live conversation with one agent process."""

import asyncio
import contextlib
from typing import Any

from acp import RequestError
from acp.connection import Connection

from devplane.actors.agents import BUILT_IN
from devplane.actors.children import BoundedOutput, kept
from devplane.actors.driver.calls import Json, as_object, clean, merge
from devplane.actors.driver.permissions import Permissions
from devplane.schemas.errors import UserError
from devplane.schemas.messages import TurnResult
from devplane.schemas.records import Work

OPENING_SECONDS = 180  # npx may have to download the agent first
AUTHENTICATION_REQUIRED = -32000
MAX_OPEN_CALLS = 1_000
# An ask rule beats the user's own allow rules, so every call reaches Devplane.
CLAUDE_OPTIONS = {"claudeCode": {"options": {"settings": {"permissions": {"ask": ["*"]}}}}}


class Session:
    def __init__(self, work: Work, environment: dict[str, str], permissions: Permissions) -> None:
        self.work, self.environment, self.permissions = work, environment, permissions
        self.id = ""
        self._resources = contextlib.AsyncExitStack()
        self._errors = BoundedOutput(head=500, tail=1_500)
        self._reply = BoundedOutput(head=0, tail=4_000)
        self._calls: dict[str, Json] = {}
        self._cost: float | None = None

    async def open(self) -> str:
        work = self.work
        self._process = process = await self._resources.enter_async_context(
            kept(work.terms.agent_command, work.worktree, self.environment, converses=True)
        )
        assert process.stdin and process.stdout
        self._draining = asyncio.create_task(self._errors.drain(process.stderr))
        self._connection = Connection(self._handle, process.stdin, process.stdout)
        self._resources.push_async_callback(self._disconnect)
        try:
            async with asyncio.timeout(OPENING_SECONDS):
                await self._greet()
        except TimeoutError:
            raise UserError(
                f"{work.agent} did not open a session in {OPENING_SECONDS} s. Check that its "
                f"command speaks ACP on standard input. {self._errors.text()}"
            ) from None
        return self.id

    async def _greet(self) -> None:
        claude = self.work.agent == "claude"
        capabilities = {"fs": {"readTextFile": False, "writeTextFile": False}, "terminal": False}
        await self._request("initialize", protocolVersion=1, clientCapabilities=capabilities)
        extra = {"_meta": CLAUDE_OPTIONS} if claude else {}
        opened = await self._request("session/new", cwd=self.work.worktree, mcpServers=[], **extra)
        self.id = clean(str(opened.get("sessionId") or ""))
        if not self.id:
            raise UserError(f"{self.work.agent} opened a session without an id")
        # Claude starts in `auto`, where its own classifier would answer in our place.
        if claude and as_object(opened.get("modes")).get("currentModeId") not in (None, "default"):
            await self._request("session/set_mode", sessionId=self.id, modeId="default")

    async def turn(self, prompt: str) -> TurnResult:
        self._reply = BoundedOutput(head=0, tail=4_000)
        blocks = [{"type": "text", "text": prompt}]
        result = await self._request("session/prompt", sessionId=self.id, prompt=blocks)
        self._calls.clear()
        return TurnResult(clean(str(result.get("stopReason"))), self._reply.text(), self._cost)

    async def close(self) -> None:
        await self._resources.aclose()

    async def _disconnect(self) -> None:
        with contextlib.suppress(Exception):  # a broken pipe is no reason to leave it running
            await asyncio.wait_for(self._connection.close(), 2)
        if self._process.stdin:
            self._process.stdin.close()
        with contextlib.suppress(TimeoutError):  # a moment to save its conversation
            await asyncio.wait_for(self._process.wait(), 2)

    async def _request(self, method: str, **parameters: object) -> Json:
        name = self.work.agent
        try:
            return as_object(await self._connection.send_request(method, parameters))
        except RequestError as error:
            said = clean(f"{error} {error.data or ''}").strip()[:1000]
            if error.code == AUTHENTICATION_REQUIRED:
                how = BUILT_IN[name].login if name in BUILT_IN else "Sign in with its own command."
                raise UserError(f"{name} is not signed in ({said}). {how}") from None
            raise UserError(f"{name} answered {method} with an error: {said}") from None
        except (OSError, RuntimeError, ValueError):
            with contextlib.suppress(TimeoutError):
                await asyncio.wait_for(asyncio.gather(self._process.wait(), self._draining), 3)
            code = self._process.returncode
            ending = "stopped answering" if code is None else f"exited with status {code}"
            last_words = self._errors.text() or "It printed no error."
            raise UserError(f"{name} {ending} during {method}. {last_words}") from None

    async def _handle(self, method: str, parameters: Any, is_notification: bool) -> Json | None:
        parameters = as_object(parameters)
        if method == "session/update":
            self._update(as_object(parameters.get("update")))
        elif method == "session/request_permission":
            call = self._remember(as_object(parameters.get("toolCall")))
            return await self.permissions.answer(self.id, call, parameters.get("options"))
        elif not is_notification:
            raise RequestError.method_not_found(method)
        return None

    def _update(self, update: Json) -> None:
        kind = update.get("sessionUpdate")
        if kind == "agent_message_chunk":
            text = str(as_object(update.get("content")).get("text", ""))
            self._reply.add(text.encode("utf-8", "replace"))
        elif kind in ("tool_call", "tool_call_update"):
            self._remember(update)
            if kind == "tool_call":
                self._reply.add(b"\n")
        elif kind == "usage_update":
            cost = as_object(update.get("cost"))
            if cost.get("currency") == "USD" and type(cost.get("amount")) in (int, float):
                self._cost = float(cost["amount"])

    def _remember(self, update: Json) -> Json:
        key = str(update.get("toolCallId"))
        call = merge(self._calls.pop(key, {}), update)
        if call.get("status") not in ("completed", "failed"):
            self._calls[key] = call
            if len(self._calls) > MAX_OPEN_CALLS:
                del self._calls[next(iter(self._calls))]
        return call
