"""Tests that are known to fail by chance. Two failures in a row of one of those prove little."""

import asyncio

from devplane.actors.shared.records.database import reading
from devplane.hookclient.secrets import redact
from devplane.schemas.layout import Layout
from devplane.schemas.work.checks import GateReport, Tests

TRIES = 4
HAS_FLAKED = "json_array_length(record, '$.checks.flaky')"


async def explain(report: GateReport, home: Layout, repository: str, but: list[str]) -> bool:
    """Whether each red test has lately flaked for other work than `but`, which may be the cause."""

    def known() -> set[str]:
        with reading(home.database) as reader:
            others = (w for w in reader.current_work(HAS_FLAKED) if w.id not in but)
            return {name for w in others if w.repository == repository for name in w.checks.flaky}

    red = (report.tests or Tests()).red
    return bool(red) and {*map(redact, red)} <= await asyncio.to_thread(known)
