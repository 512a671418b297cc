"""The msgpack form of a message: a small header that the broker reads, and a body."""

import json
import typing
from typing import Any, ClassVar, Generic, Literal, TypeVar

import ormsgpack
from msgspec import Struct, ValidationError, convert, to_builtins

# Raised only when an old peer would misread a message. Adding a field with a default is free.
PROTOCOL = 2
MAX_MESSAGE_BYTES = 64_000_000
AS_JSON = 1  # an extension type

Reply = TypeVar("Reply")
T = TypeVar("T")


class Request(Struct, Generic[Reply], frozen=True):
    """Subclasses name the actor that answers, and the type of its reply."""

    actor: ClassVar[str] = ""
    reply_type: ClassVar[Any]

    def __init_subclass__(cls) -> None:
        cls.reply_type = typing.get_args(cls.__orig_bases__[0])[0]  # type: ignore[attr-defined]

    def __repr__(self) -> str:
        """Without its fields, which may hold a shell's secrets."""
        return f"{type(self).__name__}(…)"


class Announcement(Struct, frozen=True):
    """Published to every subscriber. It may be lost, so it only ever says "look again"."""


class Header(Struct, frozen=True):
    kind: Literal["request", "reply", "refusal", "failure", "absent", "announce", "subscribe"]
    name: str = ""  # of the message's class
    id: str = ""
    to: str = ""
    sender: str = ""
    deadline: float | None = None  # on the monotonic clock, which a machine's processes share
    protocol: int = PROTOCOL


def pack(value: object) -> bytes:
    plain = to_builtins(value)
    try:
        return ormsgpack.packb(plain)
    except ormsgpack.MsgpackEncodeError:  # a file's name need not be UTF-8, as msgpack's text must
        return ormsgpack.packb(ormsgpack.Ext(AS_JSON, json.dumps(plain).encode()))


def unpack(kind: type[T], data: bytes) -> T:
    try:
        return convert(ormsgpack.unpackb(data, ext_hook=lambda _, text: json.loads(text)), kind)
    except ormsgpack.MsgpackDecodeError as error:
        raise ValidationError(f"not msgpack: {error}") from None
