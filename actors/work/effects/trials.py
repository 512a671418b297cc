"""The further runs of a gate that tell what its first run means."""

import asyncio
import time
from collections.abc import Awaitable, Callable, Iterable
from functools import cached_property

from msgspec.structs import replace

from devplane.actors.shared.checks.hearing import goingon
from devplane.actors.shared.experiments import planting
from devplane.actors.shared.experiments.change import Change
from devplane.actors.shared.git.trees import Worktree
from devplane.actors.shared.worktrees import commits
from devplane.actors.work.effects import knownflakes
from devplane.actors.work.effects.results import Key, Run, key_of
from devplane.actors.work.effects.shell import Shell
from devplane.schemas.errors import UserError
from devplane.schemas.messages import Listening
from devplane.schemas.work.checks import GateReport, Tests

# The machine changes too, so nobody is blamed on the word of a run that is older.
RECENT_SECONDS = 600
MAX_RETRIED_ALONE = 200


class Trials:
    def __init__(self, worktree: Worktree, shell: Shell, base: str = "") -> None:
        self.worktree, self.work, self._shell = worktree, worktree.work, shell
        self.gate, self.began = self.work.terms.gates[self.work.checks.gate], time.time()
        self.change = Change(worktree, self.work.checks.tree, base)
        self._passed = list[str]()  # in the work's own run

    @cached_property
    def _commit(self) -> str:
        return commits.candidate(self.worktree)

    def _key(self, tree: str) -> Key:
        return key_of(self.work, self.gate, tree, self.worktree.git.environment)

    async def first(self, may_be_running: bool) -> GateReport:
        report = await self._shell.join(self.work) if may_be_running else None
        return report or await self._in_earnest(key="")

    async def _in_earnest(self, key: str) -> GateReport:
        work, commit = self.work, await asyncio.to_thread(lambda: self._commit)
        runs_hook = work.terms.verifies(work.checks.gate) and bool(work.checks.changed)
        listening = Listening(self.gate.report) if self.gate.expect == "pass" else None
        environment = self.worktree.git.environment
        return await self._shell.check(
            work, self.gate, commit, environment, runs_hook, key, listening
        )

    async def own(self, first: GateReport) -> Run:
        """The work's own run, once a failure has had its second try."""
        run = Run(first)
        if _may_be_a_flake(first):
            await self._shell.tell(self.work, "gate", "it failed; trying once more, for a flake")
            commit, serial = await asyncio.to_thread(lambda: self._commit), self.work.serial
            run = await self._retried(commit, first, lambda n: self._in_earnest(f"{serial} {n}"))
        self._passed = run.tests.passed
        if not run.report.blocked_by and not run.report.detail:
            self._shell.results.keep(self._key(self.change.tree), run)
        return run

    async def _retried(
        self,
        commit: str,
        first: GateReport,
        again: Callable[[int], Awaitable[GateReport]],
        is_doubtful: bool = False,
    ) -> Run:
        """One more try, or several where chance is the likelier cause."""
        work = self.work
        is_known = await knownflakes.explain(first, self._shell.home, work.repository, [work.id])
        is_patient = is_doubtful or is_known
        for _ in range(knownflakes.TRIES if is_patient else 1):
            if not await self._fails_again(commit, first):
                break
        else:
            return Run(first)
        last = first
        for number in range(knownflakes.TRIES):
            if (later := await again(number)).outcome == "passed":
                return Run(later, first)
            # A run that was killed names no test, and so neither repeats a failure nor is repeated.
            is_unrelated = bool(_red(last)) != bool(_red(later))
            is_chance = is_patient and _red(later) <= _red(first)
            if not has_failed_by_itself(later) or not (is_unrelated or is_chance):
                break
            last = later
        return Run(first if _red(first) or not _red(last) else last)

    async def _fails_again(self, commit: str, first: GateReport) -> bool:
        """Cheaply, where the runner allows. To pass, it takes the whole gate."""
        tests = first.tests or Tests()
        if tests.broken or self.gate.report or not 0 < len(tests.red) <= MAX_RETRIED_ALONE:
            return False
        again = await self._try(commit, len(first.results), only=tests.red, keeps_going=True)
        return not {*tests.red}.isdisjoint((again.tests or Tests()).failed)

    async def _try(
        self, commit: str, count: int = 0, only: list[str] | None = None, keeps_going: bool = False
    ) -> GateReport:
        gate = replace(self.gate, run=self.gate.run[: count or None])
        wish = Listening(gate.report, only or [], keeps_going, is_trial=True)
        environment, key = self.worktree.git.environment, f"{self.work.serial} trial"
        report = await self._shell.check(self.work, gate, commit, environment, False, key, wish)
        if report.detail:
            raise UserError(f"a further run of the gate was {report.outcome}: {report.detail}")
        return report

    async def _steadily(self, commit: str, keeps_going: bool, passed: Iterable[str] = ()) -> Run:
        """`passed`: tests that this very code has just passed."""
        first = await self._try(commit, keeps_going=keeps_going)
        if not _may_be_a_flake(first):
            return Run(first)
        red = (first.tests or Tests()).red
        is_doubtful = bool(red) and {*red} <= {*passed}
        is_doubtful = is_doubtful and await asyncio.to_thread(self._are_untouched, red)
        return await self._retried(
            commit, first, lambda _: self._try(commit, keeps_going=keeps_going), is_doubtful
        )

    def _are_untouched(self, tests: list[str]) -> bool:
        files = {name.partition("::")[0] for name in tests}
        return files <= self.change.after.keys() and files.isdisjoint(self.change.paths)

    async def of_tree(self, tree: str, purpose: str, is_meant_to_fail: bool = False) -> Run:
        """Every command runs, so that a linter cannot keep the tests from being heard."""
        await self._shell.tell(self.work, "experiment", purpose)
        git, parents = self.worktree.git, [self.change.base]
        commit = await asyncio.to_thread(commits.make, git, tree, parents, f"{purpose}\n")
        if is_meant_to_fail:
            report = await self._try(commit, keeps_going=True)
            if report.outcome == "failed" and not planting.was_seen(report):  # killed, perhaps
                report = await self._try(commit, keeps_going=True)
            return Run(report)
        return await self._steadily(commit, True, self._passed)

    async def base(self, within: float = float("inf"), keeps_going: bool = False) -> Run:
        return await self.of_commit(self.change.base, within, keeps_going)

    async def of_commit(
        self, commit: str, within: float = float("inf"), keeps_going: bool = False
    ) -> Run:
        """`within`: the age, in seconds before this gate began, past which it is run again."""
        tree = await asyncio.to_thread(self.worktree.git.once, "rev-parse", f"{commit}^{{tree}}")
        key, results = (*self._key(tree), *["whole"] * keeps_going), self._shell.results
        async with results.turn(key):
            run = results.get(key)
            within = within if run and run.has_passed else min(within, RECENT_SECONDS)
            if not run or self.began - run.at > within:
                name = self.work.checkout.base_branch if commit == self.change.base else commit[:10]
                text = f"{self.work.checks.gate} on {name}, to compare"
                await self._shell.tell(self.work, "experiment", text)
                results.keep(key, run := await self._steadily(commit, keeps_going))
        return run

    async def whole_base(self, within: float = float("inf")) -> Run:
        """With the tests of the commands after one that fails."""
        run = await self.base(within)
        if not has_failed_by_itself(run.report):
            return run
        results, has_heard = run.report.results, run.tests.count or run.tests.broken
        is_cut_within = not has_heard and goingon.is_possible(results[-1].command)
        is_cut = is_cut_within or len(results) < len(self.gate.run)
        return await self.base(within, True) if is_cut else run


def has_failed_by_itself(report: GateReport) -> bool:
    """And not for want of time, or in setup or a hook."""
    return report.outcome == "failed" and not report.blocked_by


def _may_be_a_flake(report: GateReport) -> bool:
    is_plain = has_failed_by_itself(report) and not report.altered
    return is_plain and report.results[-1].exit_code not in (126, 127)


def _red(report: GateReport) -> set[str]:
    return {*(report.tests or Tests()).red}
