"""The work actor: feeds events to the state machine, stores each state, and runs its stage."""

import asyncio
import logging
import os
import time

from msgspec.structs import replace

from devplane.actors.shared import landable, moves
from devplane.actors.shared.records.recording import record
from devplane.actors.shared.survivors import Survivor
from devplane.actors.shared.system.diskspace import require_room
from devplane.actors.work.admission import groupdesk, plandesk, pulldesk, shells
from devplane.actors.work.admission.admit import admit, check_command
from devplane.actors.work.admission.ports import Ports
from devplane.actors.work.admission.terms import heir_for, late_setup
from devplane.actors.work.dispatcher import Dispatcher
from devplane.actors.work.effects import plantext
from devplane.actors.work.effects.stages import Effects, Memory
from devplane.actors.work.grouping import Grouping
from devplane.actors.work.looking import keep_looking
from devplane.actors.work.machine import events as on
from devplane.actors.work.machine import mail
from devplane.actors.work.machine.advance import advance
from devplane.actors.work.machine.setbacks import INTERRUPTED
from devplane.actors.work.memories import Memories
from devplane.actors.work.piece import Piece
from devplane.actors.work.queues import Queues
from devplane.actors.work.scheduler.slots import is_answered
from devplane.actors.work.sweeping import Sweeper
from devplane.broker import clock
from devplane.broker.vault import Vault
from devplane.hookclient.secrets import redact
from devplane.schemas import messages
from devplane.schemas.errors import UserError
from devplane.schemas.github import Issue
from devplane.schemas.plans import Critique
from devplane.schemas.records import Note
from devplane.schemas.text import well_formed
from devplane.schemas.work.record import Work
from devplane.schemas.work.talk import Message

SAVE_RETRY_SECONDS = 5
NEVER_BEGAN = (
    "a restart came before it began. Your shell's secrets are never stored, so it needs "
    "`devplane work resume`"
)
# These need neither a live agent nor the environment of the shell that started the work.
SELF_CONTAINED = ("commit", "tidy", "release", "idle")

log = logging.getLogger(__name__)


