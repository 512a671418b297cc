"""One conversation with one agent."""

import asyncio
import contextlib
import time
from functools import partial
from pathlib import Path
from typing import Any

from devplane.actors.driver import codexkey, opening, relay
from devplane.actors.driver.breakdowns import Breakdown
from devplane.actors.driver.calldesk import CallDesk
from devplane.actors.driver.calls import Json, as_object, cost_in
from devplane.actors.driver.jsonrpc import RequestError
from devplane.actors.driver.launch import Launch, prepare
from devplane.actors.driver.meter import Meter
from devplane.actors.driver.permissions import Permissions
from devplane.actors.driver.process import AgentError, AgentProcess
from devplane.actors.driver.relay import SOCKET_NAME
from devplane.actors.driver.setbacks import Setbacks
from devplane.actors.driver.transcript import Transcript
from devplane.actors.shared.projects.agents import is_fetched
from devplane.actors.shared.sandbox.agents import Command, Confinement
from devplane.actors.shared.system.known_secrets import KnownSecrets
from devplane.broker import clock
from devplane.broker.endpoint import Endpoint
from devplane.hookclient.hook import DRIVEN_NAME
from devplane.hookclient.secrets import redact
from devplane.schemas.errors import UserError
from devplane.schemas.layout import Layout
from devplane.schemas.messages import OpenSession, ReportRefusal, ReportTurn, RunTurn
from devplane.schemas.text import well_formed
from devplane.schemas.work.talk import Opened, Refusal, Setback, TurnResult

LEAST_OPENING_SECONDS, OPENING_SECONDS, FETCHING_SECONDS = 10, 120, 1_800
RETRY_SECONDS = (2, 8, 30)  # through an outage, before the work gives its slot up
TICK_SECONDS, REPORT_SECONDS, CANCEL_SECONDS = 0.25, 5, 5
MAX_NUDGES, MAX_QUOTED = 20, 200
COMMAND_PATIENCE = 6  # times `stall_timeout`: a build may print nothing, but a server never ends
NUDGE = "Do not try to get round that. Carry on with the task without it."
RETRY = "A request to your model failed. If you had begun on the following, carry on from there."


