"""Changing somebody else's TOML settings, keeping their comments and layout."""

import tomllib
from typing import Any

import tomlkit
from tomlkit.items import Table

from devplane.actors.shared.vendors.settingsfile import KeyPath, SettingsFile
from devplane.schemas.toml_lines import Locator


class TomlFile(SettingsFile):
    language = "TOML"

    @property
    def value(self) -> Any:
        return tomllib.loads(self.text.removeprefix("\ufeff"))

    def put(self, path: KeyPath, value: object) -> None:
        document, parent = self._open(path)
        parent[path[-1]] = _inline(value) if value else value
        self._keep(document)

    def remove(self, path: KeyPath) -> None:
        document, parent = self._open(path)
        item = parent[path[-1]]
        # To tomlkit, the comments between an empty table and the next are that table's.
        if isinstance(item, Table) and not item and "#" in item.as_string():
            return self._remove_header(path)
        del parent[path[-1]]
        self._keep(document)

    def _remove_header(self, path: KeyPath) -> None:
        """With the blank line that `put` set before it."""
        mark, text = "\ufeff" * self.text.startswith("\ufeff"), self.text.removeprefix("\ufeff")
        lines, at = text.split("\n"), Locator(text).line_of(path) - 1
        start = at - 1 if at and not lines[at - 1].strip() else at
        self.text = mark + "\n".join(lines[:start] + lines[at + 1 :])

    def _open(self, path: KeyPath) -> tuple[tomlkit.TOMLDocument, Any]:
        text = self.text.removeprefix("\ufeff")
        document = tomlkit.parse(text.replace("\r\n", "\n") if self._is_crlf() else text)
        parent: Any = document
        for key in path[:-1]:
            parent = parent[key]
        return document, parent

    def _is_crlf(self) -> bool:
        """In a file with both kinds of line end, each line keeps its own."""
        return 0 < self.text.count("\r\n") == self.text.count("\n")

    def _keep(self, document: tomlkit.TOMLDocument) -> None:
        # tomlkit parts a new table from the last with a blank line, and never takes that away.
        ending = self.text[len(self.text.rstrip("\r\n")) :] if self.text else "\n"
        text = tomlkit.dumps(document).rstrip("\r\n")
        text = text.replace("\n", "\r\n") if self._is_crlf() else text
        self.text = "\ufeff" * self.text.startswith("\ufeff") + text + ending * bool(text)


def _inline(value: object) -> object:
    if not isinstance(value, dict):
        return value
    table = tomlkit.inline_table()
    table.update({key: _inline(each) for key, each in value.items()})
    return table
