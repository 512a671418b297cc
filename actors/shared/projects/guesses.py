"""A repository's gates and setup, guessed from its own files."""

import contextlib
import json
import re
import shlex
import tomllib
from pathlib import Path
from typing import NamedTuple

from devplane.schemas.text import decode

LOCK_FILES = {"pnpm-lock.yaml": "pnpm", "yarn.lock": "yarn", "bun.lock": "bun", "bun.lockb": "bun"}
INSTALLS = {"pnpm": "pnpm install --frozen-lockfile", "yarn": "yarn install", "bun": "bun install"}
FOR_TESTS = ("test", "tests", "testing", "dev")
REQUIREMENTS = ("requirements.txt", "requirements-dev.txt", "requirements-test.txt")


class Guess(NamedTuple):
    checks: list[str]
    setup: str
    sources: list[str]
    unreadable: list[str]


def _text(path: Path) -> str:
    with contextlib.suppress(OSError, ValueError):
        return decode(path.read_bytes())
    return ""


def _node(root: Path) -> tuple[list[str], str]:
    manifest = json.loads(_text(root / "package.json"))
    named = str(manifest.get("packageManager", "")).partition("@")[0]
    locked = next((tool for name, tool in LOCK_FILES.items() if (root / name).exists()), "npm")
    tool, scripts = named if named in INSTALLS else locked, manifest.get("scripts") or {}
    names = [name for name in ("typecheck", "lint", "test") if name in scripts]
    checks = [
        f"{tool} test" if name == "test" and tool != "bun" else f"{tool} run {name}"
        for name in names
        if "no test specified" not in str(scripts[name])  # what `npm init` leaves
    ]
    npm_install = "npm ci" if (root / "package-lock.json").exists() else "npm install"
    has_dependencies = manifest.get("dependencies") or manifest.get("devDependencies")
    return checks, INSTALLS.get(tool, npm_install) if has_dependencies else ""


def _python(root: Path) -> tuple[list[str], str]:
    text = _text(root / "pyproject.toml")
    manifest = tomllib.loads(text)
    tools = manifest.get("tool", {})
    runner = (
        "uv run " if (root / "uv.lock").exists() else "poetry run " if "poetry" in tools else ""
    )
    checks = ["ruff check ."] * ("ruff" in tools)
    if "mypy" in tools:
        checks.append("mypy" if {"files", "packages"} & tools["mypy"].keys() else "mypy .")
    if "pytest" in text or any((root / name).is_dir() for name in ("tests", "test")):
        checks.append("pytest" if runner else "python3 -m pytest")
    setups = {"uv run ": "uv sync --locked", "poetry run ": "poetry install"}
    return [runner + check for check in checks], setups.get(runner) or pip_line(root)


def _requirements(root: Path) -> tuple[list[str], str]:
    """Of a project that has no pyproject.toml."""
    return ([], "") if (root / "pyproject.toml").is_file() else _python(root)


def pip_line(root: Path) -> str:
    """It installs into the work's own layer over the person's Python."""
    manifest = tomllib.loads(_text(root / "pyproject.toml"))
    project, groups = manifest.get("project", {}), manifest.get("dependency-groups", {})
    extras = [name for name in FOR_TESTS if name in project.get("optional-dependencies", {})]
    wanted = [f"-r {name}" for name in REQUIREMENTS if (root / name).is_file()]
    if project or (root / "setup.py").is_file():
        wanted.append(f"-e '.[{','.join(extras)}]'" if extras else "-e .")
    for name in (name for name in FOR_TESTS if name in groups):
        wanted += [shlex.quote(each) for each in groups[name] if isinstance(each, str)]
    return f"python3 -m pip install -q {' '.join(dict.fromkeys(wanted))}" if wanted else ""


def _make(root: Path) -> tuple[list[str], str]:
    targets = re.findall(r"^([\w -]+?)\s*:(?!=)", _text(root / "Makefile"), re.MULTILINE)
    names = " ".join(targets).split()
    return [f"make {name}" for name in ("lint", "check", "test") if name in names], ""


GUESSERS = {
    "package.json": _node,
    "pyproject.toml": _python,
    "requirements.txt": _requirements,
    "setup.py": _requirements,
    "Cargo.toml": lambda _: (["cargo test"], ""),
    "go.mod": lambda _: (["go vet ./...", "go test ./..."], ""),
    "Makefile": _make,
}


def guess(root: Path) -> Guess:
    checks, setups, sources, unreadable = list[str](), list[str](), [], []
    for name, read in GUESSERS.items():
        # A Makefile usually wraps the other tools, so it counts only when they give nothing.
        if (root / name).is_file() and not (name == "Makefile" and checks):
            try:
                found, setup = read(root)
            except (ValueError, AttributeError, TypeError):
                unreadable.append(name)
                continue
            checks += [each for each in found if each not in checks]
            setups += [setup] if setup and setup not in setups else []
            sources += [name] if found else []
    return Guess(checks, " && ".join(setups), sources, unreadable)