class WorkActor(Survivor):
    async def start(self) -> None:
        self._pieces: dict[str, Piece] = {}  # all work that has not been finished
        self._effects = Effects(self.bus, self.layout)
        self._memories = Memories(Vault(self.launch.listeners["work"]))
        self._sweeper = Sweeper(self._pieces, self._apply, self.layout)
        self._ports = Ports(lambda: (piece.work for piece in self._pieces.values()))
        self._dispatcher = Dispatcher(self._pieces, self._advance)
        self._queues = Queues(
            self._pieces, self._advance, self.bus, self.layout, self._effects.shell
        )
        self._groups, self._admitting = (
            Grouping(self._pieces, self._advance, self.bus),
            asyncio.Lock(),
        )
        self.bus.serve(messages.StartGroup, self._start_group)
        self.bus.serve(messages.CallOff, self._call_off)
        self.bus.serve(messages.SettleGroups, lambda _: self._groups.settle())
        self.bus.serve(messages.PickWork, self._pick)
        self.bus.serve(messages.LandWork, self._land)
        self.bus.serve(messages.WithdrawWork, self._withdraw)
        self.bus.serve(messages.StartWork, self._start_work)
        self.bus.serve(messages.CommandWork, self._command)
        self.bus.serve(messages.ResumeAll, self._resume_all)
        self.bus.serve(messages.WithdrawMessages, self._unsay)
        self.bus.serve(messages.ReportRefusal, self._refused)
        self.bus.serve(messages.SweepWork, lambda _: self._sweeper.sweep())
        self.bus.serve(messages.ReportTurn, self._report)
        self.bus.serve(messages.EditPlan, self._edit_plan)
        self.bus.serve(messages.ApprovePlan, self._approve_plan)
        self.bus.serve(messages.CritiquePlan, self._critique_plan)
        self.bus.serve(messages.ReportPull, self._pulled)
        self.bus.serve(messages.AskPerson, self._ask)
        self.bus.serve(messages.AnswerQuestion, self._answer)
        await self._recover()
        await self._queues.recover()
        self.bus.keep_running(self._dispatcher.run)
        self.bus.keep_running(self._sweeper.run)
        self.bus.keep_running(self._groups.run)
        self.bus.keep_running(lambda: keep_looking(self._pieces, self.layout))

    async def _recover(self) -> None:
        """Work goes on if the daemon still has its environment. The rest is interrupted."""
        for work in await self.bus.request(messages.LoadWork(), within=None):
            piece = Piece(work, self._memories.of(work.id))
            if work.stage != "idle" and not piece.memory.environment:
                if work.stage not in SELF_CONTAINED or work.wake_at:
                    reason = INTERRUPTED if work.checkout.git_dir else NEVER_BEGAN
                    await self._apply(
                        piece, on.Finished(work.serial, on.Broke(reason, "interrupted"))
                    )
            has_shell = bool(piece.memory.environment) or not shells.lacking(work, os.environ)
            await self._apply(piece, on.Restarted(list(piece.memory.messages), has_shell))
            self._pieces[work.id] = piece
            self._follow(piece)

    async def _require(self, work_id: str) -> Piece:
        if work_id in self._pieces:
            return self._pieces[work_id]
        for work in await self.bus.request(messages.LoadWork(work_id)):
            return Piece(work)
        raise UserError(f"no work has the id {work_id}")

    async def _start_work(self, request: messages.StartWork) -> Work:
        if request.work_id in self._pieces:  # the same request, repeated across a restart
            return self._pieces[request.work_id].work
        issue = await self._make_way_for(request)
        work = await asyncio.to_thread(admit, request, self.layout, issue)
        if work.id in self._pieces:  # a repeat overtook this one while it was being admitted
            return self._pieces[work.id].work
        # A dispatched prompt that may not be stored as the title reaches the agent as a message.
        is_withheld = request.dispatch and work.title != request.title.strip()
        prompts = {mail.id_of(work.id[2:]): request.title} if is_withheld else {}
        work = work.with_talk(mail=[Message(each) for each in prompts])
        piece = self._pieces[work.id] = Piece(work, Memory(request.environment, prompts))
        async with piece.changing:
            self._memories.keep(piece)
            await self._save(work, [])
        await self._dispatcher.dispatch()
        return piece.work

    async def _make_way_for(self, request: messages.StartWork) -> Issue | None:
        require_room(self.layout)
        if not request.issue:
            return None
        others = [piece.work for piece in self._pieces.values()]
        return await pulldesk.read_issue(request, others, self.bus, self.layout)

    async def _start_group(self, request: messages.StartGroup) -> None:
        """Nothing is looked at until all of it is stored."""
        async with self._admitting:
            issue = await self._make_way_for(request.common)
            works = await asyncio.to_thread(groupdesk.admit_group, request, self.layout, issue)
            works = [each for each in works if each.id not in self._pieces]  # it may be a repeat
            known = [piece.work for piece in self._pieces.values()]
            groupdesk.require_new(works, request, known)
            async with self._groups.looking, self._dispatcher.deciding:
                pieces = [Piece(each, Memory(request.common.environment)) for each in works]
                self._memories.keep(*pieces)
                for piece in pieces:
                    self._pieces[piece.work.id] = piece
                    async with piece.changing:
                        await self._save(piece.work, [])
                for work_id, needs in request.relinked.items():
                    await self._groups.tell(work_id, on.Relinked(needs))
                for work_id in request.rejoining:
                    await self._groups.tell(work_id, on.Rejoined(request.run))
                for work_id in request.superseded:
                    await self._groups.tell(work_id, on.CalledOff("a later run replaced it"))
        await self._groups.settle()
        self._dispatcher.notice()

    async def _call_off(self, request: messages.CallOff) -> None:
        async with self._groups.looking, self._dispatcher.deciding:
            pieces = [self._pieces[each] for each in request.work_ids if each in self._pieces]
            await self._queues.withdraw(pieces)
            for piece in pieces:
                await self._groups.tell(piece.work.id, on.CalledOff("a person cancelled its run"))
        await self._groups.settle()

    async def _pick(self, request: messages.PickWork) -> None:
        piece = await self._require(request.work_id)
        moves.require_as_seen(piece.work, request.serial)
        for each in (self._pieces.get(name) for name in piece.work.group.rivalry.ids):
            if each and each.work.stage == "idle":
                each.memory.environment = request.environment
        await self._groups.pick(piece.work)

    async def _land(self, request: messages.LandWork) -> dict[str, str]:
        pieces = [await self._require(each) for each in request.work_ids]
        async with self._groups.looking:  # or a rival could be picked meanwhile
            left_out = await self._groups.outranked([each.work for each in pieces], request)
            pieces = [each for each in pieces if each.work.id not in left_out]
            left_out |= await self._queues.ask(pieces, request)
        await self._groups.settle()
        return left_out

    async def _withdraw(self, request: messages.WithdrawWork) -> None:
        await self._queues.withdraw([await self._require(each) for each in request.work_ids])

    async def _pulled(self, report: messages.ReportPull) -> None:
        await self._apply(await self._require(report.work_id), on.Pulled(report.pull))

    async def _command(self, request: messages.CommandWork) -> Work:
        piece = await self._require(request.work_id)
        if not moves.is_paused(before := piece.work):
            return await self._carry_out(piece, request)
        async with self._dispatcher.deciding:
            after = await self._carry_out(piece, request)
            if after.stage == "queued" and after.step.agent == before.step.agent:
                await self._dispatcher.unpause(after.step.agent, request.environment)
        return after

    async def _resume_all(self, request: messages.ResumeAll) -> messages.Resumed:
        stranded = [each for each in self._pieces.values() if _needs_a_shell(each)]
        resumed, problems = [], []
        async with self._dispatcher.deciding:  # so that the oldest starts first
            for piece in sorted(stranded, key=lambda each: each.work.created_at):
                await piece.released()
                try:
                    resumed.append(await self._resume(piece, request))
                except UserError as error:
                    problems.append(f"{piece.work.id}: {error}")
        return messages.Resumed(resumed, problems)

    async def _resume(self, piece: Piece, request: messages.ResumeAll) -> Work:
        work, own = piece.work, piece.memory.environment
        if not own and not request.force and (names := shells.lacking(work, request.environment)):
            raise UserError(
                f"it was started with {names}, which this shell lacks. Set that and try again, "
                "or add --force to go on without."
            )
        shell = shells.for_one_of_many(work, own, request.environment)
        if not landable.is_queued(work):
            command = messages.CommandWork(request.id, work.id, "resume", shell)
            return await self._carry_out(piece, command)
        async with piece.changing:
            piece.memory.environment = shell
            self._memories.keep(piece)
            self._queues.notice(piece)
            await self._advance(piece, on.Held(None))
        return piece.work

    async def _carry_out(self, piece: Piece, request: messages.CommandWork) -> Work:
        said = await pulldesk.read_feedback(piece.work, request, self.bus, self.layout)
        heir = await asyncio.to_thread(heir_for, request, self.layout)
        setup = await asyncio.to_thread(late_setup, piece.work, request)
        if request.verb == "finish":  # so that a session which has only just begun is known
            await self.bus.request(messages.FilePending(), within=None)
        event = on.Commanded(
            request.id, request.verb, request.force, said.text, said.review_key, heir, setup
        )
        event = replace(event, has_hint=request.verb in ("retry", "resume") and bool(request.text))
        if piece.work.terms.keep_transcript:
            event = replace(event, message=redact(request.text))
        async with piece.changing:
            if request.id != piece.work.last_command:
                moves.require_as_seen(piece.work, request.serial)
            after, _ = advance(piece.work, event)  # refuses what the state does not allow
            if after is not piece.work:
                await asyncio.to_thread(check_command, piece.work, after, request, self.layout)
                if piece.work.stage == "idle" or heir:
                    piece.memory.environment = request.environment
                if request.verb in ("say", "revise") or event.has_hint:
                    piece.memory.messages[mail.id_of(request.id)] = request.text
                self._pieces[piece.work.id] = piece  # which it has left, if it is being restored
                await self._advance(piece, event)
        return piece.work

    async def _unsay(self, request: messages.WithdrawMessages) -> Work:
        piece = await self._require(request.work_id)
        await self._apply(piece, on.Unsaid(request.message_ids))
        return piece.work

    async def _refused(self, report: messages.ReportRefusal) -> None:
        if piece := self._pieces.get(report.work_id):
            await self._apply(piece, on.Refused(report.refusal))

    async def _edit_plan(self, request: messages.EditPlan) -> Work:
        piece = await self._require(request.work_id)
        draft = await asyncio.to_thread(
            plantext.publish, piece.work, request.text, "person", self.layout
        )
        await self._apply(piece, on.PlanEdited(request.id, request.base, draft))
        return piece.work

    async def _approve_plan(self, request: messages.ApprovePlan) -> Work:
        piece = await self._require(request.work_id)
        async with piece.changing:
            if piece.work.last_command != request.id:
                event = await asyncio.to_thread(plandesk.approval, piece.work, request, self.layout)
                piece.memory.environment = request.environment
                await self._advance(piece, event)
        await record(self.bus, self.layout, plandesk.log_row(piece.work, request))
        return piece.work

    async def _critique_plan(self, request: messages.CritiquePlan) -> Critique:
        piece = await self._require(request.work_id)
        sha256 = piece.work.plan.sha256  # it may be edited while the critic reads
        question = plandesk.consultation(piece.work, request, self.layout)
        opinion = await self.bus.request(question, request.seconds + 15)
        critique = Critique(sha256, request.agent, opinion.text)
        await self._apply(piece, on.Critiqued(critique, opinion.usd))
        return critique

    async def _report(self, report: messages.ReportTurn) -> None:
        if piece := self._pieces.get(report.work_id):
            await self._apply(piece, on.Reported(report.serial, report.usage))

    async def _ask(self, request: messages.AskPerson) -> bool | None:
        piece = await self._require(request.work_id)
        answer = piece.answers.setdefault(request.question.id, asyncio.Future())
        if not answer.done():
            await self._apply(piece, on.Asked(request.question))
        if not answer.done() and request.question not in piece.work.questions:
            return None
        allowed, asked = await answer, request.question
        await piece.until(lambda work: asked not in work.questions and not is_answered(work))
        return allowed

    async def _answer(self, request: messages.AnswerQuestion) -> None:
        piece = await self._require(request.work_id)
        answer = piece.answers.setdefault(request.question_id, asyncio.Future())
        if answer.done() or all(each.id != request.question_id for each in piece.work.questions):
            raise UserError(f"{request.question_id} is no longer waiting for an answer")
        answer.set_result(request.allow)
        await self._apply(piece, on.Answered(request.question_id))

    async def _apply(self, piece: Piece, event: on.Event) -> None:
        async with piece.changing:
            await self._advance(piece, event)

    async def _advance(self, piece: Piece, event: on.Event) -> None:
        work, notes = advance(piece.work, event)
        if work is not piece.work:
            self._memories.keep(piece)  # first, so that no stored state lacks what it needs
            with self._ports.given(work) as work:
                await self._save(work, notes)
                piece.become(work)
            self._follow(piece)
            piece.memory.forget_what_is_over(work)
            self._memories.keep(piece)
            self._dispatcher.notice()
            self._queues.notice(piece)
            self._groups.notice(work)

    async def _save(self, work: Work, notes: list[Note]) -> None:
        while True:
            try:
                return await self.bus.request(messages.SaveWork(work, notes), within=None)
            except UserError as error:  # a full disk, say: nothing may move on unrecorded
                log.error("%s could not be stored: %s", work.id, error)
                await asyncio.sleep(SAVE_RETRY_SECONDS)

    def _follow(self, piece: Piece) -> None:
        """Make what is running match the state."""
        work = piece.work
        if work.serial == piece.serial:
            return
        for answer in piece.answers.values():
            if not answer.done():
                answer.set_result(None)
        for task in (piece.task, piece.alarm):
            if task and task is not asyncio.current_task():
                task.cancel()
        piece.serial, piece.task, piece.answers = work.serial, None, {}
        if work.stage not in ("idle", "queued", "parked"):
            piece.task = self.bus.spawn(self._perform(piece, work))
        if work.removed and work.stage == "idle":
            self._pieces.pop(work.id, None)

    async def _perform(self, piece: Piece, work: Work) -> None:
        outcome: on.Outcome
        is_endless = work.stage == "gate" and not work.terms.gates[work.checks.gate].timeout
        if is_endless and work.terms.stall_timeout:
            piece.alarm = self.bus.spawn(self._notice_overdue(piece, work))
        try:
            outcome = await self._effects.persist(work, piece.memory)
        except Exception as error:
            if not isinstance(error, UserError):
                log.exception("%s: %s failed", work.id, work.stage)
            outcome = on.Broke(redact(well_formed(error) or repr(error)))
            await self._sweeper.notice_vanished(piece)
        await self._apply(piece, on.Finished(work.serial, outcome, time.time()))

    async def _notice_overdue(self, piece: Piece, work: Work) -> None:
        await clock.reach(clock.awake() + work.terms.stall_timeout)
        await self._apply(piece, on.Overdue(work.serial))


def _needs_a_shell(piece: Piece) -> bool:
    work = piece.work
    is_held_up = landable.is_queued(work) and bool(shells.lacking(work, os.environ))
    return moves.is_stranded(work) or (is_held_up and not piece.memory.environment)
