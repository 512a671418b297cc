"""Carrying out a stage. Each is safe to begin again after a restart."""

import asyncio
import contextlib
import shutil
from dataclasses import dataclass, field
from pathlib import Path

from msgspec.structs import replace

from devplane.actors.shared.briefs import export
from devplane.actors.shared.briefs.memory import stored
from devplane.actors.shared.briefs.text import for_agent
from devplane.actors.shared.git import commons, ignored, nested
from devplane.actors.shared.git.run import MORE_TRIES, KilledError
from devplane.actors.shared.git.trees import Worktree
from devplane.actors.shared.plans import fingerprints, lock, revisions
from devplane.actors.shared.projects.github_optin import may_push
from devplane.actors.shared.sandbox import hardlinks
from devplane.actors.shared.sessions.occupants import require_unoccupied
from devplane.actors.shared.worktrees import commits, kept, removal, workspace
from devplane.actors.work.admission import shells
from devplane.actors.work.admission.ports import require_ports
from devplane.actors.work.effects import (
    blocked,
    checking,
    crossing,
    findings,
    inspection,
    plantext,
    starting,
    updating,
)
from devplane.actors.work.effects.shell import Shell, variables_for
from devplane.actors.work.machine import events as on
from devplane.actors.work.machine import prompts, transitions
from devplane.broker.endpoint import Endpoint
from devplane.schemas import messages
from devplane.schemas.errors import UserError
from devplane.schemas.layout import Layout
from devplane.schemas.text import spelled
from devplane.schemas.work.record import Work
from devplane.schemas.work.talk import Opened, TurnResult

PUBLISH_SECONDS = 60
REPEATABLE = ("prepare", "merge", "open", "snapshot", "gate", "commit", "tidy", "remove")


@dataclass
class Memory:
    """What a piece of work has that is never stored: secrets, and what a person said."""

    environment: dict[str, str] = field(default_factory=dict)
    messages: dict[str, str] = field(default_factory=dict)  # whole, by id
    saw_tree: bool = False  # whether this process took the snapshot that a gate is to check

    def shell(self, work: Work) -> dict[str, str]:
        return self.environment or shells.of_the_daemon(work)

    def forget_what_is_over(self, work: Work) -> None:
        waiting = {each.id for each in work.talk.mail}
        self.messages = {key: text for key, text in self.messages.items() if key in waiting}
        has_rivals = work.group.rivalry.ids and not work.removed
        goes_on = work.landing.is_due or work.attention == "signed_out" or has_rivals
        if work.stage == "idle" and not goes_on:
            self.environment = {}


