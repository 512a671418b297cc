"""Recording a decision from inside the daemon."""

import contextlib
import json

from msgspec import convert, to_builtins

from devplane.broker.endpoint import Endpoint
from devplane.hookclient.privacy import at_edge, in_force
from devplane.hookclient.record import append_pending
from devplane.schemas.errors import UserError
from devplane.schemas.layout import Layout
from devplane.schemas.messages import RecordSightings
from devplane.schemas.records import Sighting


async def record(bus: Endpoint, layout: Layout, sighting: Sighting) -> None:
    """Like a hook, fall back on the pending file, so that no agent waits for the store."""
    if sighting.session:
        state, fields = str(layout.root), to_builtins(sighting)
        kept = at_edge(fields, in_force(state, sighting.project), state)
        sighting = sighting if kept is fields else convert(kept, Sighting)
    try:
        await bus.request(RecordSightings([sighting]), within=2)
    except UserError:
        with contextlib.suppress(OSError):  # counted as missing; the verdict stands
            append_pending(json.dumps(to_builtins(sighting)).encode(), str(layout.root))
