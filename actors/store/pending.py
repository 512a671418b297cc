"""Taking over the decisions that hooks wrote down while nobody answered."""

import json
import logging
from collections.abc import Iterator
from pathlib import Path

from devplane.hookclient.record import PENDING_NAME
from devplane.schemas.codec import structure
from devplane.schemas.records import Sighting

CLAIMED_NAME = "pending-decisions.filing"

log = logging.getLogger(__name__)


def is_waiting(state: Path) -> bool:
    return (state / PENDING_NAME).exists() or (state / CLAIMED_NAME).exists()


def claim(state: Path) -> Path:
    """The file to read next. One left by a store that died comes first."""
    claimed = state / CLAIMED_NAME
    if not claimed.exists():
        (state / PENDING_NAME).replace(claimed)
    return claimed


def sightings(claimed: Path) -> Iterator[Sighting]:
    with claimed.open("rb") as lines:
        for number, line in enumerate(lines, 1):
            try:
                if line.strip():
                    yield structure(Sighting, json.loads(line))
            except (ValueError, RecursionError) as error:
                log.warning("skipped line %d of %s, which is torn: %s", number, claimed.name, error)
