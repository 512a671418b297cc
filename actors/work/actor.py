"""The work actor: feeds events to the state machine, stores each state, runs its effect."""

import asyncio
import logging
import os
from dataclasses import dataclass, field

from devplane.actors.work import events as on
from devplane.actors.work.admission import admit
from devplane.actors.work.effects import Effects
from devplane.actors.work.machine import RUNNING, next_effect, step
from devplane.broker.actor import Actor
from devplane.schemas import messages
from devplane.schemas.errors import UserError
from devplane.schemas.records import Note, Work

INTERRUPTED = "interrupted: the daemon stopped while it ran. Its worktree is as the agent left it."
SAVE_RETRY_SECONDS = 5

log = logging.getLogger(__name__)


@dataclass
class Run:
    """A piece of work in memory. The environment holds secrets, so it is never stored."""

    work: Work
    environment: dict[str, str]
    changing: asyncio.Lock = field(default_factory=asyncio.Lock)
    effect: on.Effect | None = None
    task: asyncio.Task[None] | None = None
    answers: dict[str, asyncio.Future[bool]] = field(default_factory=dict)


class WorkActor(Actor):
    async def start(self) -> None:
        self._runs: dict[str, Run] = {}
        self._effects = Effects(self.bus, self.layout)
        self.bus.serve(messages.StartWork, self._start_work)
        self.bus.serve(messages.CancelWork, self._cancel)
        self.bus.serve(messages.AskPerson, self._ask)
        self.bus.serve(messages.AnswerQuestion, self._answer)
        await self._recover()

    async def _recover(self) -> None:
        """Carry on with work whose agent survived. The rest is not running, and must say so."""
        for work in await self.bus.request(messages.LoadWork(), within=None):
            environment = await self.bus.request(messages.Reattach(work.id), within=None)
            run = self._runs[work.id] = Run(work, environment or dict(os.environ))
            only_commits = isinstance(next_effect(work), on.Commit)
            if environment is None and work.phase in RUNNING and not only_commits:
                await self._apply(run, on.Broke(INTERRUPTED))
            else:
                self._follow(run)

    async def _find(self, work_id: str) -> Run | None:
        if work_id not in self._runs:
            for work in await self.bus.request(messages.LoadWork(work_id)):
                return self._runs.get(work_id) or Run(work, {})
        return self._runs.get(work_id)

    async def _require(self, work_id: str) -> Run:
        if run := await self._find(work_id):
            return run
        raise UserError(f"no work has the id {work_id}")

    async def _start_work(self, request: messages.StartWork) -> Work:
        if run := await self._find(request.work_id):
            return run.work  # the same request, repeated across a restart
        work = await asyncio.to_thread(admit, request, self.layout)
        await self.bus.request(messages.SaveWork(work, []), within=None)
        run = self._runs[work.id] = Run(work, request.environment)
        self._follow(run)
        return work

    async def _cancel(self, request: messages.CancelWork) -> Work:
        run = await self._require(request.work_id)
        await self._apply(run, on.Cancelled())
        return run.work

    async def _ask(self, request: messages.AskPerson) -> bool:
        run = await self._require(request.work_id)
        answer = run.answers.setdefault(request.question.id, asyncio.Future())
        if not answer.done():
            await self._apply(run, on.Asked(request.question))
        return await answer if answer.done() or request.question in run.work.questions else False

    async def _answer(self, request: messages.AnswerQuestion) -> None:
        run = await self._require(request.work_id)
        answer = run.answers.setdefault(request.question_id, asyncio.Future())
        if answer.done() or all(each.id != request.question_id for each in run.work.questions):
            raise UserError(f"{request.question_id} is no longer waiting for an answer")
        answer.set_result(request.allow)
        await self._apply(run, on.Answered(request.question_id))

    async def _apply(self, run: Run, event: on.Event) -> None:
        async with run.changing:
            work, notes = step(run.work, event)
            if work is not run.work:
                await self._save(work, notes)
                run.work = work
                self._follow(run)

    async def _save(self, work: Work, notes: list[Note]) -> None:
        while True:
            try:
                return await self.bus.request(messages.SaveWork(work, notes), within=None)
            except UserError as error:  # a full disk, say: nothing may move on unrecorded
                log.error("%s could not be stored: %s", work.id, error)
                await asyncio.sleep(SAVE_RETRY_SECONDS)

    def _follow(self, run: Run) -> None:
        """Make what is running match the state."""
        waiting = {question.id for question in run.work.questions}
        for question_id, answer in run.answers.items():
            if question_id not in waiting and not answer.done() and run.work.phase != "implement":
                answer.set_result(False)
        effect = next_effect(run.work)
        if effect != run.effect:
            if run.task and run.task is not asyncio.current_task():
                run.task.cancel()
            run.effect = effect
            run.task = self.bus.spawn(self._perform(run, effect)) if effect else None
        if effect is None:
            self._runs.pop(run.work.id, None)

    async def _perform(self, run: Run, effect: on.Effect) -> None:
        try:
            event = await self._effects.perform(effect, run.work, run.environment)
        except Exception as error:
            if not isinstance(error, UserError):
                log.exception("%s: %s failed", run.work.id, type(effect).__name__)
            reason = str(error).encode("utf-8", "replace").decode() or repr(error)
            event = on.Released() if isinstance(effect, on.Release) else on.Broke(reason)
        await self._apply(run, event)
