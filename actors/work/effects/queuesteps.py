"""Carrying out a step of a landing queue. Each is safe to begin again after a restart."""

import asyncio
import fcntl
import os
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Literal

from msgspec.structs import replace

from devplane.actors.shared import landable
from devplane.actors.shared.branches import merging, mover
from devplane.actors.shared.branches.holders import Holders, ref_of
from devplane.actors.shared.checks import judge, outcomes, testnames
from devplane.actors.shared.git.run import NO_HOOKS, TIME_LIMIT, Git, scrubbed
from devplane.actors.shared.git.trees import Worktree
from devplane.actors.shared.projects.datapolicy import require_action
from devplane.actors.shared.projects.repository import load_config, require_trust
from devplane.actors.shared.worktrees import arrival, submodules, ticking
from devplane.actors.work.admission.terms import landing_gate, landing_terms
from devplane.actors.work.effects import knownflakes, updating
from devplane.actors.work.effects.results import Run, key_of
from devplane.actors.work.effects.shell import Shell, variables_for
from devplane.actors.work.landing import advance as on
from devplane.actors.work.landing.steps import Build, Check, Reject
from devplane.broker import locks
from devplane.hookclient.secrets import redact
from devplane.schemas.errors import UserError
from devplane.schemas.layout import Layout
from devplane.schemas.messages import Listening
from devplane.schemas.queue import Entry, Move, Queue
from devplane.schemas.text import well_formed
from devplane.schemas.work.checks import GateReport
from devplane.schemas.work.landing import Repair
from devplane.schemas.work.record import Work

BRANCH = "devplane/landing"  # as a check sees it


