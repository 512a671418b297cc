"""Taking over the decisions that hooks wrote down while nobody answered."""

from pathlib import Path

PENDING_NAME, CLAIMED_NAME = "pending-decisions.jsonl", "pending-decisions.filing"


def is_waiting(state: Path) -> bool:
    return (state / PENDING_NAME).exists() or (state / CLAIMED_NAME).exists()


def claim(state: Path) -> Path:
    """The file to read next. One left by a store that died comes first."""
    claimed = state / CLAIMED_NAME
    if not claimed.exists():
        (state / PENDING_NAME).replace(claimed)
    return claimed