class Session:
    def __init__(self, request: OpenSession, bus: Endpoint, layout: Layout) -> None:
        work, environment, self._request = request.work, request.mapped, request
        self.work, self.agent, self.environment = work, work.step.agent, environment
        self.bus, self.layout = bus, layout
        self.id = ""
        self.process, self.meter = AgentProcess(self.agent, work.terms.keep_transcript), Meter()
        self.transcript = Transcript(bus, work.id, work.terms.keep_transcript)
        permissions = Permissions(work, environment, bus, layout)
        self.calls = CallDesk(self.agent, permissions, self.meter, self.transcript)
        self._breakdown, self._setbacks = (
            Breakdown(self.agent),
            Setbacks(self.process, work.terms.unattended),
        )
        self._confinement = Confinement(work, layout, self._report) if work.terms.sandbox else None

    async def open(self) -> Opened:
        work, folder = self.work, self.layout.work(self.work.id)
        argv, worktree = work.terms.agents[self.agent], Path(work.checkout.worktree)
        launch = prepare(
            self.agent, argv, self.environment, folder, worktree, Path(work.repository)
        )
        self.transcript.known = KnownSecrets(self.environment, work.checkout.worktree)
        self.calls.servers = launch.servers
        for path, text in launch.files.items():
            self.layout.write(path, text.encode("utf-8", "surrogateescape"), durable=False)
        if launch.relays:  # the daemon runs in the state folder, where a relative path is short
            address = str((folder / SOCKET_NAME).relative_to(self.layout.root))
            (folder / SOCKET_NAME).unlink(missing_ok=True)
            await self.calls.listen(address)
        if self._confinement:
            await self._confine(launch, self._confinement)
        await self.process.start(launch, work.checkout.worktree, self._handle)
        # One that is only slow gets twice as long each time that it is started again.
        patience = max(work.terms.stall_timeout or OPENING_SECONDS, LEAST_OPENING_SECONDS)
        patience = min(patience * 2**work.budget.restarts, OPENING_SECONDS)
        try:
            fetching = FETCHING_SECONDS * is_fetched(launch.argv)
            async with clock.timeout_at(clock.awake() + patience + fetching):
                capabilities = await opening.initialize(self.process)
            async with clock.timeout_at(clock.awake() + patience):
                return await self._greet(launch, bool(capabilities.get("loadSession")))
        except TimeoutError:
            why = (
                f"it did not open a session in {patience:g} s. Check that its command starts, and "
                f"speaks ACP on standard input. {self.process.last_words()}"
            )
            return Opened("", False, Setback("hung", why))
        except UserError as error:
            return Opened("", False, self._setbacks.of_error(error))

    async def _confine(self, launch: Launch, confinement: Confinement) -> None:
        mapped, request = self.environment, self._request
        added = {
            name: value for name, value in launch.environment.items() if mapped.get(name) != value
        }
        if self.agent == "codex":  # its own sandbox cannot start inside ours, and its hook stays
            added["INITIAL_AGENT_MODE"] = "agent-full-access"
            launch.login = launch.login and codexkey.STORING
        helper = relay.__file__ if launch.relays else ""
        command = Command(launch.argv, request.environment, mapped, added, helper, request.layer)
        launch.argv, launch.environment = await confinement.begin(command)

    async def _report(self, refusal: Refusal) -> None:
        with contextlib.suppress(UserError):
            await self.bus.request(ReportRefusal(self.work.id, refusal))

    async def _greet(self, launch: Launch, can_load: bool) -> Opened:
        begin = partial(opening.open_session, self.process, launch, cwd=self.work.checkout.worktree)
        opened = None
        if self.work.talk.continues and can_load:
            with contextlib.suppress(AgentError):  # it has forgotten, so it is told the task again
                opened = await begin("session/load", sessionId=self.work.session)
                self.id = self.work.session
        reloaded = opened is not None
        if opened is None:
            opened = await begin("session/new")
            self.id = well_formed(opened.get("sessionId") or "")
        if not self.id:
            raise UserError(f"{self.agent} opened a session without an id")
        self.layout.write(
            self.layout.work(self.work.id) / DRIVEN_NAME, self.id.encode(), durable=False
        )
        await opening.choose_mode(self.process, launch, self.id, opened)
        return Opened(self.id, reloaded)

    async def close(self) -> None:
        self.calls.close()
        await self.process.close()
        if self._confinement:
            await self._confinement.end()

    async def turn(self, turn: RunTurn) -> TurnResult:
        self.process.thaw()
        self._setbacks.begin()
        self.meter.begin(turn.used, turn.ceiling)
        self.calls.begin_turn(self.id)
        talking = asyncio.create_task(self._converse(turn.prompt, turn.brief))
        try:
            return await self._watch(talking, turn.serial)
        finally:
            self.calls.in_turn = False
            if not talking.done():
                await self.process.notify("session/cancel", sessionId=self.id)
                if not self.bus.closed:  # or it may be waiting for an answer that cannot come
                    await asyncio.wait([talking], timeout=CANCEL_SECONDS)
            talking.cancel()
            talking.add_done_callback(lambda task: task.cancelled() or task.exception())
            self.calls.forget_open()
            await self.transcript.flush()

    async def _watch(self, talking: asyncio.Task[TurnResult], serial: int) -> TurnResult:
        reported, due = self.meter.usage.turns, time.monotonic() + REPORT_SECONDS
        while not (await asyncio.wait([talking], timeout=TICK_SECONDS))[0]:
            if bound := self.meter.passed:
                return TurnResult("bound", self.meter.usage, bound)
            if why := self._why_hung():
                return TurnResult("hung", self.meter.usage, why)
            await self.transcript.flush(whole=False)
            if (usage := self.meter.usage).turns != reported and time.monotonic() > due:
                with contextlib.suppress(UserError):
                    await self.bus.request(ReportTurn(self.work.id, serial, usage), within=2)
                    reported, due = usage.turns, time.monotonic() + REPORT_SECONDS
        return talking.result()

    def _why_hung(self) -> str:
        limit, silence = self.work.terms.stall_timeout, self.meter.silence
        if not 0 < limit < silence:
            return ""
        if (command := self.calls.running()) is None:
            return f"it was silent for over {limit:g} s"
        if silence <= (limit := limit * COMMAND_PATIENCE):
            return ""
        named = f" ({redact(command)[:MAX_QUOTED]})" * self.work.terms.keep_transcript
        return f"a command{named} did not end, and was silent for over {limit:g} s"

    async def _converse(self, prompt: str, brief: str) -> TurnResult:
        """Some agents end their turn when a call is refused. That is not the end of the task."""
        for _ in range(MAX_NUDGES + 1):
            self.meter.count_prompt()
            self.transcript.prompted(prompt)
            self.calls.last_refusal = ""
            met = await self._persist("\n\n".join(filter(None, [prompt, brief])))
            if isinstance(met, Setback):
                return TurnResult(met.cause, self.meter.usage, met.detail, met.retry_at)
            stop_reason = met
            if self.calls.ran_out or self.meter.passed == "max_turns":
                return TurnResult("bound", self.meter.usage, self.meter.passed)
            if not self.calls.last_refusal or not self.calls.in_turn:
                break
            prompt, brief = f"{self.calls.last_refusal} {NUDGE}", ""
        reply = self.transcript.known.hide(well_formed(self.transcript.final_message))
        if not self.work.step.plan:  # a plan is redacted as it is published
            reply = redact(reply) if self.work.terms.keep_transcript else ""
        return TurnResult("finished", self.meter.usage, stop_reason, reply=reply)

    async def _persist(self, text: str) -> str | Setback:
        result = await self._attempt(text)
        for seconds in RETRY_SECONDS:
            if not isinstance(result, Setback) or result.cause != "outage":
                break
            self.transcript.warn(f"trying again in {seconds} s: {result.detail}")
            with self.meter.waiting():
                await asyncio.sleep(seconds)
            self.transcript.acted()
            result = await self._attempt(f"{RETRY}\n\n{text}")
        return result

    async def _attempt(self, text: str) -> str | Setback:
        try:
            stop_reason = await self._prompt(text)
        except UserError as error:
            return self._setbacks.of_error(error)
        return self._setbacks.of_reply(self.transcript.last_words) or stop_reason

    async def _prompt(self, text: str) -> str:
        """Returns the reason for which the agent stopped."""
        self._breakdown, blocks = Breakdown(self.agent), [{"type": "text", "text": text}]
        result = await self.process.request("session/prompt", sessionId=self.id, prompt=blocks)
        if said := self._breakdown.error:
            raise self.process.error("session/prompt", said)
        return well_formed(result.get("stopReason"))[:100]

    async def _handle(self, method: str, parameters: Any, is_notification: bool) -> Json | None:
        parameters = as_object(parameters)
        self.meter.hear()
        if method == "session/request_permission":
            return await self.calls.answer(parameters)
        if not is_notification:
            raise RequestError.method_not_found(method)
        if method == "session/update" and self.calls.in_turn:  # otherwise it is history, replayed
            self._update(as_object(parameters.get("update")))
        return None

    def _update(self, update: Json) -> None:
        self._breakdown.follow(update)
        kind = update.get("sessionUpdate")
        if kind == "agent_message_chunk":
            self.transcript.said(str(as_object(update.get("content")).get("text", "")))
            self.calls.last_refusal = ""
        elif kind in ("tool_call", "tool_call_update"):
            self.calls.follow(update)
        elif kind == "usage_update":
            if cost := cost_in(update):
                self.meter.note_cost(cost)
