"""What the experiments' results amount to, in words for the agent and the person."""

from devplane.actors.shared.checks import outcomes
from devplane.actors.shared.experiments.compare import Comparison, Sources
from devplane.actors.shared.experiments.restoring import Entries, Restoring
from devplane.actors.shared.system.text import some_of
from devplane.hookclient.secrets import redact
from devplane.schemas.text import spelled
from devplane.schemas.work.checks import GateReport, Hold, HoldKind, Tests

MAX_TESTS, MAX_SOURCES = 50, 5_000


def _hold(
    kind: HoldKind,
    detail: str,
    tests: list[str],
    restoring: Restoring,
    report: GateReport | None = None,
    among: Entries | None = None,
) -> Hold:
    failure = outcomes.excerpt(report, 12) if report else []
    names = list(map(redact, tests[:MAX_TESTS]))
    listed = f": {redact(some_of(tests))}" * bool(tests)
    return Hold(kind, spelled(detail) + listed, names, failure, restoring.diffs(tests, among))


def of_old_tests(report: GateReport, restoring: Restoring) -> Hold:
    if red := (report.tests or Tests()).red:
        detail = "as the base has them, these tests fail on the new code"
    else:
        files = some_of(list(restoring.tests))
        detail = f"with the base's version of {files}, {outcomes.summary(report)}"
    return _hold("expectation_changed", detail, red, restoring, report)


def of_rewritten(paths: set[str], restoring: Restoring) -> Hold:
    detail = f"on the new code, the gate itself rewrites the base's {some_of(sorted(paths))}"
    return _hold("expectation_changed", detail, [], restoring, among=dict.fromkeys(paths, ""))


def of_settings(report: GateReport, restoring: Restoring) -> Hold:
    detail = f"with the base's version of {some_of(list(restoring.settings))}, "
    detail += outcomes.summary(report)
    return _hold("check_changed", detail, [], restoring, report, restoring.settings)


def of_planted(places: list[str], restoring: Restoring) -> Hold:
    detail = f"a failing test that was planted in {some_of(places)} no longer fails the gate"
    return _hold("runner_cannot_fail", detail, [], restoring)


def of_results(
    base: Tests, now: Tests, old: GateReport | None, restoring: Restoring, told: set[str]
) -> list[Hold]:
    """`old` is the run of the base's checks on the new code. `told` are held already."""
    if disarmed := [each for each in now.toothless if each not in base.toothless]:
        detail = f"the change disarms {some_of(disarmed)}"
        return [_hold("runner_cannot_fail", detail, [], restoring)]
    if now.ignored and not base.ignored:
        return [
            _hold("runner_cannot_fail", "the gate passes, yet these fail", now.ignored, restoring)
        ]
    if (base.count or base.broken) and not now.count:
        detail = (
            f"the gate passes without running a test, where the base runs {base.count or 'some'}"
        )
        return [_hold("no_tests_ran", detail, [*base.red, *base.passed], restoring)]
    found = _of_names(base, now, old, restoring, told) if now.passed else []
    if (base.unnamed or now.unnamed) and now.count < base.count and not found:
        kind: HoldKind = "test_gone" if old else "test_silenced"
        found = [
            _hold(kind, f"{now.count} tests run, where the base runs {base.count}", [], restoring)
        ]
    return found


def _of_names(
    base: Tests, now: Tests, old: GateReport | None, restoring: Restoring, told: set[str]
) -> list[Hold]:
    as_they_were = (old.tests or Tests()) if old else now
    own, control = Comparison(base, now, as_they_were.passed), Comparison(base, as_they_were)
    can_tell = as_they_were.passed and (old is None or old.outcome == "passed")
    if not own.lost and not own.still_unloaded and not (can_tell and control.lost):
        return []
    judges, change = restoring.judges, restoring.change
    sides = change.before, change.after
    before, after = (
        Sources(change.texts(side, _changed_first(judges.holding_tests(side), restoring)))
        for side in sides
    )
    own.follow_renames(before, after)
    control.follow_renames(before, before)
    # A test that is there as it was, and yet does not run, has been stopped by the code.
    silenced = [
        name
        for name in (control.lost if can_tell else [])
        if before.of(name) and (name in own.lost or name in now.passed)
    ]
    gone = [each for each in (*own.lost, *own.still_unloaded) if each not in {*silenced, *told}]
    found = []
    if silenced:
        detail = "the new code keeps these tests from running"
        found.append(_hold("test_silenced", detail, silenced, restoring))
    if gone:
        found.append(_hold("test_gone", "these tests are gone or skipped", gone, restoring))
    return found


def _changed_first(paths: list[str], restoring: Restoring) -> list[str]:
    return sorted(paths, key=lambda each: each not in restoring.change.paths)[:MAX_SOURCES]
