"""Reading a stored piece of work, whichever release wrote it."""

from typing import Any

from msgspec import convert

from devplane.schemas.work.record import Work
from devplane.schemas.work.state import PHASE_OF_STAGE

PARTS = ("checkout", "pipeline", "talk", "budget", "checks")


def read_work(row: dict[str, Any]) -> Work:
    return convert(row if "state" in row else _from_flat(row), Work)


def _from_flat(row: dict[str, Any]) -> dict[str, Any]:
    """0.1.0 kept every field at the top. Each part takes its own, and ignores the rest."""
    return row | dict.fromkeys(PARTS, row) | {"state": row | _state_of(row)}


def _state_of(row: dict[str, Any]) -> dict[str, Any]:
    stage = row["stage"]
    if stage == "queued":
        return {"type": "queued"}
    if stage in PHASE_OF_STAGE:
        return {"type": "running"}
    if row["wake_at"]:
        return {"type": "parked", "releasing": stage == "release"}
    kind = "resting" if row["attention"] else "ended"
    return {"type": kind, "chore": None if stage == "idle" else stage}
