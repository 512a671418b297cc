"""The routes that start work or a task file, with the choices of `work start` and `run`."""

import asyncio
import hashlib
import itertools
import os
import time
from collections.abc import Callable
from pathlib import Path
from typing import Annotated, Any, Literal

import msgspec
from aiohttp import web

from devplane.actors.board import groups
from devplane.actors.board.incoming import Body, RefusedError, body, refusing
from devplane.actors.board.reads import find_work, read
from devplane.actors.board.sending import ask, environment, key_of
from devplane.actors.shared.projects.repository import require_trust
from devplane.actors.shared.runs import assigning, planning
from devplane.actors.shared.tasks.ordering import Order
from devplane.actors.shared.views.cautions import cautions
from devplane.broker.endpoint import Endpoint
from devplane.schemas.config import Kind
from devplane.schemas.errors import UserError
from devplane.schemas.layout import Layout
from devplane.schemas.messages import Assignment, CommandWork, StartGroup, StartWork
from devplane.schemas.work.group import Need, Run
from devplane.schemas.work.record import Work

GROUP_SECONDS, MAX_ISSUE, MAX_NAMED = 300, 999_999_999, 100
Names = Annotated[tuple[str, ...], msgspec.Meta(max_length=MAX_NAMED)]


class Choices(Body):
    repository: str
    kind: Kind = "quick"
    agent: str = ""
    rivals: Names = ()  # more agents
    accept_edits: bool = False
    spec: str = ""
    plan: bool = False
    unattended: bool = False
    sandbox: bool | None = None
    fallback: str = ""
    land: bool = False
    may_change_tests: bool = False
    base: str = ""
    after: Names = ()
    key: str = ""

    @property
    def agents(self) -> list[str]:
        return [self.agent, *self.rivals]


class Start(Choices):
    title: str = ""
    issue: int = 0
    adopt: str = msgspec.field(default="", name="from")


class StartRun(Choices):
    file: str = ""
    by: Literal["task", "section"] = "task"
    order: Order = ""
    only: str = ""
    jobs: Annotated[int, msgspec.Meta(ge=1, le=1_000_000)] = assigning.DEFAULT_JOBS
    budget_usd: Annotated[float, msgspec.Meta(gt=0, le=1e9)] | None = None
    until: Annotated[float, msgspec.Meta(le=1e10)] | None = None
    dry_run: bool = False


