"""The route table. No route edits rules, grants trust or approves a plan."""

from aiohttp import web

from devplane.actors.board import static
from devplane.actors.board.actions import Actions
from devplane.actors.board.feed import Feed
from devplane.actors.board.grouproutes import GroupRoutes
from devplane.actors.board.guard import Guard
from devplane.actors.board.outcomes import Outcomes
from devplane.actors.board.queries import Queries
from devplane.actors.board.review import Review
from devplane.actors.board.starting import Starting
from devplane.broker.endpoint import Endpoint
from devplane.schemas.layout import Layout


def routes(layout: Layout, bus: Endpoint, guard: Guard, feed: Feed) -> list[web.RouteDef]:
    queries, actions = Queries(layout, bus, feed), Actions(layout, bus, feed)
    groups, starting = GroupRoutes(layout, bus, feed), Starting(layout, bus)
    return [
        web.get("/", static.serve),
        web.get("/page/{name:.+}", static.serve),
        web.get("/healthz", guard.health),
        web.get("/api/events", feed.stream, allow_head=False),
        web.get("/api/inbox", queries.inbox),
        web.get("/api/sessions", queries.sessions),
        web.get("/api/decisions", queries.decisions),
        web.get("/api/decisions/{id}/rule", queries.rule),
        web.get("/api/report", queries.report),
        web.get("/api/spend", queries.spend),
        web.get("/api/setup", queries.setup),
        web.get("/api/actors", queries.actors),
        web.get("/api/work", queries.work_list),
        web.get("/api/work/{id}", queries.work),
        web.get("/api/work/{id}/detail", queries.detail),
        web.get("/api/work/{id}/events", queries.events),
        web.get("/api/work/{id}/diff", Review(layout).diff),
        web.get("/api/work/{id}/plan", queries.plan),
        web.get("/api/work/{id}/brief", queries.brief),
        web.get("/api/work/{id}/rivals", groups.rivals),
        web.get("/api/runs", groups.runs),
        web.get("/api/runs/{id}", groups.run),
        web.post("/api/inbox/{id}/answer", actions.answer),
        web.post("/api/inbox/{id}/snooze", actions.snooze),
        web.post("/api/runs", starting.run),
        web.post("/api/runs/{id}/cancel", groups.call_off),
        web.post("/api/work", starting.work),
        web.post("/api/work/{id}/pick", groups.pick),
        web.post("/api/work/{id}/say", actions.say),
        web.post("/api/work/{id}/unsay", actions.unsay),
        web.post("/api/work/{id}/{verb:approve|retry|resume|verify|cancel}", actions.move),
        web.post(
            "/api/work/{id}/{verb:land|unqueue|finish|discard|restore}",
            Outcomes(layout, bus).settle,
        ),
    ]
