"""Answering an agent's calls, which come over ACP, through the relay hook, or both ways."""

import asyncio
import contextlib
import json

from devplane.actors.driver.calls import Json, Request, as_object, as_objects, translate
from devplane.actors.driver.hookcalls import Approvals, read_hook, refusal
from devplane.actors.driver.meter import Meter
from devplane.actors.driver.opencalls import OpenCalls
from devplane.actors.driver.permissions import Permissions, subjects
from devplane.actors.driver.transcript import Transcript
from devplane.schemas.errors import UserError

MAX_UNDECIDED = 100


class CallDesk:
    def __init__(
        self, agent: str, permissions: Permissions, meter: Meter, transcript: Transcript
    ) -> None:
        self._agent, self._permissions = agent, permissions
        self._meter, self._transcript = meter, transcript
        self.session, self.in_turn = "", False  # outside a turn, every call is refused
        self.servers: list[str] = []  # of MCP
        self.last_refusal = ""  # if the agent has done nothing since
        self.ran_out = False  # whether a call of this turn was refused for the budget
        self._open, self._undecided = OpenCalls(), 0
        self._relay: asyncio.Server | None = None
        self._approved = Approvals(self._agent)
        # It has fired, or its silence has been reported. Claude asks about every call anyway.
        self._hook_accounted_for = agent == "claude"

    async def listen(self, address: str) -> None:
        self._relay = await asyncio.start_unix_server(self._serve_hook, address)

    def close(self) -> None:
        if self._relay:
            self._relay.close()

    def begin_turn(self, session: str) -> None:
        self.session, self.in_turn = session, True
        self.ran_out, self._approved = False, Approvals(self._agent)

    def forget_open(self) -> None:
        self._open = OpenCalls()

    def running(self) -> str | None:
        """The latest of the agent's commands that has not ended."""
        for call in self._open.commands()[-1:]:
            return " ".join(subjects(translate(call, self._agent)))
        return None

    async def answer(self, parameters: Json) -> Json:
        """The reply to `session/request_permission`."""
        call = self._remember(as_object(parameters.get("toolCall")))
        request = translate(call, self._agent, self.servers)
        reason = "" if self._approved.cover(request) else await self._decide(request)
        self.last_refusal = reason
        if reason:  # not every agent says that it is over
            self._open.update(str(call.get("toolCallId")), {"status": "failed"})
        # Only ever once: "always" would let later calls bypass the rules.
        wanted = ["reject_once"] if reason else ["allow_once", "reject_once"]
        offered = {
            option.get("kind"): option.get("optionId")
            for option in as_objects(parameters.get("options"))
        }
        chosen = next((offered[kind] for kind in wanted if kind in offered), None)
        if chosen is None:
            return {"outcome": {"outcome": "cancelled"}}
        return {"outcome": {"outcome": "selected", "optionId": chosen}}

    def follow(self, update: Json) -> None:
        """Take in a `tool_call` or a `tool_call_update`."""
        call = self._remember(update)
        ran = call.get("status") == "completed" and call.get("kind") in ("execute", "edit")
        if ran and self._relay and not self._hook_accounted_for:
            self._hook_accounted_for = True
            self._transcript.warn(
                f"{self._agent} skips Devplane's hook, so the rules see only the calls that it "
                "asks about"
            )

    async def _serve_hook(self, reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
        with contextlib.closing(writer), contextlib.suppress(OSError, ValueError, UserError):
            request = read_hook(self._agent, as_object(json.loads(await reader.read())))
            self._acted(request.id)
            self._hook_accounted_for = True
            reason = await self._decide(request)
            if not reason:
                self._approved.add(request)
            writer.write(refusal(self._agent, reason).encode() if reason else b"\n")

    async def _decide(self, request: Request) -> str:
        """Why the call may not run, or "" if it may."""
        self.ran_out |= bool(self._meter.passed)
        if not self.in_turn or self.ran_out:
            return "Devplane has stopped this turn."
        if self._undecided >= MAX_UNDECIDED:
            return f"{MAX_UNDECIDED} calls are waiting for an answer already."
        self._undecided += 1
        try:
            await self._transcript.flush()
            return await self._permissions.refusal(self.session, request, self._meter)
        finally:
            self._undecided -= 1

    def _acted(self, call_id: str) -> None:
        self._meter.hear()
        self._transcript.acted()
        self.last_refusal = ""
        if call_id:
            self._meter.count_call(call_id)

    def _remember(self, update: Json) -> Json:
        key = str(update.get("toolCallId"))
        if key not in self._open and update.get("sessionUpdate") != "tool_call_update":
            self._acted(key)
        return self._open.update(key, update)
