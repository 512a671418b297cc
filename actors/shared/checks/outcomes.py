"""What a gate's report means: whether it is green, and the same in words."""

import re

from msgspec.structs import replace

from devplane.actors.shared.system.text import some_of
from devplane.schemas.work.checks import Attempt, GateReport
from devplane.schemas.work.record import Work
from devplane.schemas.work.terms import Gate

# The shell's "not executable" and "not found", and everything above them, which is a signal.
NOT_A_FAILURE = 126
PYTEST_RAN_NOTHING = (4, 5)
# A shell, an interpreter or a task runner saying that what it was to run is not there.
NOTHING_TO_RUN = re.compile(
    r"^(\S*/)?(\w*sh|make(\[\d+\])?|env|python[\d.]*|npm (ERR!|error)):? .{0,300}"
    r"(not found|No such file|Error 12[67]$|No rule to make target|No module named|Missing script)",
    re.MULTILINE,
)


def is_green(gate: Gate, report: GateReport) -> bool:
    """Whether the gate did what was expected of it, which may be to fail."""
    if report.blocked_by or report.altered:
        return False
    if gate.expect == "pass" or report.outcome != "failed":
        return gate.expect == "pass" and report.outcome == "passed"
    last = report.results[-1]
    ran_nothing = NOTHING_TO_RUN.search(last.output) or (
        "pytest" in last.command
        and (last.exit_code in PYTEST_RAN_NOTHING or "No module named pytest" in last.output)
    )
    return 0 < (last.exit_code or 0) < NOT_A_FAILURE and not ran_nothing


def had_to_fail(attempt: Attempt, work: Work) -> bool:
    """An attempt with no tree is one that could not be committed, and so ran no gate."""
    gate = work.terms.gates.get(attempt.gate)
    return gate is not None and gate.expect == "fail" and bool(attempt.tree)


def summary(report: GateReport, must_fail: bool = False) -> str:
    if report.detail:
        return f"it was {report.outcome}: {report.detail}"
    last = report.results[-1]
    if report.blocked_by == "commit":
        return f"it cannot be committed: {last.output.partition(chr(10))[0][:300].rstrip('.')}"
    if report.altered and (last.exit_code == 0 or must_fail):
        return f"the gate changed {some_of(report.altered)}, which the commit holds otherwise"
    if report.blocked_by == "pre-commit" and last.exit_code:
        return "the repository's pre-commit hook refused the change"
    if last.exit_code is None:
        text = f"`{last.command}` ran out of time after {last.seconds:.0f} s"
    elif last.exit_code == 0:
        return f"`{last.command}` passed, but it must fail to show the problem"
    else:
        text = f"`{last.command}` exited with status {last.exit_code}"
        text += " (command not found)" if last.exit_code == 127 else ""
    if report.blocked_by == "setup":
        return f"setup failed on a fresh checkout: {text}"
    return text + (", which is not a real failure of the test" if must_fail else "")


def lacks(attempt: Attempt) -> str:
    names = some_of(attempt.lacking, 10)
    return f"the worktree holds what the commit lacks: {names}" if names else ""


def blamed(attempt: Attempt) -> list[str]:
    """What the comparison with the base, or a second try, has shown."""
    if (blame := attempt.blame) is None:
        return []
    if blame.unsteady:
        return [f"its own new or changed tests are flaky: {some_of(blame.unsteady)}"]
    if blame.is_alike:
        return ["the base fails in just the same way"]
    said = [f"this change breaks {some_of(blame.broke)}"] * bool(blame.broke and blame.is_base_red)
    were_red = f"red on the base too: {some_of(blame.were_red)}"
    return said + [were_red if blame.were_red else "the base is red too"] * blame.is_base_red


def excerpt(report: GateReport, count: int = 8) -> list[str]:
    if not report.results or report.blocked_by == "commit":
        return []
    last = report.results[-1]
    return (
        last.failures[:count]
        or [line[:300] for line in last.output.splitlines() if line.strip()][-count:]
    )


def relocated(report: GateReport, old: str, new: str) -> GateReport:
    def moved(text: str) -> str:
        return text.replace(old, new)

    results = [
        replace(each, output=moved(each.output), failures=list(map(moved, each.failures)))
        for each in report.results
    ]
    return replace(report, results=results)
