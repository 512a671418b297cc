"""A starter devplane.toml, with gates guessed from the repository's own files."""

import contextlib
import json
import re
import tomllib
from pathlib import Path

import tomlkit

from devplane.schemas.text import decode

LOCK_FILES = {"pnpm-lock.yaml": "pnpm", "yarn.lock": "yarn", "bun.lock": "bun", "bun.lockb": "bun"}
INSTALLS = {"pnpm": "pnpm install --frozen-lockfile", "yarn": "yarn install", "bun": "bun install"}

TEMPLATE = """\
# Devplane reads this file and never writes it. Commit it; `devplane check` says what it will do.
{workspace}
[gates]
# {gates_comment}
check = {check}
max_feedback_rounds = 2

[policy]
# Evaluated in this order. The syntax is that of Claude Code's permission rules.
never_auto = ["Bash(rm -rf *)", "Bash(git push --force *)", "Read(.env)"]
always_ask = ["Bash(git push *)"]
# To let agents edit without asking, add a rule such as "Edit(src/**)".
auto_allow = {allow}
"""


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
    tools = tomllib.loads(text).get("tool", {})
    runner = (
        "uv run " if (root / "uv.lock").exists() else "poetry run " if "poetry" in tools else ""
    )
    checks = ["ruff check ."] * ("ruff" in tools)
    if "mypy" in tools:
        checks.append("mypy" if {"files", "packages"} & tools["mypy"].keys() else "mypy .")
    if "pytest" in text or any((root / name).is_dir() for name in ("tests", "test")):
        checks.append("pytest" if runner else "python3 -m pytest")
    return [runner + check for check in checks], "poetry install" if runner == "poetry run " else ""


def _make(root: Path) -> tuple[list[str], str]:
    targets = re.findall(r"^([\w -]+?)\s*:(?!=)", _text(root / "Makefile"), re.MULTILINE)
    names = " ".join(targets).split()
    return [f"make {name}" for name in ("lint", "check", "test") if name in names], ""


GUESSERS = {
    "package.json": _node,
    "pyproject.toml": _python,
    "Cargo.toml": lambda _: (["cargo test"], ""),
    "go.mod": lambda _: (["go vet ./...", "go test ./..."], ""),
    "Makefile": _make,
}


def starter(root: Path) -> tuple[str, list[str], list[str]]:
    """The file's text, its gates, and the manifests that could not be read."""
    checks, setups, sources, unreadable = list[str](), [], [], []
    for name, guess in GUESSERS.items():
        # A Makefile usually wraps the other tools, so it counts only when they give nothing.
        if (root / name).is_file() and not (name == "Makefile" and checks):
            try:
                found, setup = guess(root)
            except (ValueError, AttributeError, TypeError):
                unreadable.append(name)
                continue
            checks += found
            setups += [setup] if setup else []
            sources += [name] if found else []
    setup_line = f"setup = {tomlkit.string(' && '.join(setups)).as_string()}"
    comment = f"Guessed from {', '.join(sources)}. Work is verified only when all of these pass."
    text = TEMPLATE.format(
        workspace=f"\n[workspace]\n{setup_line}\n" if setups else "",
        gates_comment=comment
        if checks
        else "Add the commands that decide whether work is finished.",
        check=toml_list(checks),
        allow=toml_list([f"Bash({check} *)" for check in checks]),
    )
    return text, checks, unreadable


def toml_list(values: list[str]) -> str:
    array = tomlkit.array()
    array.extend(values)
    return array.multiline(len(array.as_string()) > 70).as_string()
