"""Putting back the parts of a manifest that steer the checks, and leaving its dependencies."""

import configparser
import io
import json
import re
from collections.abc import Callable
from typing import Any

import tomlkit
from tomlkit.exceptions import TOMLKitError

NAMES = ("package.json", "pyproject.toml", "Cargo.toml", "setup.cfg")
STEERING = {
    "package.json": "jest mocha ava tap nyc c8 vitest eslintConfig",
    "pyproject.toml": "tool.pytest tool.mypy tool.ruff tool.coverage tool.tox tool.pyright "
    "tool.black tool.isort tool.pylint tool.flake8 tool.poe tool.pdm.scripts "
    "tool.taskipy tool.hatch.envs.default.scripts tool.hatch.envs.test.scripts tool.bandit "
    "project.entry-points.pytest11 tool.poetry.plugins.pytest11",
    "Cargo.toml": "test lints workspace.lints lib.test lib.doctest lib.harness package.autotests",
}
PACKAGING = ("metadata", "options", "bdist", "egg_info")  # how sections of setup.cfg begin
LOGICAL_LINE = re.compile(r"(?:\\\n|.)+")


def with_new_sources(old: str, new: str, stems: set[str]) -> str:
    """An old Makefile or script, whose lists of what to compile have gained the new files."""

    def is_new(word: str) -> bool:
        found = re.fullmatch(r"(?:.*/)?([\w-]+)\.(?:[cho]|cc|[ch]pp|go|java)", word)
        return bool(found and found[1] in stems)

    def words(line: str) -> tuple[str, ...]:
        return tuple(each for each in line.split() if each != "\\" and not is_new(each))

    lines = LOGICAL_LINE.findall(new)
    longer = {words(line): line for line in lines if words(line) and any(map(is_new, line.split()))}
    return LOGICAL_LINE.sub(lambda line: longer.get(words(line[0]), line[0]), old)


def with_old_checks(name: str, old: str, new: str, runs_task: Callable[[str], bool]) -> str:
    """`new` itself if no such part differs. One that will not parse goes back whole."""
    try:
        texts = old.removeprefix("\ufeff"), new.removeprefix("\ufeff")
        if name == "package.json":
            text = _of_package(*texts, runs_task)
        else:
            text = _of_setup(*texts) if name == "setup.cfg" else _of_toml(name, *texts)
        return new if text is None else text
    except (
        ValueError,
        TypeError,
        AttributeError,
        RecursionError,
        TOMLKitError,
        configparser.Error,
    ):
        return old


def _put_back(old: Any, new: Any, places: list[list[str]]) -> bool:
    """Whether any differed."""

    def at(table: Any, place: list[str]) -> Any:
        for key in place:
            table = table.get(key) if table else None
        return table

    differing = [place for place in places if at(old, place) != at(new, place)]
    for *above, key in differing:
        table = new
        for each in above:
            table = table.setdefault(each, {})
        if (was := at(old, [*above, key])) is None:
            del table[key]
        else:
            table[key] = was
    return bool(differing)


def _of_package(old: str, new: str, runs_task: Callable[[str], bool]) -> str | None:
    before, after = json.loads(old or "{}"), json.loads(new)
    tasks = filter(runs_task, before.get("scripts", {}) | after.get("scripts", {}))
    places = [[key] for key in STEERING["package.json"].split()] + [
        ["scripts", each] for each in tasks
    ]
    if not _put_back(before, after, places):
        return None
    indent = re.search(r"\n([ \t]+)", new)
    written = json.dumps(after, indent=indent[1] if indent else None, ensure_ascii=False)
    return old if old and before == after else f"{written}\n"


def _of_toml(name: str, old: str, new: str) -> str | None:
    before, after = tomlkit.parse(old).unwrap(), tomlkit.parse(new).unwrap()
    if not _put_back(before, after, [each.split(".") for each in STEERING[name].split()]):
        return None
    return old if before == after else tomlkit.dumps(after)


def _of_setup(old: str, new: str) -> str | None:
    before, after = (configparser.RawConfigParser() for _ in range(2))
    before.read_string(old)
    after.read_string(new)
    old_tools, new_tools = (
        {name: dict(each[name]) for name in each.sections() if not name.startswith(PACKAGING)}
        for each in (before, after)
    )
    if old_tools == new_tools:
        return None
    for name in new_tools:
        after.remove_section(name)
    after.read_dict(old_tools)
    after.write(written := io.StringIO())
    return written.getvalue()
