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
    "project.entry-points.pytest11 tool.poetry.plugins.pytest11",
    "Cargo.toml": "test lints workspace.lints lib.test lib.doctest lib.harness package.autotests",
}
PACKAGING = ("metadata", "options", "bdist", "egg_info")  # how sections of setup.cfg begin


def with_old_checks(name: str, old: str, new: str, runs_task: Callable[[str], bool]) -> str:
    """`new` itself if no such part differs. One that will not parse goes back whole."""
    try:
        texts = old.removeprefix("\ufeff"), new.removeprefix("\ufeff")
        if name == "package.json":
            return _of_package(*texts, runs_task) or new
        return (_of_setup(*texts) if name == "setup.cfg" else _of_toml(name, *texts)) or new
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


def _of_package(old: str, new: str, runs_task: Callable[[str], bool]) -> str:
    before, after = json.loads(old or "{}"), json.loads(new)
    tasks = filter(runs_task, before.get("scripts", {}) | after.get("scripts", {}))
    places = [[key] for key in STEERING["package.json"].split()] + [
        ["scripts", each] for each in tasks
    ]
    if not _put_back(before, after, places):
        return ""
    indent = re.search(r"\n([ \t]+)", new)
    written = json.dumps(after, indent=indent[1] if indent else None, ensure_ascii=False)
    return old if before == after else f"{written}\n"


def _of_toml(name: str, old: str, new: str) -> str:
    before, after = tomlkit.parse(old).unwrap(), tomlkit.parse(new).unwrap()
    if not _put_back(before, after, [each.split(".") for each in STEERING[name].split()]):
        return ""
    return old if before == after else tomlkit.dumps(after)


def _of_setup(old: str, new: str) -> str:
    before, after = (configparser.RawConfigParser() for _ in range(2))
    before.read_string(old)
    after.read_string(new)
    old_tools, new_tools = (
        {name: dict(each[name]) for name in each.sections() if not name.startswith(PACKAGING)}
        for each in (before, after)
    )
    if old_tools == new_tools:
        return ""
    for name in new_tools:
        after.remove_section(name)
    after.read_dict(old_tools)
    after.write(written := io.StringIO())
    return written.getvalue()
