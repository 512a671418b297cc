"""The routes that change something. Each sends the request that the command line would."""

import asyncio
from typing import Literal, cast

from aiohttp import web

from devplane.actors.board.feed import Feed
from devplane.actors.board.incoming import Body, RefusedError, body, refusing
from devplane.actors.board.reads import find_work, read
from devplane.actors.board.sending import ask, environment, key_of
from devplane.actors.shared.inbox import snoozes
from devplane.actors.shared.inbox.items import inbox
from devplane.actors.shared.sessions import prompts
from devplane.broker.endpoint import Endpoint
from devplane.schemas.layout import Layout
from devplane.schemas.messages import AnswerQuestion, CommandWork, WithdrawMessages
from devplane.schemas.records import InboxItem
from devplane.schemas.wire import Reply, Request
from devplane.schemas.work.record import Verb, Work

MAX_MESSAGE = 100_000
PLAN_TOOL = "ExitPlanMode"


class Answer(Body):
    answer: Literal["allow", "deny"]


class Snooze(Body):
    seconds: int = 3_600
    kind: str = ""  # one piece of work can raise items of several kinds under its id


class Say(Body):
    text: str
    key: str = ""


class Move(Body):
    serial: int | None = None  # of the state that the person saw
    hint: str = ""  # for the agent, with `retry` or `resume`


class Unsay(Body):
    message: str


class Actions:
    def __init__(self, layout: Layout, bus: Endpoint, feed: Feed) -> None:
        self._layout, self._bus, self._feed = layout, bus, feed

    async def answer(self, request: web.Request) -> web.Response:
        answer = (await body(request, Answer)).answer
        item = (await self._items(request.match_info["id"]))[0]
        if not item.answerable:
            raise RefusedError(409, f"{item.id} cannot be answered from here. {item.detail}")
        if answer == "allow" and item.tool == PLAN_TOOL:
            command = f"devplane decide {item.id} allow"
            raise RefusedError(409, f"a plan is approved only in a terminal: {command}")
        if prompts.is_for_a_hook(item):
            with refusing(409):
                await asyncio.to_thread(prompts.answer, item, answer == "allow", self._layout)
        else:
            await self._ask(AnswerQuestion(item.work_id or "", item.id, answer == "allow"))
        return web.json_response({"ok": True, "id": item.id, "verdict": answer})

    async def snooze(self, request: web.Request) -> web.Response:
        wanted = await body(request, Snooze)
        if not 0 <= wanted.seconds <= snoozes.MAX_SECONDS:
            raise RefusedError(400, f"seconds runs from 0 to {snoozes.MAX_SECONDS}")
        for item in await self._items(request.match_info["id"], wanted.kind):
            until = await asyncio.to_thread(snoozes.snooze, item, wanted.seconds, self._layout)
        self._feed.wake()
        return web.json_response({"ok": True, "id": item.id, "until": until})

    async def say(self, request: web.Request) -> web.Response:
        said = await body(request, Say)
        if not said.text.strip() or len(said.text) > MAX_MESSAGE:
            raise RefusedError(400, f"a message holds 1 to {MAX_MESSAGE:,} characters")
        work = await find_work(self._layout, request.match_info["id"])
        command = CommandWork(key_of(said.key), work.id, "say", environment(), said.text)
        return _outcome(await self._ask(command))

    async def move(self, request: web.Request) -> web.Response:
        seen, verb = await body(request, Move), cast(Verb, request.match_info["verb"])
        work = await find_work(self._layout, request.match_info["id"])
        serial = seen.serial
        if verb == "approve" and serial is None:  # it is for this step, and not a later one
            serial = work.serial
        hint = seen.hint.strip()
        if len(hint) > MAX_MESSAGE or (hint and verb not in ("retry", "resume")):
            raise RefusedError(
                400, f"a hint goes with retry or resume, and holds {MAX_MESSAGE:,} characters"
            )
        command = CommandWork(key_of(""), work.id, verb, environment(), hint, serial=serial)
        return _outcome(await self._ask(command))

    async def unsay(self, request: web.Request) -> web.Response:
        message = (await body(request, Unsay)).message
        work = await find_work(self._layout, request.match_info["id"])
        if all(each.id != message for each in work.talk.mail):
            raise RefusedError(409, f"{message} no longer waits. The agent may have had it.")
        return _outcome(await self._ask(WithdrawMessages(work.id, [message])))

    async def _items(self, item_id: str, kind: str = "") -> list[InboxItem]:
        listed = await read(self._layout, lambda reader: inbox(reader, self._layout, snoozed=True))
        if found := [each for each in listed if each.id == item_id and kind in ("", each.kind)]:
            return found
        raise RefusedError(404, f"{item_id} is not in the inbox. It may have been dealt with.")

    async def _ask(self, request: Request[Reply]) -> Reply:
        return await ask(self._bus, request)


def _outcome(work: Work) -> web.Response:
    return web.json_response({"ok": True, "id": work.id, "phase": work.phase})
