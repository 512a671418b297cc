"""Whether a gate did what was expected of it, which may be to fail."""

import re

from devplane.schemas.work import Gate, GateReport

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
    if gate.expect == "pass" or report.outcome != "failed":
        return gate.expect == "pass" and report.outcome == "passed"
    last = report.results[-1]
    ran_nothing = NOTHING_TO_RUN.search(last.output) or (
        "pytest" in last.command
        and (last.exit_code in PYTEST_RAN_NOTHING or "No module named pytest" in last.output)
    )
    return 0 < (last.exit_code or 0) < NOT_A_FAILURE and not ran_nothing
