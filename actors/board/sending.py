"""Sending the work actor a request, as the command line would."""

import os
import re
import secrets

from devplane.actors.board.incoming import RefusedError, refusing
from devplane.broker.endpoint import Endpoint
from devplane.schemas.text import is_text
from devplane.schemas.wire import Reply, Request

REQUEST_SECONDS = 60


async def ask(bus: Endpoint, request: Request[Reply], within: float = REQUEST_SECONDS) -> Reply:
    with refusing(409):
        return await bus.request(request, within=within)


def key_of(given: str) -> str:
    """A caller that repeats a request with the same key has it carried out once."""
    if given and not re.fullmatch(r"[0-9a-f]{8}", given):
        raise RefusedError(400, "key is 8 hexadecimal digits in lower case")
    return given or secrets.token_hex(4)


def environment() -> dict[str, str]:
    return {name: value for name, value in os.environ.items() if is_text(name + value)}
