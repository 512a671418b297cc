"""A gate's report in words."""

from devplane.schemas.work import GateReport


def summary(report: GateReport, must_fail: bool = False) -> str:
    if report.detail:
        return f"it was {report.outcome}: {report.detail}"
    last = report.results[-1]
    if last.exit_code is None:
        text = f"`{last.command}` ran out of time after {last.seconds:.0f} s"
    elif last.exit_code == 0:
        return f"`{last.command}` passed, but it must fail to show the problem"
    else:
        text = f"`{last.command}` exited with status {last.exit_code}"
        text += " (command not found)" if last.exit_code == 127 else ""
    return text + (", which is not a real failure of the test" if must_fail else "")


def excerpt(report: GateReport, count: int = 8) -> list[str]:
    if not report.results:
        return []
    last = report.results[-1]
    return (
        last.failures[:count]
        or [line[:300] for line in last.output.splitlines() if line.strip()][-count:]
    )