class Starting:
    def __init__(self, layout: Layout, bus: Endpoint) -> None:
        self._layout, self._bus = layout, bus

    async def work(self, request: web.Request) -> web.Response:
        wanted = await body(request, Start)
        _check(wanted)
        new_id = _ids_from(key_of(wanted.key))
        ids = [new_id() for _ in wanted.agents]
        if not await read(self._layout, lambda reader: reader.work("id = ?", ids[0])):
            start = _request(wanted, ids[0], wanted.title, issue=wanted.issue, adopt=wanted.adopt)
            if wanted.rivals or wanted.after:
                task = Assignment(ids, wanted.title, None, await self._needs(wanted))
                await ask(self._bus, StartGroup(start, wanted.agents, [task]), GROUP_SECONDS)
            else:
                await ask(self._bus, start)
        work = await find_work(self._layout, ids[0])
        told = await asyncio.to_thread(self._cautions, work, wanted, bool(wanted.adopt))
        return web.json_response({"ok": True, "id": work.id, "phase": work.phase, "cautions": told})

    async def run(self, request: web.Request) -> web.Response:
        wanted = await body(request, StartRun)
        _require_whole_path(wanted)
        key = key_of(wanted.key)
        if wanted.dry_run:
            return web.json_response(await asyncio.to_thread(self._preview, wanted))
        run_id = f"r-{key}"
        if await read(self._layout, lambda reader: groups.work_of_run(reader, run_id)):
            return web.json_response({"ok": True, "id": run_id, "cautions": []})
        if wanted.until is not None and wanted.until <= time.time():
            raise RefusedError(400, "until is a time that is ahead, in seconds since 1970")
        plan = await asyncio.to_thread(self._plan, wanted)
        if not plan.pieces:
            raise RefusedError(409, f"nothing is left to start in {wanted.file}")
        before, new_id = await self._needs(wanted), _ids_from(key)
        with refusing(409):
            launch = await asyncio.to_thread(
                assigning.assign, plan, len(wanted.agents), before, new_id
            )
        run = Run(run_id, plan.file.name, wanted.jobs, wanted.budget_usd or 0, wanted.until or 0)
        common = _request(wanted, new_id(), "")
        start = StartGroup(common, wanted.agents, launch.assignments, run, **launch.earlier)
        await ask(self._bus, start, GROUP_SECONDS)
        for work_id in launch.stopped:
            await ask(self._bus, CommandWork(key, work_id, "resume", environment()))
        return web.json_response({"ok": True} | await self._started(plan, run_id, wanted))

    async def _started(self, plan: planning.Plan, run_id: str, wanted: Choices) -> dict[str, Any]:
        """Where every task was under way already, no run is new, and theirs is named."""
        if own := await read(self._layout, lambda reader: groups.work_of_run(reader, run_id)):
            earlier = {each.id for works in plan.under_way.values() for each in works}
            told = []
            if fresh := [each for each in own if each.id not in earlier]:
                told += await asyncio.to_thread(self._cautions, fresh[0], wanted)
                told += await asyncio.to_thread(planning.cautions, plan, fresh)
            return {"id": run_id, "cautions": told}
        runs = (w.group.run.id for works in plan.under_way.values() for w in works if w.group.run)
        return {"id": next(runs, run_id), "cautions": []}

    def _cautions(self, work: Work, wanted: Choices, is_adopted: bool = False) -> list[str]:
        """The work has started, so a file that has broken since must not read as a refusal."""
        is_chosen = bool(wanted.base) or is_adopted
        try:
            return cautions(work, Path(wanted.repository), self._layout, is_chosen)
        except UserError as error:
            return [str(error)]

    async def _needs(self, wanted: Choices) -> list[Need]:
        earlier = [await find_work(self._layout, each) for each in dict.fromkeys(wanted.after)]
        with refusing(409):
            checkout = await asyncio.to_thread(require_trust, wanted.repository, self._layout)
            return assigning.needs_on(earlier, checkout.owner)

    def _plan(self, wanted: StartRun) -> planning.Plan:
        """The token must not become a way to read any file, so only a trusted repository's are."""
        with refusing(409):
            root = Path(require_trust(wanted.repository, self._layout).root)
            path = Path(os.path.realpath(Path(wanted.repository, wanted.file)))
            if not path.is_relative_to(root) or not os.path.isfile(path):
                raise RefusedError(409, f"{root} has no file {wanted.file}")
            file = planning.TaskFile(Path(wanted.file), Path(wanted.repository), self._layout)
            only = [wanted.only] if wanted.only.strip() else []
            return planning.plan(file, wanted.by == "section", wanted.order, only)

    def _preview(self, wanted: StartRun) -> dict[str, Any]:
        plan = self._plan(wanted)
        return planning.plan_view(plan) | {"left_out": planning.left_out(plan), "unmet": plan.unmet}


def _require_whole_path(wanted: Choices) -> None:
    if not os.path.isabs(wanted.repository):
        raise RefusedError(400, "give the repository's whole path, starting with /")


def _check(wanted: Start) -> None:
    _require_whole_path(wanted)
    if not 0 <= wanted.issue <= MAX_ISSUE:
        raise RefusedError(400, f"issue runs from 1 to {MAX_ISSUE}")
    if not (wanted.title or wanted.issue or wanted.adopt):
        raise RefusedError(400, "give a title or an issue, or a branch as `from`")
    if wanted.adopt and (wanted.plan or wanted.rivals or wanted.after):
        raise RefusedError(
            400, "a branch is work that is done: it has no plan or rivals, and comes after nothing"
        )


def _ids_from(key: str) -> Callable[[], str]:
    """The same key gives the same ids, so the work actor knows a repeat."""
    later = (hashlib.sha256(f"{key} {n}".encode()).hexdigest()[:8] for n in itertools.count())
    return (f"w-{each}" for each in itertools.chain([key], later)).__next__


def _request(wanted: Choices, work_id: str, title: str, **more: Any) -> StartWork:
    return StartWork(
        work_id,
        wanted.repository,
        title,
        environment(),
        kind=wanted.kind,
        agent=wanted.agent,
        accept_edits=wanted.accept_edits or wanted.unattended,
        sandbox=wanted.unattended if wanted.sandbox is None else wanted.sandbox,
        unattended=wanted.unattended,
        spec=wanted.spec,
        plan=wanted.plan,
        fallback=wanted.fallback,
        land=wanted.land,
        may_change_tests=wanted.may_change_tests,
        base=wanted.base,
        **more,
    )
