"""What the guesses of every ecosystem share."""

import contextlib
import re
from fnmatch import fnmatchcase
from pathlib import Path
from typing import NamedTuple

from devplane.schemas.text import decode

RUNNER = re.compile(r"^((uv|poetry) run|python3? -m|npx|bunx|(pnpm|npm) exec|pnpm|yarn) ")


class Check(NamedTuple):
    command: str
    runs: tuple[str, ...] = ()  # the commands that it comes down to, if it is a script or a target


Found = tuple[list[Check], str]  # and the setup that they need


def text_of(path: Path) -> str:
    with contextlib.suppress(OSError, ValueError):
        return decode(path.read_bytes())
    return ""


def is_ignored(root: Path, name: str) -> bool:
    """By the .gitignore files above it. Git is not run, since the repository is not yet trusted."""
    parts, verdict = Path(name).parts, False
    for depth in range(len(parts)):
        below = parts[depth:]
        paths = ["/".join(below[: end + 1]) for end in range(len(below))]
        for line in text_of(root.joinpath(*parts[:depth], ".gitignore")).split("\n"):
            pattern = line.strip().removeprefix("!").removeprefix("**/").rstrip("/")
            candidates = paths if "/" in pattern else below
            if any(fnmatchcase(each, pattern.removeprefix("/")) for each in candidates):
                verdict = not line.startswith("!")
    return verdict


def is_shared(root: Path, name: str) -> bool:
    """Whether a fresh checkout will have this file. Many a library ignores its lock file."""
    return (root / name).is_file() and not is_ignored(root, name)


def commands_in(script: str) -> list[str]:
    return [" ".join(each.split()) for each in re.split(r"&&|[;\n]", script) if each.strip()]


def distinct(checks: list[Check]) -> list[str]:
    """Less each check that does nothing which another does not."""
    runs = [{RUNNER.sub("", each) for each in check.runs or [check.command]} for check in checks]
    return [
        check.command
        for at, check in enumerate(checks)
        if runs[at] not in runs[at + 1 :] and not any(runs[at] < other for other in runs)
    ]
