"""Turning paths that lead into the person's checkout, or a worktree, into those of a copy."""

import os
import re

from devplane.hookclient.engine.paths import inside

MAX_SHEBANG = 200


class Mapping:
    def __init__(self, moves: dict[str, str]) -> None:
        """The longest source that fits a path counts, so a folder may be mapped to itself."""
        self.moves = dict(sorted(moves.items(), key=lambda move: -len(move[0])))
        # Not where it only begins or ends another name, as /src/shop does /src/shop-lib.
        sources = "|".join(map(re.escape, self.moves))
        self._pattern = re.compile(
            rf"""(?:(?<![\w.-])|(?<=-[IL]))({sources})(?=[/'":;\r\n]| -|\Z)"""
        )

    def text(self, text: str) -> str:
        if not any(source in text for source in self.moves):  # far quicker than the pattern
            return text
        return self._pattern.sub(lambda found: self.moves[found[1]], text)

    def path(self, path: str) -> str:
        """Also one that only gets there through a link."""
        if not os.path.isabs(path):
            return path
        for spelling in (os.path.normpath(path), os.path.realpath(path)):
            for source, target in self.moves.items():
                if inside(spelling, source):
                    return target + spelling[len(source) :]
        return path

    def links_in(self, folder: str) -> dict[str, str]:
        """The links at the top of a folder of programs or packages that must lead elsewhere."""
        found = {}
        for name in _links(folder):
            path = os.path.join(folder, name)
            named = os.path.join(os.path.realpath(os.path.dirname(path)), os.readlink(path))
            if (target := self.path(named)) not in (named, os.path.normpath(named)):
                found[name] = target
        return found


def _links(folder: str, with_scopes: bool = True) -> list[str]:
    try:
        with os.scandir(folder) as listing:
            entries = list(listing)
    except OSError:
        return []
    scopes = [each for each in entries if with_scopes and each.name.startswith("@")]
    inner = [f"{each.name}/{name}" for each in scopes for name in _links(each.path, False)]
    return [each.name for each in entries if each.is_symlink()] + inner


def with_interpreter(script: str, python: str) -> str:
    """A kernel reads no space in the first line, and only so much of it."""
    body = script.partition("\n")[2]
    if len(python) < MAX_SHEBANG and not re.search(r"\s", python):
        return f"#!{python}\n{body}"
    quoted = re.sub(r'(["$`\\])', r"\\\1", python)
    return f"#!/bin/sh\n'''exec' \"{quoted}\" \"$0\" \"$@\"\n' '''\n{body}"