class Effects:
    def __init__(self, bus: Endpoint, layout: Layout) -> None:
        self.bus, self.layout = bus, layout
        self.shell = Shell(bus, layout)

    async def persist(self, work: Work, memory: Memory) -> on.Outcome:
        """With nobody there to retry it, a stage that breaks is begun again, a few times."""
        for _ in range(MORE_TRIES if work.terms.unattended else 0):
            try:
                outcome = await self.perform(work, memory)
                if not _may_be_bad_luck(outcome) or work.stage not in REPEATABLE:
                    return outcome
            except UserError as error:
                if work.stage not in REPEATABLE and not isinstance(error, KilledError):
                    raise
            await self.shell.stop(work)
            if work.stage == "open":  # or the driver would give the same answer
                await self.bus.request(messages.CloseSession(work.id), within=None)
        return await self.perform(work, memory)

    async def perform(self, work: Work, memory: Memory) -> on.Outcome:
        require_ports(work)
        environment = variables_for(work, memory.shell(work))
        worktree = Worktree(work, self.layout, environment)
        match work.stage:
            case "prepare":
                return await self._prepare(work, environment)
            case "merge":
                return await asyncio.to_thread(updating.bring_base_in, worktree)
            case "tidy":
                return await asyncio.to_thread(_may_tidy, worktree)
            case "open":
                await asyncio.to_thread(blocked.clear, work)
                return await self._open(work, environment)
            case "prompt":
                result = await self._watched_turn(worktree, memory)
                if work.step.plan and result.ending == "finished":
                    return await self._take_plan(worktree, result)
                return result
            case "survey" | "unlock":
                return await asyncio.to_thread(fingerprints.survey, worktree)
            case "snapshot":
                await self.bus.request(messages.FreezeAgent(work.id), within=None)
                memory.saw_tree = True
                return await asyncio.to_thread(inspection.see, worktree)
            case "gate":
                return await checking.check(worktree, self.shell, not memory.saw_tree)
            case "commit":
                return on.Committed(await asyncio.to_thread(commits.settle, worktree))
            case "base_tests":
                return await checking.with_base_tests(worktree, self.shell)
            case "cross":
                return await crossing.cross(worktree, self.shell)
            case "remove":
                return await self._remove(work, environment)
            case "restore":
                async with self.shell.repositories[work.repository]:
                    return await asyncio.to_thread(_restore, worktree)
            case "switch" | "release":
                await self.shell.stop(work)
                await self.bus.request(messages.CloseSession(work.id), within=None)
                await self._publish(work, memory)
        return None

    async def _publish(self, work: Work, memory: Memory) -> None:
        """The github actor would get to it anyway. Waiting lets `--wait` end with the address."""
        wanted = work.stage == "release" and work.reviewable and work.terms.pull_request
        if wanted and may_push(work.repository, self.layout):
            with contextlib.suppress(UserError):
                await self.bus.request(
                    messages.Publish(work.id, memory.shell(work)),
                    PUBLISH_SECONDS,
                )

    async def _prepare(self, work: Work, environment: dict[str, str]) -> on.Prepared:
        if not work.checkout.git_dir:
            work = await asyncio.to_thread(starting.at_its_start, work, environment)
            as_landed = await asyncio.to_thread(starting.for_the_host, work, environment)
            await self.shell.check_out(as_landed, environment)
            git_dir = await asyncio.to_thread(workspace.adopt, work, self.layout)
            work = work.with_checkout(git_dir=git_dir)
        worktree = Worktree(work, self.layout, environment)
        edited = await asyncio.to_thread(workspace.edited_since_setup_failed, worktree)
        included = await asyncio.to_thread(workspace.copy_included, worktree)
        work = worktree.work = work.with_checkout(included=included)
        if work.terms.setup and not work.terms.sandbox:  # it may install hooks, which are shared
            await asyncio.to_thread(commons.note, worktree)
        report, leftovers = await self.shell.set_up(work, environment), {}
        worktree = Worktree(work, self.layout, environment)
        if work.terms.sandbox and (not report or report.outcome == "passed"):
            await asyncio.to_thread(starting.catch_up, worktree)
        if work.terms.sandbox:  # now, so that the copies do not count as the agent's doing
            await asyncio.to_thread(hardlinks.sever, work.checkout.worktree)
        await asyncio.to_thread(ignored.hand_over, worktree, edited)
        if work.terms.sandbox:
            await asyncio.to_thread(nested.note, work, self.layout)
        if report:
            leftovers = await asyncio.to_thread(workspace.setups_leavings, worktree, edited)
        return on.Prepared(
            work.checkout.git_dir, included, report, leftovers, work.checkout.base_commit
        )

    async def _open(self, work: Work, environment: dict[str, str]) -> Opened:
        if work.is_plan_locked:
            inspect = work.terms.inspect
            await asyncio.to_thread(lock.engage, work.checkout.worktree, inspect, self.layout)
        if not work.talk.continues and not work.is_plan_locked:
            await asyncio.to_thread(findings.clear, work)
        around = workspace.surroundings(work, environment)
        mapped, layer = await asyncio.to_thread(around.variables), None
        if python := around.python:
            layer = messages.Layer(str(around.layer), python.executable, python.venv, python.sites)
        opening = messages.OpenSession(
            _with_programs_found(work, environment), environment, mapped, layer
        )
        return await self.bus.request(opening, within=None)

    async def _watched_turn(self, worktree: Worktree, memory: Memory) -> TurnResult:
        work = worktree.work
        if work.terms.sandbox:  # its git reaches nothing of the person's
            return await self._prompt(work, memory)
        await asyncio.to_thread(commons.note, worktree)
        result = await self._prompt(work, memory)
        return replace(result, meddled=await asyncio.to_thread(commons.changes, worktree))

    async def _prompt(self, work: Work, memory: Memory) -> TurnResult:
        mine = [memory.messages.get(m.id, m.text) for m in work.talk.mail if m.is_carried]
        plan = ""
        if work.plan.revisions and (work.step.plan or not work.talk.briefed):
            plan = revisions.read(work.id, work.plan.sha256, self.layout)
        if not work.is_plan_locked:
            lock.release(work.checkout.worktree, self.layout)
        prompt, used = prompts.for_turn(work, mine, plan), work.talk.conversations[-1].usage
        brief = await asyncio.to_thread(_brief, work, self.layout)
        turn = messages.RunTurn(
            work.id, work.serial, prompt, used, transitions.ceiling(work), brief
        )
        return await self.bus.request(turn, within=None)

    async def _take_plan(self, worktree: Worktree, turn: TurnResult) -> on.Planned:
        work = worktree.work
        await self.bus.request(messages.FreezeAgent(work.id), within=None)
        if changed := (await asyncio.to_thread(fingerprints.survey, worktree)).changed:
            return on.Planned(turn, changed)
        if turn.detail != "end_turn":
            return on.Planned(turn, problem=f"its turn was cut short ({turn.detail})")
        try:
            draft = await asyncio.to_thread(
                plantext.publish, work, turn.reply, "agent", self.layout
            )
        except UserError as error:
            return on.Planned(turn, problem=str(error))
        return on.Planned(turn, draft=draft)

    async def _remove(self, work: Work, environment: dict[str, str]) -> on.Removed:
        exists = await asyncio.to_thread(Path(work.checkout.worktree).is_dir)
        if work.terms.teardown and exists:
            await self.shell.tear_down(work, work.terms.teardown, environment)
        async with self.shell.repositories[work.repository]:
            removed = await asyncio.to_thread(removal.remove, work, self.layout, environment)
        lock.release(work.checkout.worktree, self.layout)
        return on.Removed(*removed)


