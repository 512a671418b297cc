"""Trying one rival's code on the tests that each of the others has written."""

import asyncio
import re

from devplane.actors.shared.checks import testnames
from devplane.actors.shared.experiments import rusttests
from devplane.actors.shared.experiments.change import Change
from devplane.actors.shared.experiments.judges import Judges
from devplane.actors.shared.git.trees import Worktree
from devplane.actors.work.effects.shell import Shell
from devplane.actors.work.effects.trials import Trials
from devplane.actors.work.machine import events as on
from devplane.hookclient.secrets import redact
from devplane.schemas.work.group import Crossing, Entrant


async def cross(worktree: Worktree, shell: Shell) -> on.Crossed:
    work = worktree.work = worktree.work.with_checks(gate="check")
    trials, found = Trials(worktree, shell), {}
    for name, entrant in work.group.rivalry.entrants.items():
        found[name] = await _with_tests_of(trials, name, entrant)
    span = work.checkout.base_commit, work.checks.commit
    said = await asyncio.to_thread(worktree.git, "diff-tree", "-r", "--shortstat", *span)
    return on.Crossed(found, sum(map(int, re.findall(r"(\d+) (?:ins|del)", said))))


async def _with_tests_of(trials: Trials, name: str, entrant: Entrant) -> Crossing:
    theirs = Change(trials.worktree, entrant.commit, entrant.base)
    if not (entries := await asyncio.to_thread(_tests_in, theirs, trials)):
        return Crossing()
    own, base = await trials.of_commit(entrant.commit), await trials.of_commit(entrant.base)
    new = {*own.tests.passed} - {*base.tests.passed, *base.tests.failed}
    if name == trials.work.id or (own.tests.passed and not new):
        return Crossing(len(new), len(new))
    tree = await asyncio.to_thread(trials.change.with_entries, trials.change.tree, entries)
    run = await trials.of_tree(tree, f"the tests of {name}, on this code")
    if not new:  # the runner names no test, so its tests count as one
        return Crossing(1, int(run.has_passed), int(not run.has_passed))
    failing = [redact(each) for each in run.tests.failed if each in new]
    passed = len(new & {*run.tests.passed})
    return Crossing(len(new), passed, len(failing), failing[: testnames.MAX_NAMES])


def _tests_in(theirs: Change, trials: Trials) -> dict[str, str]:
    ours, tests = trials.change, Judges(theirs, trials.gate.run, []).tests
    entries = {path: theirs.after[path] for path in tests if path in theirs.after}
    for path in (each for each in theirs.paths if each.endswith(".rs") and each not in tests):
        written = theirs.new(path)
        is_changed = rusttests.split(written)[1] != rusttests.split(theirs.old(path))[1]
        if is_changed and path in ours.after:
            text = rusttests.with_old_tests(written, ours.new(path))
            entries[path] = ours.entry_for(text, ours.after[path])
    return entries
