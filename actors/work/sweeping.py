"""Noticing what happened to work from outside: a worktree that has gone, or a base that moved."""

import asyncio
import contextlib
from collections.abc import Awaitable, Callable

from devplane.actors.shared.git import moved
from devplane.actors.shared.git.vanished import has_vanished
from devplane.actors.shared.system.stamps import read_cache, write_cache
from devplane.actors.work.effects import comparing
from devplane.actors.work.machine import events as on
from devplane.actors.work.piece import Piece
from devplane.schemas.errors import UserError
from devplane.schemas.layout import Layout

SWEEP_SECONDS = 5


class Sweeper:
    def __init__(
        self,
        pieces: dict[str, Piece],
        apply: Callable[[Piece, on.Event], Awaitable[None]],
        layout: Layout,
    ) -> None:
        self._pieces, self._apply, self._layout = pieces, apply, layout
        self._sweeping = asyncio.Lock()

    async def run(self) -> None:
        while True:
            await self.sweep()
            await asyncio.sleep(SWEEP_SECONDS)

    async def sweep(self) -> None:
        async with self._sweeping:
            for piece in list(self._pieces.values()):
                await self.notice_vanished(piece)
            await self._compare()

    async def _compare(self) -> None:
        """Each piece whose base has moved. A command reads the marks, to know when to ask."""
        known, marks, tips = read_cache(self._layout.compared), {}, comparing.Tips()
        for piece in list(self._pieces.values()):
            if mark := moved.mark(work := piece.work):
                marks[work.id] = mark
                with contextlib.suppress(UserError):  # its repository may be gone
                    if mark != known.get(work.id):
                        event = await asyncio.to_thread(comparing.compare, work, tips, self._layout)
                        await self._apply(piece, event)
        if marks != known:
            write_cache(self._layout, self._layout.compared, marks)

    async def notice_vanished(self, piece: Piece) -> None:
        work = piece.work
        if has_vanished(work):
            await self._apply(piece, await asyncio.to_thread(comparing.vanished, work))
