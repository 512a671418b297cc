"""Taking the first look at work that has come to rest, so that no list has to run git for it."""

import asyncio

from devplane.actors.shared.git.looks import Looks
from devplane.actors.work.piece import Piece
from devplane.schemas.layout import Layout
from devplane.schemas.work.record import Work

REST_SECONDS = 5


def _rests(work: Work) -> bool:
    return work.stage == "idle" and work.is_green and not work.removed and not work.landing.is_due


async def keep_looking(pieces: dict[str, Piece], home: Layout) -> None:
    """Work that moves on within moments is spared."""
    seen = set[tuple[str, int]]()
    while True:
        resting = {(name, p.work.serial): p for name, p in pieces.items() if _rests(p.work)}
        await asyncio.sleep(REST_SECONDS)
        for (name, serial), piece in resting.items():
            if (name, serial) not in seen:
                async with piece.changing:  # or its folder could be removed meanwhile
                    if piece.work.serial == serial:
                        await asyncio.to_thread(Looks(home).verified, piece.work)
        seen = set(resting)
