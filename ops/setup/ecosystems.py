"""The commands that test, lint and build a repository, as patterns for Bash rules."""

import contextlib
import json
import re
import tomllib
from collections.abc import Callable, Iterable, Sequence
from pathlib import Path
from typing import NamedTuple

from devplane.actors.shared.projects.guesses.node import package_manager
from devplane.schemas.text import decode

# A script is granted by its name: `test`, `lint:fix`, `build-web`, but not `build:deploy`.
CHECKING = "test tests lint check typecheck types type build compile fmt format vet coverage verify"
BEYOND_CHECKING = (
    "deploy publish release push upload install docker image container remote live prod "
    "production staging migrate db seed watch serve dev ui update upgrade"
)
# These take further targets as arguments, so `make test *` would grant `make test deploy`.
TAKE_TARGETS = ("make", "just", "task", "mise", "mvn", "./mvnw", "gradle", "./gradlew")
PART_DEPTH, MAX_FOLDERS = 3, 500
NOT_PARTS = (
    "node_modules vendor target dist build venv examples fixtures testdata templates".split()
)
NODE_RUNNERS = {"npm": "npx", "pnpm": "pnpm exec", "yarn": "yarn", "bun": "bunx"}
NODE_TOOLS = {
    "typescript": "tsc",
    "eslint": "eslint",
    "prettier": "prettier",
    "jest": "jest",
    "vitest": "vitest",
    "mocha": "mocha",
    "@biomejs/biome": "biome check",
    "@playwright/test": "playwright test",
}
PYTHON_TOOLS = {
    "pytest": ("pytest",),
    "ruff": ("ruff check", "ruff format"),
    "mypy": ("mypy",),
    "pyright": ("pyright",),
    "black": ("black",),
    "isort": ("isort",),
    "flake8": ("flake8",),
    "pylint": ("pylint",),
}
PYTHON_ESCAPES = {"pytest": "--pastebin", "mypy": "--install-types", "pylint": "--init-hook"}
PYTHON_FILES = (
    "pyproject.toml setup.py setup.cfg tox.ini pytest.ini requirements.txt requirements-dev.txt"
)


class Tools(NamedTuple):
    grants: Sequence[str]
    asks: Sequence[str] = ()  # the options that would turn one of those into any program


def ecosystems(root: Path) -> list[Tools]:
    found = []
    for folder in _folders(root):
        for names, read in READERS.items():
            present = [folder / name for name in names.split() if (folder / name).is_file()]
            if present and (folder == root or read in FOR_PARTS):
                # A manifest that cannot be read grants nothing.
                with contextlib.suppress(OSError, ValueError, AttributeError, TypeError):
                    text = "\n".join(decode(each.read_bytes()) for each in present)
                    found.append(read(root if read is _node else folder, text))
    return found


def _folders(root: Path) -> list[Path]:
    """The top, and where a repository of several parts may keep their manifests."""
    found = level = [root]
    for _ in range(PART_DEPTH):
        below = (each for folder in level for each in sorted(folder.glob("[!.]*/")))
        level = [each for each in below if each.name not in NOT_PARTS and not each.is_symlink()]
        found = found + level[:MAX_FOLDERS]
        del level[MAX_FOLDERS:]
    return found


def grant_for_check(check: str) -> str:
    check = check.removeprefix("CI=true ")  # a grant looks past it
    words = check.split()
    return check if words[0] in TAKE_TARGETS or "rake" in words else f"{check} *"


def _checking(names: Iterable[str]) -> list[str]:
    words = {name: re.split("[:_-]", name) for name in names if re.fullmatch(r"[\w:-]+", name)}
    return [
        name
        for name, each in words.items()
        if each[0] in CHECKING.split() and not {*each} & {*BEYOND_CHECKING.split()}
    ]


def _open(*commands: str) -> list[str]:
    return [f"{command} *" for command in commands]


def _node(root: Path, text: str) -> Tools:
    manifest, tool = json.loads(text), package_manager(root)
    scripts = _checking(manifest.get("scripts") or {})
    commands = [f"{tool} run {name}" for name in scripts]
    commands += [f"{tool} {name}" for name in scripts if name == "test" or tool in ("pnpm", "yarn")]
    commands += [f"{tool} ls"] * (tool in ("npm", "pnpm"))
    # Only what the project installs, since a runner would download any other.
    installed = {**(manifest.get("dependencies") or {}), **(manifest.get("devDependencies") or {})}
    programs = [program for package, program in NODE_TOOLS.items() if package in installed]
    runners = dict.fromkeys(["npx", NODE_RUNNERS[tool]])
    commands += [f"{runner} {program}" for runner in runners for program in programs]
    escapes = ("--script-shell", "--node-options") if tool in ("npm", "pnpm") and scripts else ()
    return Tools(_open(*commands), [f"{tool} *{option}*" for option in escapes])


