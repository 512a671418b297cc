"""Reading a request's parameters and body, and refusing what does not fit."""

import contextlib
import dataclasses
import json
import math
from collections.abc import Iterator
from typing import Any, TypeVar, get_type_hints

from aiohttp import web

from devplane.actors.shared.system.text import is_text
from devplane.broker.endpoint import NoAnswerError
from devplane.schemas.codec import MalformedError, structure
from devplane.schemas.errors import UserError

MAX_BODY = 1_000_000
Body = TypeVar("Body")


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


async def body(request: web.Request, kind: type[Body]) -> Body:
    """Unlike a message's, an unknown field is refused: `force` must not seem to have worked."""
    try:
        given = json.loads(await request.read() or b"{}")
    except (ValueError, RecursionError):
        given = None
    if not isinstance(given, dict):
        raise RefusedError(400, "send a JSON object as the body")
    types = get_type_hints(kind)
    for name, value in given.items():
        if name not in types:
            raise RefusedError(400, f"there is no field {name!r}. It takes {', '.join(types)}.")
        _check_field(name, types[name], value)
    for each in dataclasses.fields(kind):  # type: ignore[arg-type]
        if each.name not in given and each.default is dataclasses.MISSING:
            raise RefusedError(400, f"the field {each.name} is missing")
    return kind(**given)


def _check_field(name: str, kind: Any, value: object) -> None:
    try:
        structure(kind, value)
    except MalformedError as error:
        raise RefusedError(400, f"{name}: {error}") from None
    if isinstance(value, str) and ("\0" in value or not is_text(value)):
        raise RefusedError(400, f"{name} holds a NUL or half a surrogate pair. Remove it.")
