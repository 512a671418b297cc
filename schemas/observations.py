"""What a lifecycle hook or a telemetry exporter says about a session."""

import json
import logging
from collections.abc import Iterable
from typing import Literal, TypeVar

from msgspec import Struct, convert
from msgspec.structs import astuple

from devplane.schemas.records import Sighting

Kind = Literal[
    "started",
    "prompted",
    "permission",
    "question",
    "answered",  # a prompt for a call, either way
    "ran",
    "delegated",  # a subagent has finished
    "stopped",
    "failed",
    "ended",
]

LATEST = 2**36  # in seconds, and still a year that a clock can show
Report = TypeVar("Report", Sighting, "Observation")
log = logging.getLogger(__name__)


class Observation(Struct, frozen=True):
    id: str
    at: float
    kind: Kind
    vendor: str
    session: str
    cwd: str = ""
    project: str = ""
    process: str = ""
    agent: str = ""  # a subagent's id
    call_id: str = ""
    tool: str = ""
    subject: str = ""
    model: str = ""
    vendor_log: str = ""


class Measure(Struct):
    """Usage. `id` names a quantity that only grows, so a repeat adds just what is new."""

    id: str
    at: float
    vendor: str
    session: str
    source: str  # sources overlap, so they are never added together
    model: str = ""
    turns: int = 0
    input: int = 0
    output: int = 0
    cached: int = 0
    usd: float | None = None


def _storable(report: Report) -> Report:
    """JSON holds more than msgpack and SQLite do, and one such record would hold up the rest."""
    if not 0 <= report.at < LATEST:
        raise ValueError(f"{report.at} is not a time")
    "".join(each for each in astuple(report) if isinstance(each, str)).encode()
    return report


def read_lines(lines: Iterable[bytes]) -> tuple[list[Sighting], list[Observation]]:
    """The records that hooks wrote, one to a line. A torn line costs only itself."""
    sightings, observations = [], []
    for line in filter(bytes.strip, lines):
        try:
            fields = json.loads(line)
            if isinstance(fields, dict) and "kind" in fields:
                observations.append(_storable(convert(fields, Observation)))
            else:
                sightings.append(_storable(convert(fields, Sighting)))
        except (ValueError, RecursionError) as error:
            log.warning("skipped a record that cannot be read: %s", error)
    return sightings, observations