def _may_tidy(worktree: Worktree) -> on.Spared | None:
    work, home = worktree.work, worktree.layout
    try:
        require_unoccupied(work.checkout.worktree, 0, home)
        removal.require_nothing_to_lose(work, home, worktree.git.environment)
    except KilledError:
        raise  # it says nothing of what would be lost
    except UserError as error:
        return on.Spared(spelled(str(error).removesuffix(f" {removal.FORCE}")))
    return None


def _restore(worktree: Worktree) -> on.Restored:
    work = worktree.work
    kept.bring_back(worktree)
    included = workspace.copy_missing(worktree, work.checkout.included)
    kept.forget(work, worktree.layout)
    return on.Restored(included)


def _with_programs_found(work: Work, environment: dict[str, str]) -> Work:
    """On the person's PATH, since the agent's may lead into a worktree that lacks it."""
    search = environment.get("PATH")
    agents = {
        name: [program if "/" in program else shutil.which(program, path=search) or program, *rest]
        for name, (program, *rest) in work.terms.agents.items()
    }
    return replace(work, terms=replace(work.terms, agents=agents))


def _brief(work: Work, home: Layout) -> str:
    """For an agent that takes over, one that is retried, and one that has notes waiting."""
    if work.talk.briefed:
        is_retried = work.talk.occasion in ("feedback", "continue", "blocked")
        wanted = is_retried and not work.pipeline.rounds
    else:
        wanted = len(work.talk.conversations) > 1 or any(
            each.about == work.id or (not each.about and each.kind == "note")
            for each in stored(home, work.repository)
        )
    return for_agent(export.of_work(work, home, export.AGENT)) if wanted else ""


def _may_be_bad_luck(outcome: on.Outcome) -> bool:
    if isinstance(outcome, on.Prepared):
        return bool(outcome.setup_report and outcome.setup_report.outcome == "failed")
    return isinstance(outcome, on.Checked) and bool(outcome.attempt.report.detail)
