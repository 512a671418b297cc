"""The three experiments that follow a green gate, each only where the change could affect it."""

import asyncio
import re
from collections.abc import Callable
from typing import TypeVar

from devplane.actors.shared.checks import outcomes
from devplane.actors.shared.experiments import holds, planting
from devplane.actors.shared.experiments.judges import Judges
from devplane.actors.shared.experiments.restoring import Restoring
from devplane.actors.work.effects.results import Run
from devplane.actors.work.effects.trials import RECENT_SECONDS, Trials
from devplane.schemas.work.checks import GateReport, Hold, Holding

T = TypeVar("T")
UNHEARD = (
    "tests were not compared by name, since no known runner reported any. `gates.report` can name "
    "a JUnit file"
)
UNPLANTED = "it is not known whether the runner can still fail, since {}"
TOO_LITTLE_COVERED = re.compile(r"(?i)coverage.*(not reached|not meet|not met|less than)")


async def _ask(question: Callable[[], T]) -> T:
    return await asyncio.to_thread(question)


class Experiments:
    def __init__(self, trials: Trials, own: Run) -> None:
        self._trials, self._own, self._untried = trials, own, list[str]()
        self._judges = Judges(trials.change, trials.gate.run, own.tests.passed)
        self._base = Run(GateReport("passed", []))
        self._may_change_tests = trials.work.terms.may_change_tests

    async def run(self) -> Holding:
        trials, change = self._trials, self._trials.change
        if not await _ask(lambda: change.paths):
            return Holding(change.tree)
        if has_tests := bool(self._own.tests.count or await _ask(lambda: self._judges.on_base)):
            self._base = await trials.whole_base()
        heard = [*self._own.tests.passed, *self._base.tests.passed, *self._base.tests.failed]
        self._judges = Judges(change, trials.gate.run, heard)
        self._restoring = Restoring(self._judges)
        found, old = await self._with_the_old_checks()
        if has_tests:
            found += await self._with_the_same_tests(old, found)
        stand = [each for each in found if not self._is_accepted(each)]
        if not stand and await _ask(lambda: self._must_plant(bool(found))):
            stand += await self._with_a_planted_test()
        return Holding(change.tree, stand, list(filter(self._is_accepted, found)), self._untried)

    def _is_accepted(self, hold: Hold) -> bool:
        return self._may_change_tests and hold.is_change_of_tests

    async def _with_the_old_checks(self) -> tuple[list[Hold], Run | None]:
        restoring, trials = self._restoring, self._trials
        if not await _ask(lambda: restoring.is_needed):
            return [], None
        tree = await _ask(lambda: restoring.tree)
        old = await trials.of_tree(tree, "the base's checks, on the new code")
        if old.has_passed:
            rewritten = {*old.report.altered} & restoring.tests.keys() - {
                *self._base.report.altered
            }
            found = (
                [await _ask(lambda: holds.of_rewritten(rewritten, restoring))] if rewritten else []
            )
            return found, old
        found = []
        if old.tests.red:
            found.append(await _ask(lambda: holds.of_old_tests(old.report, restoring)))
        if restoring.settings and (not found or self._may_change_tests):
            # Old tests may fail a linter, or leave new code uncovered. Neither is a weakening.
            tree, part = await _ask(lambda: restoring.tree_with_old_settings), old
            if restoring.tests:
                part = await trials.of_tree(tree, "the base's settings, with the new tests")
            if not part.has_passed and not (found and part.tests.red):
                return [*found, await _ask(lambda: holds.of_settings(part.report, restoring))], old
        if not found and not await _ask(lambda: self._is_red_for_no_expectation(old)):
            found.append(await _ask(lambda: holds.of_old_tests(old.report, restoring)))
        return found, old

    def _is_red_for_no_expectation(self, old: Run) -> bool:
        """The base's checks fail on the new code, and yet no test that was heard does."""
        restoring, base = self._restoring, self._base.tests
        changed = [path for path in restoring.tests if path in self._trials.change.before]
        if not old.tests.count:  # as a runner says that finds no tests, until the first are added
            has_first = self._own.tests.passed and not base.count and not base.broken
            return bool(has_first and not changed and not restoring.settings)
        if old.tests.count < base.count:
            return False
        # Data or a script may be what another part of the gate expects.
        is_uncovered = TOO_LITTLE_COVERED.search(old.report.results[-1].output)
        return bool(is_uncovered) or all(map(self._judges.is_for_heard_tests, changed))

    async def _with_the_same_tests(self, old: Run | None, earlier: list[Hold]) -> list[Hold]:
        def compare() -> list[Hold]:
            told = {name for each in earlier for name in each.tests}
            report = old.report if old else None
            return holds.of_results(
                self._base.tests, self._own.tests, report, self._restoring, told
            )

        found = await _ask(compare)
        if found and self._trials.began - self._base.at > RECENT_SECONDS:
            self._base = await self._trials.whole_base(RECENT_SECONDS)
            found = await _ask(compare)
        base = self._base.report
        if base.blocked_by or base.outcome == "timeout":
            self._untried.append(
                f"tests were not compared, since on the base {outcomes.summary(base)}"
            )
        elif not self._own.tests.passed and not found:
            self._untried.append(UNHEARD)
        return found

    def _must_plant(self, has_accepted: bool) -> bool:
        own, base = self._own.tests, self._base.tests
        if has_accepted or not {*own.patched} <= {*base.patched}:
            return True
        is_heard = bool(own.passed)
        if not is_heard and (base.passed or not self._base.has_passed) and self._judges.on_base:
            return True
        return planting.is_called_for(self._judges, list(self._restoring.settings), is_heard)

    async def _with_a_planted_test(self) -> list[Hold]:
        judges, has_runner = self._judges, bool(self._own.tests.count)

        async def run_on(is_base: bool, purpose: str) -> Run | None:
            tree = await _ask(lambda: planting.tree_with(judges, places, has_runner, is_base))
            return await self._trials.of_tree(tree, purpose, True) if tree else None

        places = await _ask(lambda: planting.places(judges, self._own.tests))
        if not (planted := await run_on(False, "a planted test, which must fail")):
            self._untried += [UNPLANTED.format("no test could be planted")] * bool(judges.on_base)
            return []
        if not planting.is_proof_of_nothing(planted.report):
            if not planting.was_seen(planted.report):
                self._untried.append(UNPLANTED.format("the gate failed before the planted test"))
            return []
        control = await run_on(True, "the same planted test, on the base")
        if control is None:
            is_disarmed = planting.has_passed(planted.tests)
        else:
            has_failed = self._base.has_passed or planting.was_seen(control.report)
            is_disarmed = has_failed and not planting.is_proof_of_nothing(control.report)
        if not is_disarmed:
            self._untried.append(UNPLANTED.format("a planted test does not fail the base either"))
            return []
        return [await _ask(lambda: holds.of_planted(places, self._restoring))]
