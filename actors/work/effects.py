"""Carrying out what the state machine asks for."""

import asyncio
from collections import defaultdict
from dataclasses import replace

from devplane.actors.git import scrubbed
from devplane.actors.trees import Worktree
from devplane.actors.work import events as on
from devplane.actors.work import workspace
from devplane.broker.endpoint import Endpoint
from devplane.schemas import messages
from devplane.schemas.layout import Layout
from devplane.schemas.records import Attempt, Flag, GateReport, Work

SETUP_SECONDS = 1_800


class Effects:
    def __init__(self, bus: Endpoint, layout: Layout) -> None:
        self.bus, self.layout = bus, layout
        # Git does not expect two worktrees of one repository to be added at once.
        self._repositories: defaultdict[str, asyncio.Lock] = defaultdict(asyncio.Lock)

    async def perform(self, effect: on.Effect, work: Work, environment: dict[str, str]) -> on.Event:
        environment = scrubbed(environment)
        match effect:
            case on.Prepare():
                return await self._prepare(work, environment)
            case on.OpenSession():
                opening = messages.OpenSession(work, environment)
                return on.SessionOpened(await self.bus.request(opening, within=None))
            case on.Prompt(turn, text):
                result = await self.bus.request(messages.RunTurn(work.id, turn, text), within=None)
                return on.TurnEnded(turn, result)
            case on.Check():
                return await self._check(work, environment)
            case on.Commit(tree):
                worktree = Worktree(work, self.layout, environment)
                return on.Committed(await asyncio.to_thread(workspace.commit, worktree, tree))
            case on.Release():
                await self.bus.request(messages.StopGate(work.id), within=None)
                await self.bus.request(messages.CloseSession(work.id), within=None)
                return on.Released()

    async def _prepare(self, work: Work, environment: dict[str, str]) -> on.Prepared:
        async with self._repositories[work.repository]:
            git_dir = await asyncio.to_thread(workspace.create, work, self.layout, environment)
        leftovers = dict.fromkeys(await asyncio.to_thread(workspace.copy_included, work), "")
        if not work.terms.setup:
            return on.Prepared(git_dir, None, leftovers)
        setup = messages.RunGate(
            work.id, work.worktree, [work.terms.setup], SETUP_SECONDS, environment
        )
        report = await self.bus.request(setup, within=None)
        worktree = Worktree(replace(work, git_dir=git_dir), self.layout, environment)
        leftovers, _, _ = await asyncio.to_thread(_settle, worktree, work.base_commit, leftovers)
        return on.Prepared(git_dir, report, leftovers)

    async def _check(self, work: Work, environment: dict[str, str]) -> on.Checked:
        worktree, terms = Worktree(work, self.layout, environment), work.terms
        tree = await asyncio.to_thread(worktree.snapshot, work.leftovers)
        report = GateReport("passed", [])
        if terms.check:
            gate = messages.RunGate(work.id, work.worktree, terms.check, terms.timeout, environment)
            report = await self.bus.request(gate, within=None)
        leftovers, settled, altered = await asyncio.to_thread(
            _settle, worktree, tree, work.leftovers
        )
        flags = [Flag("changed_during_gate", path) for path in altered]
        if not await asyncio.to_thread(worktree.changes, work.base_commit, tree):
            flags.append(Flag("no_changes", "."))
        return on.Checked(work.turn, Attempt("check", tree, report), settled, leftovers, flags)


def _settle(
    worktree: Worktree, before: str, leftovers: dict[str, str]
) -> tuple[dict[str, str], str, list[str]]:
    """After a command: its leftovers, the tree without them, and the files that it altered."""
    after = worktree.snapshot(leftovers)
    changes = worktree.changes(before, after)
    created = {path: blob for path, (status, blob) in changes.items() if status == "A"}
    leftovers = leftovers | created
    settled = worktree.snapshot(leftovers) if created else after
    return leftovers, settled, [path for path in changes if path not in created]
