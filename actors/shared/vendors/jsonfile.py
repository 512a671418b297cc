"""Changing somebody else's JSON settings, leaving every other byte as it was."""

import json
import re
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from devplane.actors.shared.vendors.settingsfile import KeyPath, SettingsFile

STRING = r'"(?:\\.|[^"\\])*"'
COMMENT = r"//[^\n]*|/\*.*?\*/"
TOKEN = re.compile(rf"{STRING}|{COMMENT}|[{{}}\[\],:]|[^\s{{}}\[\],:/]+", re.DOTALL)


@dataclass
class Span:
    """Where a value stands. `start` is that of its key, if it has one."""

    start: int
    opening: int
    end: int = 0
    children: dict[str | int, "Span"] = field(default_factory=dict)


class JsonFile(SettingsFile):
    language, empty = "JSON", "{}\n"

    def __init__(self, path: Path, comments: bool = False) -> None:
        self._comments = comments
        super().__init__(path)

    @property
    def value(self) -> Any:
        text = self.text.removeprefix("\ufeff")
        if self._comments:
            # A comment's line breaks stay, so that an error names the right line.
            text = re.sub(
                f"({STRING})|{COMMENT}",
                lambda m: m[1] or "\n" * m[0].count("\n"),
                text,
                flags=re.DOTALL,
            )
        return json.loads(text)

    def add(self, parent: KeyPath, key: str | None, value: object) -> None:
        """Append to the object or, with no key, to the array at `parent`."""
        span = self._find(parent)
        newline = "\r\n" if "\r\n" in self.text else "\n"
        step = (re.findall(r"\n([ \t]+)\S", self.text) or ["  "])[0]
        outer = newline + step * len(parent)
        lines = json.dumps(value, indent=step, ensure_ascii=False).split("\n")
        item = outer + step + (f"{json.dumps(key)}: " if key else "") + (outer + step).join(lines)
        if span.children:
            at = max(child.end for child in span.children.values())
            self.text = f"{self.text[:at]},{item}{self.text[at:]}"
        else:
            at = span.opening + 1
            closing = "" if "\n" in self.text[at : span.end] else outer
            self.text = self.text[:at] + item + closing + self.text[at:]

    def remove(self, path: KeyPath) -> None:
        """Undoes `add` exactly."""
        parent = self._find(path[:-1])
        span = parent.children[path[-1]]
        before, after = self.text[: span.start].rstrip(), self.text[span.end :]
        commas = [m.start() for m in self._tokens() if m.group() == ","]
        if any(child.start < span.start for child in parent.children.values()):
            comma = max(at for at in commas if at < span.start)
            before = before[:comma] + before[comma + 1 :]
        elif len(parent.children) > 1:
            comma = min(at for at in commas if at >= span.end) - span.end
            after = after[:comma] + after[comma + 1 :]
        elif (
            len(before) == parent.opening + 1
            and len(after.lstrip()) == len(self.text) - parent.end + 1
        ):
            after = after.lstrip()
        ends_in_comment = any(
            m.end() == len(before) and m[0][:2] == "//" for m in TOKEN.finditer(before)
        )
        self.text = before + ("\n" if ends_in_comment and after[:1] not in "\r\n" else "") + after

    def put(self, path: KeyPath, value: object) -> None:
        if not self.has(path):
            return self.add(path[:-1], str(path[-1]), value)
        span = self._find(path)
        self.text = self.text[: span.opening] + json.dumps(value) + self.text[span.end :]

    def _tokens(self) -> list[re.Match[str]]:
        start = 1 if self.text.startswith("\ufeff") else 0
        return [match for match in TOKEN.finditer(self.text, start) if match[0][0] != "/"]

    def _find(self, path: KeyPath) -> Span:
        span = _parse(self._tokens()[::-1])
        for key in path:
            span = span.children[key]
        return span


def _parse(tokens: list[re.Match[str]]) -> Span:
    first = tokens.pop()
    span = Span(first.start(), first.start(), first.end())
    if first[0] not in ("{", "["):
        return span
    while tokens[-1][0] not in ("}", "]"):
        if tokens[-1][0] == ",":
            tokens.pop()
        if first[0] == "[":
            span.children[len(span.children)] = _parse(tokens)
            continue
        key, _colon = tokens.pop(), tokens.pop()
        child = span.children[json.loads(key[0])] = _parse(tokens)
        child.start = key.start()
    span.end = tokens.pop().end()
    return span
