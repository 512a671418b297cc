"""Reading TOML into dataclasses, with every mistake tied to its line. Standard library only."""

import dataclasses
import difflib
import re
import tomllib
import types
import typing
from functools import cached_property
from typing import Any, Literal, NewType, TypeVar

from devplane.schemas.slips import NOT_UTF8, explained
from devplane.schemas.text import decode, seconds_in
from devplane.schemas.toml_lines import KeyPath, Locator, unwrap_inline_tables

MAX_BYTES = 1_000_000

Seconds = NewType("Seconds", float)
Model = TypeVar("Model")

SYNONYMS = {"deny": "never_auto", "ask": "always_ask", "allow": "auto_allow"}  # Claude Code's
MACHINE_ONLY = {
    "sandbox": "~/.devplane/policy.toml, or write sandbox = true under [gates]",
    "retention": "~/.devplane/policy.toml",
    "agents": "~/.devplane/agents.toml",
}
TYPE_NAMES = {
    str: "text in quotes",
    bool: "true or false",
    int: "a whole number",
    float: "a number",
    list: "a list",
    dict: "a table",
}


@dataclasses.dataclass(frozen=True)
class Problem:
    file: str
    line: int
    text: str

    def __str__(self) -> str:
        return f"{self.file}:{self.line}: {self.text}"


class ConfigError(Exception):
    def __init__(self, problems: list[Problem]) -> None:
        super().__init__("\n".join(map(str, problems)))
        self.problems = problems


class Document:
    """One parsed file, and the problems found in it so far."""

    def __init__(self, data: bytes, file: str) -> None:
        self.file = file
        self.problems: list[Problem] = []
        if len(data) > MAX_BYTES:
            raise self._fatal(1, f"the file is larger than {MAX_BYTES:,} bytes")
        try:
            self.text = decode(data)
            self.table = tomllib.loads(unwrap_inline_tables(self.text))
        except UnicodeDecodeError as error:
            line = data.count(b"\n", 0, error.start) + 1
            raise self._fatal(line, NOT_UTF8) from None
        except RecursionError:
            raise self._fatal(1, "the file nests too deeply") from None
        except ValueError as error:
            place = re.search(r"at line (\d+)", str(error))
            line = int(place[1]) if place else self.text.rstrip().count("\n") + 1
            raise self._fatal(line, f"not valid TOML: {explained(error, self.text)}") from None

    def _fatal(self, line: int, text: str) -> ConfigError:
        return ConfigError([Problem(self.file, line, text)])

    @cached_property
    def _locator(self) -> Locator:
        return Locator(self.text)

    def problem(self, path: KeyPath, text: str) -> Problem:
        return Problem(self.file, self._locator.line_of(path), text)

    def report(self, path: KeyPath, text: str) -> None:
        self.problems.append(self.problem(path, text))

    def read(self, model: type[Model]) -> Model:
        self._model = model
        value: Model = self._convert(self.table, model, ())
        self.raise_problems()
        return value

    def raise_problems(self) -> None:
        if self.problems:
            raise ConfigError(sorted(self.problems, key=lambda problem: problem.line))

    def _convert(self, value: Any, kind: Any, path: KeyPath) -> Any:
        origin, arguments = typing.get_origin(kind), typing.get_args(kind)
        if origin in (types.UnionType, typing.Union):
            return self._convert(value, arguments[0], path)  # every union here is `X | None`
        if kind is Seconds:
            return self._duration(value, path)
        if origin is Literal:
            if value not in arguments:
                self.report(path, f"{dotted(path)} must be one of {', '.join(arguments)}")
            return value
        expected = dict if dataclasses.is_dataclass(kind) else origin or kind
        if type(value) is not expected and (expected, type(value)) != (float, int):
            found = TYPE_NAMES.get(type(value), "a date")
            hint = _mending(expected, value) if isinstance(value, str) else ""
            self.report(path, f"{dotted(path)} must be {TYPE_NAMES[expected]}, not {found}{hint}")
            return None
        if origin is list:
            return [self._convert(each, arguments[0], (*path, i)) for i, each in enumerate(value)]
        if origin is dict:
            return self._mapping(value, *arguments, path=path)
        if expected is dict:
            return self._record(value, kind, path)
        if expected in (int, float) and not 0 <= value < 2**53:
            self.report(path, f"{dotted(path)} must be zero or more, and finite")
        elif expected is str and "\0" in value:
            self.report(path, f"{dotted(path)} holds a NUL character")
        return value

    def _mapping(self, table: dict[str, Any], keys: Any, values: Any, *, path: KeyPath) -> Any:
        allowed = list(typing.get_args(keys))
        for key in table:
            if allowed and key not in allowed:
                self._unknown(key, allowed, path)
        return {key: self._convert(value, values, (*path, key)) for key, value in table.items()}

    def _record(self, table: dict[str, Any], model: Any, path: KeyPath) -> Any:
        fields = {field.name: field for field in dataclasses.fields(model)}
        values = {}
        for key, value in table.items():
            if key in fields:
                values[key] = self._convert(value, fields[key].type, (*path, key))
            else:
                self._unknown(key, list(fields), path)
        for name, field in fields.items():
            required = field.default is field.default_factory  # both are MISSING
            if required and name not in values:
                self.report(path, f"{dotted(path)} needs the key {name}")
                values[name] = None
        return model(**values)

    def _unknown(self, key: str, valid: list[str], path: KeyPath) -> None:
        nearest = difflib.get_close_matches(key.lower(), valid, n=1, cutoff=0)[0]
        nearest = SYNONYMS[key] if SYNONYMS.get(key) in valid else nearest
        hint = f"the nearest valid key is {nearest}"
        for section in dataclasses.fields(self._model):  # type: ignore[arg-type]
            if dataclasses.is_dataclass(section.type) and key in section.type.__annotations__:
                hint = f"{key} belongs under [{section.name}]; here {hint}"
        if not path and key in MACHINE_ONLY:
            hint = f"[{key}] belongs in {MACHINE_ONLY[key]}"
        if path == ("sandbox",) and valid == ["hosts"]:
            hint = (
                f"a repository can only narrow hosts; the rest belongs in {MACHINE_ONLY['sandbox']}"
            )
        self.report((*path, key), f"unknown key {dotted((*path, key))}; {hint}")

    def _duration(self, value: object, path: KeyPath) -> float:
        if type(value) in (int, float, str) and (seconds := seconds_in(str(value))) is not None:
            return seconds
        self.report(path, f'{dotted(path)} must be a duration such as "30s", "10m" or "1h30m"')
        return 0


def _mending(expected: type, text: str) -> str:
    if expected is list:
        return ': put it in brackets, as ["…"]'
    is_quoted = expected in (int, float, bool) and re.fullmatch(r"[\d.]+|true|false", text)
    return ": remove the quotes" if is_quoted else ""


def dotted(path: KeyPath) -> str:
    return "".join(f"[{key}]" if isinstance(key, int) else f".{key}" for key in path).lstrip(".")
