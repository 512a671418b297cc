"""The routes that only read."""

import asyncio
from collections.abc import Callable
from typing import Any, get_args

from aiohttp import web
from msgspec import to_builtins

from devplane.actors.board import health, rulefiles, setup, spend
from devplane.actors.board.feed import Feed
from devplane.actors.board.incoming import RefusedError, moment, refusing, whole_number
from devplane.actors.board.reads import find_work, read
from devplane.actors.board.summaries import progress
from devplane.actors.shared.briefs import export
from devplane.actors.shared.git.looks import Looks
from devplane.actors.shared.inbox.items import inbox
from devplane.actors.shared.plans import revisions
from devplane.actors.shared.plans.fingerprints import without_void_approval
from devplane.actors.shared.records import audit
from devplane.actors.shared.records.database import Reader
from devplane.actors.shared.report import gathering
from devplane.actors.shared.report.markdown import markdown
from devplane.actors.shared.sessions.sessions import current, session_view
from devplane.actors.shared.views.plan import plan_view
from devplane.actors.shared.views.work import work_view, work_views
from devplane.broker.endpoint import Endpoint
from devplane.schemas.layout import Layout
from devplane.schemas.records import VerdictName

MAX_DECISIONS = MAX_EVENTS = 1_000
MAX_WORDS, MAX_DAYS, MAX_SEQUENCE = 20, 90, 2**62
MAX_TIME = 10**10
VERDICTS = get_args(VerdictName)
EVENTS = """SELECT sequence, at, label, text, tone FROM events
    WHERE work_id = ? AND sequence > ? AND sequence < ? ORDER BY sequence {} LIMIT ?"""


class Queries:
    def __init__(self, layout: Layout, bus: Endpoint, feed: Feed) -> None:
        self._layout, self._bus, self._feed = layout, bus, feed

    async def _answer(self, query: Callable[[Reader], object]) -> web.Response:
        return web.json_response(await read(self._layout, query))

    async def inbox(self, request: web.Request) -> web.Response:
        snoozed = bool(whole_number(request, "snoozed", 0, 0, 1))

        def views(reader: Reader) -> object:
            return list(
                map(
                    to_builtins,
                    inbox(
                        reader,
                        self._layout,
                        snoozed=snoozed,
                        is_stale=Looks(self._layout, is_brief=True).is_stale,
                    ),
                )
            )

        return await self._answer(views)

    async def sessions(self, _: web.Request) -> web.Response:
        def views(reader: Reader) -> object:
            everything = current(reader, self._layout, reader.work("active"), everything=True)
            return list(map(session_view, everything))

        return await self._answer(views)

    async def decisions(self, request: web.Request) -> web.Response:
        limit, wanted = whole_number(request, "limit", 100, 0, MAX_DECISIONS), _search(request)

        def rows(reader: Reader) -> object:
            with refusing(404):
                return list(map(to_builtins, audit.search(reader, wanted, limit)))

        return await self._answer(rows)

    async def rule(self, request: web.Request) -> web.Response:
        def files(reader: Reader) -> object:
            for decision in reader.decisions(1, "id = ?", request.match_info["id"]):
                return rulefiles.holding(decision, self._layout)
            raise RefusedError(404, "no decision has that id")

        return await self._answer(files)

    async def report(self, request: web.Request) -> web.Response:
        if (since := moment(request, "since")) is not None and not 0 <= since <= MAX_TIME:
            raise RefusedError(400, "since is a time, in seconds since 1970")

        def made(reader: Reader) -> object:
            facts = gathering.report(reader, self._layout, since)
            return facts | {"markdown": markdown(facts)}

        return await self._answer(made)

    async def spend(self, request: web.Request) -> web.Response:
        days = whole_number(request, "days", 7, 1, MAX_DAYS)
        return await self._answer(lambda reader: spend.over(reader, days))

    async def setup(self, _: web.Request) -> web.Response:
        folders = await read(self._layout, setup.known_folders)
        return web.json_response(await asyncio.to_thread(setup.read_back, folders, self._layout))

    async def actors(self, _: web.Request) -> web.Response:
        return web.json_response(await health.actors(self._layout, self._bus))

    async def work_list(self, _: web.Request) -> web.Response:
        return await self._answer(lambda reader: work_views(reader.work(), self._layout))

    async def work(self, request: web.Request) -> web.Response:
        work = await find_work(self._layout, request.match_info["id"])
        return web.json_response(await asyncio.to_thread(work_view, work, self._layout))

    async def detail(self, request: web.Request) -> web.Response:
        work = await find_work(self._layout, request.match_info["id"])
        view = await asyncio.to_thread(work_view, work, self._layout)
        self._feed.verdicts.learn(work, view["verified"])
        return web.json_response(view | progress(work, self._layout))

    async def events(self, request: web.Request) -> web.Response:
        after = whole_number(request, "after", 0, 0, MAX_SEQUENCE)
        before = whole_number(request, "before", MAX_SEQUENCE, 0, MAX_SEQUENCE)
        limit = whole_number(request, "limit", 200, 1, MAX_EVENTS)
        query = EVENTS.format("ASC" if "after" in request.query else "DESC")
        work = await find_work(self._layout, request.match_info["id"])

        def page(reader: Reader) -> dict[str, Any]:
            rows = reader.rows("work", query, work.id, after, before, limit + 1)
            events = sorted(map(dict, rows[:limit]), key=lambda each: each["sequence"])
            return {"events": events, "more": len(rows) > limit}

        return await self._answer(page)

    async def brief(self, request: web.Request) -> web.Response:
        work = await find_work(self._layout, request.match_info["id"])
        brief = await asyncio.to_thread(export.of_work, work, self._layout, export.BOARD)
        return web.json_response(to_builtins(brief))

    async def plan(self, request: web.Request) -> web.Response:
        work = await find_work(self._layout, request.match_info["id"])
        work = await asyncio.to_thread(without_void_approval, work, self._layout)
        if not (view := plan_view(work)):
            raise RefusedError(404, f"{work.id} has no plan")
        written = work.plan.revisions
        since = whole_number(request, "since", 0, 0, len(written))

        def text(number: int) -> str:
            return revisions.read(work.id, written[number - 1].sha256, self._layout)

        with refusing(409):
            view["text"] = await asyncio.to_thread(text, len(written))
            view["earlier_text"] = await asyncio.to_thread(text, since) if since else None
        return web.json_response(view)


def _search(request: web.Request) -> audit.Search:
    query = request.query
    words, verdicts = tuple(query.get("q", "").split()), tuple(query.getall("verdict", []))
    if len(words) > MAX_WORDS:
        raise RefusedError(400, f"search for at most {MAX_WORDS} words")
    if not {*verdicts} <= {*VERDICTS}:
        raise RefusedError(400, f"verdict is one of {', '.join(VERDICTS)}")
    return audit.Search(
        project=query.get("project", ""),
        session=query.get("session", ""),
        work=query.get("work", ""),
        vendor=query.get("vendor", ""),
        verdicts=verdicts,
        since=moment(request, "since"),
        until=moment(request, "until"),
        words=words,
    )
