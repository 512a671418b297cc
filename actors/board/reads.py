"""Reading the database off the event loop."""

import asyncio
from collections.abc import Callable
from typing import TypeVar

from devplane.actors.board.incoming import refusing
from devplane.actors.shared.records.database import Reader, reading
from devplane.schemas.layout import Layout
from devplane.schemas.work.record import Work

T = TypeVar("T")


async def read(layout: Layout, query: Callable[[Reader], T]) -> T:
    def run() -> T:
        with reading(layout.database) as reader:
            return query(reader)

    return await asyncio.to_thread(run)


async def find_work(layout: Layout, prefix: str) -> Work:
    def find(reader: Reader) -> Work:
        with refusing(404):
            return reader.find_work(prefix)

    return await read(layout, find)
