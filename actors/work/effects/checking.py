"""Having a gate check the work's commit, and finding out why it is red."""

import asyncio

from msgspec.structs import replace

from devplane.actors.shared.checks import judge, outcomes
from devplane.actors.shared.flags import unseen
from devplane.actors.shared.git.trees import Worktree
from devplane.actors.shared.worktrees import commits
from devplane.actors.work.admission import specs
from devplane.actors.work.effects import basetests, missingsetup
from devplane.actors.work.effects.shell import Shell
from devplane.actors.work.machine import events as on
from devplane.schemas.text import spelled
from devplane.schemas.work.checks import Attempt, GateReport


async def check(worktree: Worktree, shell: Shell, may_be_running: bool) -> on.Checked:
    work, environment = worktree.work, worktree.git.environment
    report = await shell.join(work) if may_be_running else None
    if report is None:
        commit, name = await asyncio.to_thread(commits.candidate, worktree), work.checks.gate
        runs_hook = work.terms.verifies(name) and bool(work.checks.changed)
        report = await shell.check(work, work.terms.gates[name], commit, environment, runs_hook)
    return await asyncio.to_thread(_make_sense_of, report, worktree)


def _make_sense_of(report: GateReport, worktree: Worktree) -> on.Checked:
    work, terms = worktree.work, worktree.work.terms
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
    commit, tree = await asyncio.to_thread(basetests.commit_with_base_tests, worktree)
    report = await shell.check(
        work, work.terms.gates["check"], commit, environment, runs_hook=False
    )
    return on.Checked(Attempt(on.BASE_TESTS, tree, report, report.outcome == "passed"))
