"""The Python packages that a project declares, by the group, extra or file that lists them."""

import configparser
import contextlib
import re
import tomllib
from pathlib import Path
from typing import Any

from devplane.actors.shared.projects.guesses.parts import text_of

FOR_TESTS = re.compile(r"(tests?|testing|dev|devel|develop|development)")
REQUIREMENTS = ("*requirements*.txt", "requirements/*.txt", "test*/requirements.txt")


def name_of(requirement: str) -> str:
    return re.sub(r"[-_.]+", "-", re.split(r"[^\w.-]", requirement.strip())[0]).lower()


class Declared:
    def __init__(self, root: Path) -> None:
        self.root = root
        self.manifest: dict[str, Any] = tomllib.loads(text_of(root / "pyproject.toml"))
        self.project: dict[str, Any] = self.manifest.get("project", {})
        self.tools: dict[str, Any] = self.manifest.get("tool", {})
        poetry = self.tools.get("poetry", {})
        self.groups = {
            name: self._group(name) for name in self.manifest.get("dependency-groups", {})
        }
        for name, group in poetry.get("group", {}).items():
            self.groups.setdefault(name, []).extend(group.get("dependencies", {}))
        for older in (poetry, self.tools.get("uv", {})):
            if "dev-dependencies" in older:
                self.groups.setdefault("dev", []).extend(older["dev-dependencies"])
        self.extras: dict[str, list[str]] = poetry.get("extras", {}) | self._older_extras()
        self.extras |= self.project.get("optional-dependencies", {})
        self.always: list[str] = [
            *self.project.get("dependencies", []),
            *poetry.get("dependencies", {}),
        ]
        paths = (path for pattern in REQUIREMENTS for path in sorted(root.glob(pattern)))
        self.files = {str(path.relative_to(root)): text_of(path).split("\n") for path in paths}

    def _group(self, name: str, within: tuple[str, ...] = ()) -> list[str]:
        found: list[str] = []
        for each in [] if name in within else self.manifest["dependency-groups"].get(name, []):
            is_plain = isinstance(each, str)
            found += [each] if is_plain else self._group(each.get("include-group"), (*within, name))
        return found

    def _older_extras(self) -> dict[str, list[str]]:
        """Those of setup.cfg, and those that setup.py spells out."""
        found = {
            k: v.split("\n") for k, v in self.ini("setup.cfg", "options.extras_require").items()
        }
        code = text_of(self.root / "setup.py").partition("extras_require")[2].partition("}")[0]
        for name, listed in re.findall(
            r"""["']([\w-]+)["']\s*:\s*(\[.*?\](?=\s*(?:,|$))|\w+)""", code, re.S
        ):
            found[name] = re.findall(r"""["']([^"']+)["']""", listed)
        return found

    def ini(self, file: str, section: str) -> dict[str, str]:
        parser = configparser.ConfigParser(interpolation=None, strict=False)
        with contextlib.suppress(configparser.Error):
            parser.read_string(text_of(self.root / file))
        return dict(parser[section]) if parser.has_section(section) else {}

    def for_tox(self) -> list[str]:
        """What tox installs in every one of its environments."""
        lines = self.ini("tox.ini", "testenv").get("deps", "").split("\n")
        return [each for each in lines if re.fullmatch(r"\w[\w.\[\],<>=!~* -]*", each)]

    def lists(self, package: str) -> bool:
        every = (self.always, *self.groups.values(), *self.extras.values(), *self.files.values())
        return any(package in map(name_of, each) for each in every)
