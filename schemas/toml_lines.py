"""The line of each key and array item in valid TOML, which `tomllib` does not report."""

import re
import tomllib
from collections.abc import Iterator

KeyPath = tuple[str | int, ...]

TOKEN = re.compile(
    r'''"""(?:\\.|[^\\])*?"{3,5}|"(?:\\.|[^"\\\n])*"'''
    r"""|'''.*?'{3,5}|'[^'\n]*'|\#[^\n]*|[\[\]{}=,\n]|[^\s\[\]{}=,#"']+""",
    re.DOTALL,
)


class Locator:
    def __init__(self, text: str) -> None:
        self.lines: dict[KeyPath, int] = {}
        self._tokens = list(_tokens(text))[::-1]
        self._arrays: dict[KeyPath, int] = {}  # the latest index of each [[array]]
        table: KeyPath = ()
        while self._tokens:
            token, line = self._tokens[-1]
            if token == "\n":
                self._tokens.pop()
            elif token == "[":
                table = self._header(line)
            else:
                self._pair(table)

    def line_of(self, path: KeyPath) -> int:
        """The line of `path`, or of its nearest parent."""
        while path and path not in self.lines:
            path = path[:-1]
        return self.lines.get(path, 1)

    def _header(self, line: int) -> KeyPath:
        self._tokens.pop()
        is_array = self._tokens[-1][0] == "["
        if is_array:
            self._tokens.pop()
        names = self._key("]")
        path: KeyPath = ()
        for depth, name in enumerate(names, 1):
            path += (name,)
            self.lines.setdefault(path, line)
            if is_array and depth == len(names):
                self._tokens.pop()
                self._arrays[path] = self._arrays.get(path, -1) + 1
            if path in self._arrays:
                path += (self._arrays[path],)
                self.lines.setdefault(path, line)
        return path

    def _key(self, end: str) -> list[str]:
        text = ""
        while (token := self._tokens.pop()[0]) != end:
            text += token
        names, table = [], tomllib.loads(f"{text} = 0")
        while isinstance(table, dict):
            name, table = table.popitem()
            names.append(name)
        return names

    def _pair(self, table: KeyPath) -> None:
        line = self._tokens[-1][1]
        for name in self._key("="):
            table += (name,)
            self.lines.setdefault(table, line)
        self._value(table)

    def _value(self, path: KeyPath) -> None:
        opener, line = self._tokens.pop()
        self.lines.setdefault(path, line)
        if opener not in ("[", "{"):
            while self._tokens and self._tokens[-1][0] not in ("\n", ",", "]", "}"):
                self._tokens.pop()  # the time of a date with a space in it
            return
        index = 0
        while self._tokens[-1][0] not in ("]", "}"):
            if self._tokens[-1][0] in ("\n", ","):
                self._tokens.pop()
            elif opener == "{":
                self._pair(path)
            else:
                self._value((*path, index))
                index += 1
        self._tokens.pop()


def _tokens(text: str) -> Iterator[tuple[str, int]]:
    line = 1
    for match in TOKEN.finditer(text):
        token = match.group()
        if not token.startswith("#"):
            yield token, line
        line += token.count("\n")


def unwrap_inline_tables(text: str) -> str:
    """Accept `{ … }` over several lines, as pipeline steps are written. TOML 1.0 does not.

    Each line break is moved to after its table, so that later lines keep their numbers.
    """
    out: list[str] = []
    brackets: list[str] = []
    position = owed = 0
    for match in TOKEN.finditer(text):
        token, gap, position = match.group(), text[position : match.start()], match.end()
        if token in ("[", "{"):
            brackets.append(token)
        elif token in ("]", "}"):
            del brackets[-1:]
        if brackets[-1:] == ["{"] and token[0] in "#\n":
            owed += token == "\n"
        elif token == "}" and out and out[-1].endswith(","):
            out[-1] = out[-1][:-1] + token
        elif token == "\n":
            out.append(gap + "\n" * (owed + 1))
            owed = 0
        else:
            out.append(gap + token)
    return "".join(out) + text[position:]
