"""What the queue can ask to have done. A `Move` is one too."""

from typing import Literal

from msgspec import Struct

from devplane.schemas.queue import Car, Entry, Move, Verdict


class Build(Struct, frozen=True):
    """Merge each onto the last that merged, the first onto `onto`."""

    onto: str
    entries: list[Entry]


class Check(Struct, frozen=True):
    """The last of the cars, or with none the base alone."""

    tip: str
    cars: list[Car]
    commit: str
    tree: str
    like: Entry  # whose judge it is
    tries: int  # that it has had


class Reject(Struct, frozen=True):
    entry: Entry
    cause: Literal["conflict", "red", "red_base"]
    conflicts: list[str] = []
    tree: str = ""
    verdict: Verdict | None = None


Step = Build | Check | Move | Reject
