"""Each actor's state as the supervisor has it, and whether it answers."""

import asyncio
import time
from typing import Any

from devplane.actors.shared.system.stamps import read_cache
from devplane.broker.endpoint import Endpoint
from devplane.schemas.errors import UserError
from devplane.schemas.layout import Layout
from devplane.schemas.messages import Ping

PING_SECONDS = 2


async def actors(layout: Layout, bus: Endpoint) -> list[dict[str, Any]]:
    listed = read_cache(layout.status).get("actors", [])
    return list(await asyncio.gather(*(_pinged(each, bus) for each in listed)))


async def _pinged(actor: dict[str, Any], bus: Endpoint) -> dict[str, Any]:
    if actor["state"] != "running":
        return actor | {"round_trip_ms": None}
    started = time.perf_counter()
    try:
        await bus.request(Ping(), within=PING_SECONDS, to=actor["name"])
    except UserError:
        detail = f"no answer in {PING_SECONDS} s"
        return actor | {"state": "unresponsive", "detail": detail, "round_trip_ms": None}
    return actor | {"round_trip_ms": round((time.perf_counter() - started) * 1000, 2)}