@dataclass
class Steps:
    """For one round. `works` has the queue's work as it was looked at."""

    queue: Queue
    works: dict[str, Work]
    environment: dict[str, str]
    layout: Layout
    shell: Shell

    @property
    def _git(self) -> Git:
        return Git(self.queue.repository, self.environment, NO_HOOKS)

    def look(self, paths: dict[str, list[str]]) -> on.Looked:
        """`paths` remembers the files that each commit changes."""
        queue, git = self.queue, self._git
        require_trust(queue.repository, self.layout)
        require_action(queue.repository, self.layout)
        config, ref = load_config(queue.repository), ref_of(queue.branch)
        if not (found := git.maybe("rev-parse", f"{ref}^{{commit}}", f"{ref}^{{tree}}").split()):
            raise UserError(f"there is no branch {queue.branch} any more")
        holders, entries, repairing = Holders(git, queue.branch), [], {}
        for work in self.works.values():
            if landable.is_queued(work):
                commit, start = work.checks.commit, work.checkout.base_commit
                if commit not in paths:
                    paths[commit] = merging.changed(git, start, commit)
                terms = landing_terms(work, config)
                entry = _entry(replace(work, terms=terms), holders.obstacle(paths[commit]))
                entries.append(replace(entry, ticks=_may_tick(work, holders)))
            elif landable.is_repairing(work) and work.active and not work.questions:
                repairing[work.id] = work.checks.changed
        tip, tree = found
        environment = judge.of_environment(scrubbed(self.environment))
        return on.Looked(tip, tree, environment, entries, repairing)

    def build(self, step: Build) -> on.Built:
        works = [self.works[each.id] for each in step.entries]
        for work in works:  # or the base would name commits that only the worktree has
            if any(flag.kind == "submodule_moved" for flag in work.checks.flags):
                submodules.bring_home(Worktree(work, self.layout, self.environment).git, work)
        squashes = load_config(self.queue.repository).project.merge == "squash"
        ticks = {each.id for each in step.entries if each.ticks}
        return on.Built(arrival.build(self._git, step.onto, works, squashes, ticks))

    def judged(self, entry: Entry) -> Work:
        work = self.works[entry.id]
        return replace(work, terms=landing_terms(work))

    async def check(self, step: Check) -> on.Checked | on.Unrunnable:
        work = await asyncio.to_thread(self.judged, step.like)
        if not (gate := landing_gate(work)) or judge.of_gate(gate, work.terms) != step.like.judge:
            raise UserError("[gates] in devplane.toml is being changed")
        environment = variables_for(work, self.environment)
        # The checkout is nobody's worktree, so its paths are reported as the repository's.
        place = replace(
            work.checkout, worktree=work.repository, git_dir="", branch=BRANCH, base_commit=step.tip
        )
        stand_in = replace(work, id=self.queue.id, checkout=place)
        key = f"{step.like.judge} {step.tree} {self.queue.runs} {self.queue.environment}"
        run = partial(self.shell.check, stand_in, gate, step.commit, environment, False)
        inside = [car.entry.id for car in step.cars]
        try:
            report = await self.shell.join(stand_in, key) or await run(key, Listening(gate.report))
            for number in range(knownflakes.TRIES if step.tries else 0):  # somebody would be blamed
                if not await knownflakes.explain(report, self.layout, work.repository, inside):
                    break
                report = await run(f"{key} {number}", Listening(gate.report))
            if report.detail and not step.like.is_forced:
                raise UserError(f"the check was {report.outcome}: {report.detail}")
        except UserError as error:
            await self.shell.stop(stand_in)  # or the next try would only join this one
            if not step.cars:
                raise
            return on.Unrunnable(step, redact(well_formed(error)))
        if outcomes.is_green(gate, report):  # the next work on this base is compared with it
            self.shell.results.keep(key_of(work, gate, step.tree, environment), Run(report))
            return on.Checked(step, True)
        named = [c.entry.id for c in step.cars if testnames.files_named(report, c.entry.changed)]
        return on.Checked(step, False, replace(report, tests=None), testnames.failed(report), named)

    def repair_for(self, step: Reject) -> Repair:
        work, report = self.works[step.entry.id], step.verdict.report if step.verdict else None
        commit, tip = step.entry.commit, self.queue.tip
        others = updating.collisions(self._git, commit, tip, step.conflicts, report)
        report = report and _as_of_worktree(report, work)
        cause: Literal["conflict", "red"] = "conflict" if step.conflicts else "red"
        return Repair(cause, step.conflicts, report, step.tree, others, commit)

    def move(self, step: Move, is_recovering: bool) -> tuple[bool, str]:
        """Whether the branch has the pieces now, and if not, any reason for a person."""
        queue, what = self.queue, " ".join(car.entry.id for car in step.cars)
        if step.old == step.new:
            return True, ""
        if not Path(queue.repository).is_dir():
            raise UserError(f"{queue.repository} does not exist. If it was moved, move it back.")
        order = mover.Order(queue.repository, queue.branch, step.old, step.new, what)
        try:
            why = self._carry_out(order._replace(what="") if is_recovering else order)
        except InterruptedError:
            why = self._carry_out(order._replace(what=""))
        return mover.has_moved(self._git, queue.branch, step.new), why

    def _carry_out(self, order: mover.Order) -> str:
        lock = locks.acquire(self.layout.landing_lock(self.queue.id), TIME_LIMIT)
        if lock is None:
            raise UserError(f"an earlier attempt to move {order.branch} is still running")
        try:
            why = mover.carry_out(order, self.environment, lock)
            fcntl.flock(lock, fcntl.LOCK_UN)  # a filter may have left a daemon, which holds it too
            return why
        finally:
            os.close(lock)


def _entry(work: Work, obstacle: str) -> Entry:
    checks, ask, gate = work.checks, work.landing.urgent, landing_gate(work)
    key = judge.of_gate(gate, work.terms) if gate else ""
    passes = [a for a in checks.attempts if a.green and (a.judge, a.tree) == (key, checks.tree)]
    proof = (checks.tree, passes[-1].environment) if passes and work.is_green else ("", "")
    commands = list(map(redact, gate.run)) if gate else []
    urgency = bool(ask), bool(ask and ask.is_forced)
    return Entry(work.id, checks.commit, key, checks.changed, *proof, *urgency, obstacle, commands)


def _may_tick(work: Work, holders: Holders) -> bool:
    """A person's edit of the task file must not hold up a whole night."""
    path = ticking.file_of(work)
    return bool(path) and not any(any(each.in_the_way([path])) for each in holders.all)


def _as_of_worktree(report: GateReport, work: Work) -> GateReport:
    return outcomes.relocated(report, f"{work.repository}/", f"{work.checkout.worktree}/")
