"""Reading a program's arguments against a list of the options that are known to be safe.

In a list, `-n=` takes a value, `--color?` may have one attached, `--arg==` takes two, and `-#`
is a count such as `-5`. Any other option, an abbreviation included, is not known.
"""

import re
from collections.abc import Iterator
from functools import cache

from devplane.actors.shared.driven.effects import UnprovenError
from devplane.hookclient.engine.model import clipped
from devplane.hookclient.engine.shell.expand import UNKNOWN
from devplane.hookclient.engine.shell.syntax import is_number

OPTION = re.compile(f"-[-a-zA-Z]|{UNKNOWN}")
TAKE_TEXT = ("-e", "--regexp", "-m", "--message", "--arg")


@cache
def kinds(listed: str) -> dict[str, str]:
    return {(name := each.rstrip("=?")): each[len(name) :] for each in listed.split()}


class Options:
    def __init__(self, arguments: list[str], listed: str, *, anywhere: bool = False) -> None:
        """`anywhere` is for programs that take options after operands on every system."""
        self.given: list[tuple[str, str]] = []
        self.operands: list[str] = []
        self.after_dashes: list[str] | None = None
        self._kinds, rest = kinds(listed), iter(arguments)
        for argument in rest:
            if argument == "--":
                self.after_dashes = list(rest)
                self.operands += self.after_dashes
            elif argument[:1] != "-" or argument == "-":
                self.operands.append(argument)
            elif self.operands and not anywhere:
                raise UnprovenError("has an option after a file, which systems read differently")
            elif argument[1] == "-":
                name, equals, value = argument.partition("=")
                self._add(name, value if equals else None, rest)
            elif not ("-#" in self._kinds and is_number(argument[1:])):
                self._add_cluster(argument, rest)
        if any(UNKNOWN in each for each in self.operands):
            raise UnprovenError("has an argument that is worked out when it runs")

    def _add_cluster(self, argument: str, rest: Iterator[str]) -> None:
        for end, letter in enumerate(argument[1:], 2):
            if self._kinds.get(f"-{letter}"):
                return self._add(f"-{letter}", argument[end:] or None, rest)
            self._add(f"-{letter}", None, rest)

    def _add(self, name: str, attached: str | None, rest: Iterator[str]) -> None:
        kind = self._kinds.get(name)
        if kind is None or (attached is not None and kind in ("", "==")):
            shown = clipped(name.replace(UNKNOWN, "…"))
            raise UnprovenError(f"has the option {shown}, which is not known to be safe")
        if attached == UNKNOWN and name[1] != "-":  # if empty, the next argument is the value
            raise UnprovenError("has an option that is worked out when it runs")
        values = [attached] if attached is not None else [next(rest, "") for _ in kind.strip("?")]
        # Programs differ on whether that is a value, or the next option.
        if attached is None and name not in TAKE_TEXT and any(map(OPTION.match, values)):
            raise UnprovenError(f"has an option where {name} needs a value")
        self.given.append((name, "".join(values[-1:])))

    def has(self, names: str) -> bool:
        return bool(self.values(names))

    def values(self, names: str) -> list[str]:
        return [value for name, value in self.given if name in names.split()]
