"""Whose fault a red gate is: the change's, the base's, the machine's, or chance's."""

import asyncio
import re

from devplane.actors.shared.checks import testnames
from devplane.actors.shared.experiments.compare import Sources
from devplane.actors.shared.experiments.judges import Judges
from devplane.actors.work.effects.results import Run
from devplane.actors.work.effects.trials import RECENT_SECONDS, Trials, has_failed_by_itself
from devplane.hookclient.secrets import redact
from devplane.schemas.work.checks import Blame, GateReport, Tests

# A shell, make, env or Python saying that what it was to run is not there.
NOT_THERE = re.compile(
    r"^(?:\S*sh:|\S+:(?= (?:line )?\d+:)) (?:line )?(?:\d+: )?(?:exec: )?([^\s:]+): "
    r"(?:command )?not found$"
    r"|^\S*(?:make(?:\[\d+\])?|env|xargs): \W?([\w.+-]+)\W?: (?:No such file|Command not found)"
    r"|^\S*python[\d.]*: No module named ([\w.]+)$"
    r"|^error: (?:Failed to spawn|no such command): `([\w.+-]+)`|^Command not found: (\S+)",
    re.MULTILINE,
)
VARYING = re.compile(r"0x\w+|[\d.]+ ?m?s\b|\d[\d:.-]{3,}|/tmp/\S+")


def _missing(report: GateReport) -> list[str]:
    """A path into the checkout is the project's to provide, and not the machine's."""
    if not has_failed_by_itself(report) or (report.tests or Tests()).red:
        return []
    names = ("".join(each) for each in NOT_THERE.findall(report.results[-1].output))
    return [each for each in names if "/" not in each or each.startswith("/")]


async def missing_program(trials: Trials, report: GateReport) -> str:
    """What to tell the person. The change may be what calls it, or what took it away."""
    if not (names := _missing(report)):
        return ""
    base = await trials.base(within=0)
    own_words = set(re.findall(r"[\w./+-]+", " ".join(trials.gate.run)))
    for name in names:
        is_ours = name.startswith(trials.work.checkout.worktree)
        if not is_ours and (
            name in _missing(base.report) or (name in own_words and not base.has_passed)
        ):
            return (
                f"the gate needs {redact(name)}, which this machine lacks. Install it, or have "
                f"workspace.setup do so, then run `devplane work retry {trials.work.id}`"
            )
    return ""


def fail_alike(one: GateReport, other: GateReport) -> bool:
    def way(report: GateReport) -> object:
        last, red = report.results[-1], sorted((report.tests or Tests()).red)
        said = red or sorted(VARYING.sub("", "\n".join(last.failures) or last.output).split("\n"))
        return report.outcome, report.blocked_by, last.command, last.exit_code, said

    return way(one) == way(other)


async def of_failure(trials: Trials, report: GateReport) -> Blame | None:
    if not has_failed_by_itself(report):
        return None
    base = await trials.base(RECENT_SECONDS)
    if base.report.blocked_by:
        return None
    own, most = (report.tests or Tests()).red, testnames.MAX_NAMES
    were_red = set(base.tests.red)
    # What a red base did not get to, it may have broken as well.
    is_known = base.has_passed or bool(base.tests.count)
    broke = [redact(each) for each in own if is_known and each not in were_red]
    both = [redact(each) for each in own if each in were_red]
    is_alike = not base.has_passed and fail_alike(report, base.report)
    return Blame(broke[:most], both[:most], not base.has_passed, is_alike)


def flakes(run: Run) -> list[str]:
    if run.flake is None:
        return []
    return testnames.failed(run.flake) or [f"`{run.flake.results[-1].command}`"]


async def unsteady(trials: Trials, run: Run) -> list[str]:
    """Those of the flaky tests that the change itself has added or altered."""
    red = run.flake.tests.red if run.flake and run.flake.tests else []
    judges = Judges(trials.change, trials.gate.run, red)
    touched = await asyncio.to_thread(_written_by, judges, red) if red else []
    return list(map(redact, touched[: testnames.MAX_NAMES]))


def _written_by(judges: Judges, names: list[str]) -> list[str]:
    change = judges.change
    paths = [each for each in judges.holding_tests(change.after) if each in change.paths]
    before, after = (Sources(change.texts(side, paths)) for side in (change.before, change.after))

    def is_touched(name: str) -> bool:
        file = name.partition("::")[0]
        if file in change.after and file not in paths:
            return False
        if new := after.of(name):
            return [each.words for each in new] != [each.words for each in before.of(name)]
        return file in paths and file not in change.before

    return list(filter(is_touched, names))
