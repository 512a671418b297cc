"""Plain data to dataclasses, checked against their annotations."""

import dataclasses
import types
import typing
from collections.abc import Callable
from functools import cache
from typing import Any, Literal, TypeVar

T = TypeVar("T")
Converter = Callable[[Any], Any]


class MalformedError(ValueError):
    """Data that does not have the declared shape."""


def structure(kind: type[T], data: object) -> T:
    """Unknown fields are ignored and missing ones take their default, so fields can be added."""
    value: T = _converter(kind)(data)  # type: ignore[arg-type]
    return value


def _expect(kind: type) -> Converter:
    def check(value: object) -> object:
        if type(value) is not kind and (kind, type(value)) != (float, int):
            raise MalformedError(f"expected {kind.__name__}, got {type(value).__name__}")
        return value

    return check


@cache
def _converter(kind: Any) -> Converter:
    origin, arguments = typing.get_origin(kind), typing.get_args(kind)
    as_list, as_dict = _expect(list), _expect(dict)
    if kind in (Any, object):
        return lambda value: value
    if hasattr(kind, "__supertype__"):
        return _converter(kind.__supertype__)
    if origin in (types.UnionType, typing.Union):  # always `X | None`
        present = _converter(arguments[0])
        return lambda value: None if value is None else present(value)
    if origin is Literal:
        return lambda value: _one_of(arguments, value)
    if origin is list:
        item = _converter(arguments[0])
        return lambda value: [item(each) for each in as_list(value)]
    if origin is dict:
        key, item = map(_converter, arguments)
        return lambda value: {key(name): item(each) for name, each in as_dict(value).items()}
    if dataclasses.is_dataclass(kind):
        return _record(kind)
    return _expect(type(None) if kind is None else kind)


def _one_of(allowed: tuple[object, ...], value: object) -> object:
    if value not in allowed:
        raise MalformedError(f"expected one of {allowed}")
    return value


def _record(kind: Any) -> Converter:
    hints = typing.get_type_hints(kind)
    fields = {field.name: _converter(hints[field.name]) for field in dataclasses.fields(kind)}
    as_dict = _expect(dict)

    def build(data: Any) -> object:
        try:
            return kind(**{k: fields[k](v) for k, v in as_dict(data).items() if k in fields})
        except (TypeError, MalformedError) as error:
            raise MalformedError(f"{kind.__name__}: {error}") from None

    return build
