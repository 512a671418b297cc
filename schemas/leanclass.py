"""A dataclass that is quick to define, for the configuration model, which cannot use msgspec.

`dataclass(frozen=True)` compiles six methods for each class. Here only `__init__` is compiled, and
mypy keeps the fields read-only.
"""

from dataclasses import dataclass, field
from typing import TypeVar, dataclass_transform

T = TypeVar("T")


def _equal(self: object, other: object) -> bool:
    return type(self) is type(other) and vars(self) == vars(other)


def _show(self: object) -> str:
    return f"{type(self).__name__}({vars(self)})"


@dataclass_transform(frozen_default=True, field_specifiers=(field,))
def record(kind: type[T]) -> type[T]:
    kind.__doc__ = kind.__doc__ or kind.__name__  # or `dataclass` works one out, slowly
    for name, method in (("__eq__", _equal), ("__repr__", _show), ("__hash__", None)):
        setattr(kind, name, method)
    return dataclass(eq=False, repr=False)(kind)
