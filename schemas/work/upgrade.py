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
    parts = {"state": row | _state_of(row), "landing": _landing_of(row)}
    mail = [{"id": f"m-{number}"} for number in range(row.get("messages", 0))]  # it kept no text
    return row | dict.fromkeys(PARTS, row | {"mail": mail}) | parts


def _landing_of(row: dict[str, Any]) -> dict[str, Any]:
    """Only merged work could be finished without force. Where it went was not recorded."""
    commit, pull = row["commit"], row.get("pull") or {}
    is_finished = row["removed"] and not row["forced"] and commit not in ("", row["base_commit"])
    is_pulled = bool(commit) and pull.get("landed") == commit
    ask = {"means": "pull request" if is_pulled else "by hand"}
    landed = {"work_commit": commit, "commit": "", "ask": ask}
    return {"landed": landed} if is_finished or is_pulled else {}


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
