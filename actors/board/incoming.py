"""Reading a request's parameters and body, and refusing what does not fit."""

import contextlib
import json
import math
from collections.abc import Iterator
from typing import TypeVar

import msgspec
from aiohttp import web

from devplane.broker.endpoint import NoAnswerError
from devplane.schemas.errors import UserError
from devplane.schemas.text import is_text

MAX_BODY = 1_000_000


class Body(msgspec.Struct, forbid_unknown_fields=True):
    """Unlike a message, it refuses an unknown field: `force` must not seem to have worked."""


AnyBody = TypeVar("AnyBody", bound=Body)


class RefusedError(Exception):
    def __init__(self, status: int, text: str) -> None:
        super().__init__(text)
        self.status = status


@contextlib.contextmanager
def refusing(status: int) -> Iterator[None]:
    """Gives a UserError its status. An actor that is silent has refused nothing."""
    try:
        yield
    except NoAnswerError:
        raise
    except UserError as error:
        raise RefusedError(status, str(error)) from None


def whole_number(request: web.Request, name: str, default: int, least: int, most: int) -> int:
    text = request.query.get(name, str(default))
    if not (text.isascii() and text.isdigit() and len(text) < 20 and least <= int(text) <= most):
        raise RefusedError(400, f"{name} runs from {least} to {most}")
    return int(text)


def moment(request: web.Request, name: str) -> float | None:
    if name not in request.query:
        return None
    with contextlib.suppress(ValueError):
        if math.isfinite(value := float(request.query[name])):
            return value
    raise RefusedError(400, f"{name} is a time, in seconds since 1970")


async def body(request: web.Request, kind: type[AnyBody]) -> AnyBody:
    try:
        given = msgspec.convert(json.loads(await request.read() or b"{}"), kind)
    except (ValueError, RecursionError) as error:
        fields = ", ".join(kind.__struct_encode_fields__)
        raise RefusedError(400, f"{error}: send a JSON object, which takes {fields}") from None
    for name, value in msgspec.structs.asdict(given).items():
        texts = [v for v in (value if isinstance(value, tuple) else [value]) if isinstance(v, str)]
        if any("\0" in each or not is_text(each) for each in texts):
            raise RefusedError(400, f"{name} holds a NUL or half a surrogate pair. Remove it.")
    return given
