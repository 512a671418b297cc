"""Having a gate check the work's commit, and finding out what its answer means."""

import asyncio

from msgspec.structs import replace

from devplane.actors.shared.checks import judge, outcomes
from devplane.actors.shared.experiments.change import Change
from devplane.actors.shared.experiments.judges import Judges
from devplane.actors.shared.experiments.restoring import Restoring
from devplane.actors.shared.flags import unseen
from devplane.actors.shared.git.trees import Worktree
from devplane.actors.shared.worktrees import commits
from devplane.actors.work.admission import specs
from devplane.actors.work.effects import blame, missingsetup
from devplane.actors.work.effects.experiments import Experiments
from devplane.actors.work.effects.results import Run
from devplane.actors.work.effects.shell import Shell
from devplane.actors.work.effects.trials import Trials
from devplane.actors.work.machine import events as on
from devplane.schemas.text import spelled
from devplane.schemas.work.checks import Attempt, Blame, GateReport, Holding


async def check(worktree: Worktree, shell: Shell, may_be_running: bool) -> on.Checked:
    trials, work = Trials(worktree, shell), worktree.work
    report = await trials.first(may_be_running)
    result = await asyncio.to_thread(_make_sense_of, report, worktree)
    if trials.gate.expect == "fail" or report.detail or report.altered or result.lack:
        return result
    if lack := await blame.missing_program(trials, report):
        return replace(result, lack=lack)
    run = await trials.own(report)
    if not run.has_passed:
        return _blamed(result, await blame.of_failure(trials, report))
    if run.flake:
        if unsteady := await blame.unsteady(trials, run):
            return _blamed(result, Blame(unsteady=unsteady))
        result = await asyncio.to_thread(_make_sense_of, run.report, worktree)
        result = replace(result, flaky=blame.flakes(run))
    is_accepted = work.holding.is_approved and not work.holding.holds
    if result.attempt.green and work.terms.verifies(work.checks.gate) and not is_accepted:
        return replace(result, holding=await _experiment(trials, shell, run))
    return result


async def _experiment(trials: Trials, shell: Shell, run: Run) -> Holding:
    """The base lacks a bug's reproduction, so that is guarded from its own commit."""
    found, reproduced = await Experiments(trials, run).run(), trials.work.checks.reproduced
    if not reproduced:
        return found
    more = await Experiments(Trials(trials.worktree, shell, reproduced), run).run()
    told = {each.detail for each in found.holds + found.accepted}
    holds, accepted = (
        [h for h in some if h.detail not in told] for some in (more.holds, more.accepted)
    )
    return replace(found, holds=found.holds + holds, accepted=found.accepted + accepted)


def _blamed(result: on.Checked, found: Blame | None) -> on.Checked:
    return replace(result, attempt=replace(result.attempt, blame=found))


def _make_sense_of(report: GateReport, worktree: Worktree) -> on.Checked:
    work, terms, report = worktree.work, worktree.work.terms, replace(report, tests=None)
    gate, tree = terms.gates[work.checks.gate], work.checks.tree
    spec = (
        specs.measure(work.checkout.worktree, terms.spec, terms.open_questions)
        if terms.spec
        else None
    )
    attempt = Attempt(work.checks.gate, tree, report, outcomes.is_green(gate, report), spec)
    attempt = replace(
        attempt,
        judge=judge.of_gate(gate, terms),
        environment=judge.of_environment(worktree.git.environment),
    )
    if report.altered and not work.checks.repaired:
        commits.take_repairs(worktree, report.altered_tree)
        return on.Checked(attempt)
    if report.outcome != "failed":
        return on.Checked(attempt)
    advice = missingsetup.advice(worktree, report.results[-1])
    if attempt.green and not advice:  # it had to fail
        return on.Checked(attempt)
    lacking = list(map(spelled, unseen.lacking(worktree, tree)))
    return on.Checked(replace(attempt, green=False, lacking=lacking), spelled(advice))


async def with_base_tests(worktree: Worktree, shell: Shell) -> on.Checked:
    work, environment = worktree.work, worktree.git.environment
    commit, tree = await asyncio.to_thread(_commit_with_base_tests, worktree)
    report = await shell.check(
        work, work.terms.gates["check"], commit, environment, runs_hook=False
    )
    return on.Checked(Attempt(on.BASE_TESTS, tree, report, report.outcome == "passed"))


def _commit_with_base_tests(worktree: Worktree) -> tuple[str, str]:
    """That commit, and its tree."""
    work = worktree.work
    change = Change(worktree, worktree.snapshot(work.checkout.leftovers))
    tree = Restoring(Judges(change, work.terms.gates["check"].run, [])).tree
    return commits.make(worktree.git, tree, [change.base], "The base's tests\n"), tree