def _python(root: Path, text: str) -> Tools:
    named = {*re.findall(r"[a-z0-9]+", text)}
    if any((root / name).is_dir() for name in ("tests", "test")):
        named.add("pytest")
    commands = [each for tool in PYTHON_TOOLS if tool in named for each in PYTHON_TOOLS[tool]]
    commands += ["python3 -m py_compile"]
    if (root / "uv.lock").exists() or "[tool.poetry" in text:
        runner = "uv run" if (root / "uv.lock").exists() else "poetry run"
        commands += [f"{runner} {each}" for each in commands]
    elif "pytest" in named:
        commands += ["python -m pytest", "python3 -m pytest"]
    escapes = [f"*{tool} *{option}*" for tool, option in PYTHON_ESCAPES.items() if tool in named]
    listing = "uv pip list" if (root / "uv.lock").exists() else "pip list"
    return Tools([*_open(*commands), listing], escapes)


def _go(_root: Path, _text: str) -> Tools:
    commands = ["go test", "go build", "go vet", "go fmt", "go list", "gofmt"]
    commands += ["golangci-lint run", "staticcheck"]
    escapes = (" -exec", "--exec", "-toolexec", "-vettool", "-extld")
    asks = [*(f"go *{option}*" for option in escapes), "go list -m *"]  # that one asks the network
    return Tools([*_open(*commands), "go version"], asks)


def _rust(root: Path, _text: str) -> Tools:
    verbs = ["test", "build", "check", "clippy", "fmt", "tree", "metadata"]
    verbs += ["nextest run"] * (root / ".config/nextest.toml").is_file()
    grants = [*_open(*(f"cargo {verb}" for verb in verbs)), "cargo --version"]
    return Tools(grants, ["cargo *--config*"])


def _ruby(root: Path, text: str) -> Tools:
    commands = []
    for gem, command in (("rails", "rails test"), ("rspec", "rspec"), ("rubocop", "rubocop")):
        if gem in text:
            commands.append(f"bundle exec {command}")
            commands += [f"bin/{command}"] * (root / "bin" / gem).is_file()
    return Tools(_open(*commands) + ["bundle exec rake test"] * (root / "Rakefile").is_file())


def _maven(root: Path, _: str) -> Tools:
    tool = "./mvnw" if (root / "mvnw").is_file() else "mvn"
    return Tools([f"{tool} {goal}" for goal in ("compile", "test", "verify")])


def _gradle(root: Path, _: str) -> Tools:
    tool = "./gradlew" if (root / "gradlew").is_file() else "gradle"
    return Tools([f"{tool} {task}" for task in ("build", "test", "check")])


def _targets(runner: str, text: str) -> Tools:
    names = " ".join(re.findall(r"^([\w -]+?)\s*:(?!=)", text, re.MULTILINE)).split()
    return Tools([f"{runner} {name}" for name in _checking(names)])


def _mise(root: Path, text: str) -> Tools:
    names = list(tomllib.loads(text).get("tasks", {}))
    for folder in (root / "mise-tasks", root / ".mise/tasks"):
        scripts = (each.relative_to(folder) for each in sorted(folder.rglob("*")) if each.is_file())
        names += [":".join(each.parts).removesuffix(":_default") for each in scripts]
    return Tools([f"mise run {name}" for name in _checking(names)])


# The files that mark an ecosystem, and what reads their text.
READERS: dict[str, Callable[[Path, str], Tools]] = {
    "package.json": _node,
    PYTHON_FILES: _python,
    "go.mod go.work": _go,
    "Cargo.toml": _rust,
    "Gemfile": _ruby,
    "pom.xml": _maven,
    "build.gradle build.gradle.kts": _gradle,
    "mix.exs": lambda *_: Tools(_open("mix test", "mix compile", "mix format")),
    "Package.swift": lambda *_: Tools(["swift build", "swift test"]),
    "Makefile": lambda _, text: _targets("make", text),
    "justfile Justfile": lambda _, text: _targets("just", text),
    "mise.toml": _mise,
    ".mise.toml": _mise,
}
FOR_PARTS = (_node, _python, _go, _rust)
