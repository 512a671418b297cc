"""The tests and the files that a failure names."""

import re

from devplane.hookclient.secrets import redact
from devplane.schemas.work.checks import GateReport

MAX_NAMES = 50
FAILED_TEST = re.compile(
    "|".join(
        [
            r"^(?:FAILED|ERROR) ([^\s(]\S*?(?:\[.*?\])?)(?: - .*)?$",  # pytest
            r"^(?:FAIL|ERROR): (\w+ \([\w.]+\))",  # unittest
            r"^\s*--- FAIL: (\S+)",  # go
            r"^test (.+) \.\.\. FAILED$",  # cargo
            r"^\s*not ok \d+ (?:- )?(.+)$",  # TAP, as from node's runner
            r"^\s*✖ (.+) \([\d.]+ms\)$",  # node's runner, in words
            r"^\s*● (?!Console$)(.+)$",  # jest
            r"^\s*FAIL\s+(.+ > .+)$",  # vitest
        ]
    ),
    re.MULTILINE,
)


def failed(report: GateReport) -> list[str]:
    if report.tests and report.tests.red:
        return list(map(redact, report.tests.red[:MAX_NAMES]))
    said = "\n".join(line for each in report.results[-1:] for line in (*each.failures, each.output))
    names = ("".join(groups).strip()[:300] for groups in FAILED_TEST.findall(said))
    return list(dict.fromkeys(names))[:MAX_NAMES]


def files_named(report: GateReport | None, paths: list[str]) -> list[str]:
    """Runners list every file as they go, so the lines that say what failed come first."""
    last = report.results[-1] if report and report.results else None
    said = ("\n".join(last.failures) or last.output) if last else ""
    words = {word.rstrip(".") for word in re.findall(r"[\w./@+-]+", said)}
    # A runner may give a path from any folder, above or below the top.
    endings = {word.split("/", n)[-1] for word in words for n in range(word.count("/") + 1)}
    return [p for p in paths if p in endings or ("." in p and p.rpartition("/")[2] in words)]
