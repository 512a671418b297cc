"""How the rules for a project's own tools apply in driven work."""

import os
import re

from devplane.actors.shared.driven.effects import UnprovenError
from devplane.actors.shared.driven.places import STREAMS, Place
from devplane.hookclient.engine.decide import decide
from devplane.hookclient.engine.model import ALLOW, Call, Verdict, clipped
from devplane.hookclient.engine.paths import expand_home
from devplane.hookclient.engine.shell.expand import UNKNOWN

# They test, lint or build, and write wherever an argument tells them to.
PROJECT_TOOLS = frozenset(
    "go gofmt golangci-lint staticcheck cargo npm npx pnpm yarn bun bunx tsc eslint prettier jest "
    "vitest pytest ruff mypy pyright black isort flake8 pylint rails rspec rubocop mix "
    "dotnet py_compile".split()
)
PYTHON = re.compile(r"(?:\.?venv/bin/)?python3? -m (?=(?:pytest|ruff|mypy|black|isort|flake8)\b)")
# pytest runs the worktree's code in any case, so it may be told where in it to look.
TEST_IMPORTS = re.compile(
    r"PYTHONPATH=([\w./:-]+) (?=(?:(?:uv|poetry) run )?(?:python3? -m )?pytest(?: |$))"
)
# What to put in place of the start of a command, to have the tool as a rule usually names it.
OTHER_SPELLINGS = (
    (PYTHON, ""),
    (re.compile(r"python -m "), "python3 -m "),
    (re.compile(r"uv run python -m "), "uv run python3 -m "),
    (re.compile(r"(?:\./)?\.?venv/bin/(?=[\w-]+(?: |$))"), ""),
    (re.compile(r"(?:\./)?node_modules/\.bin/(?=[\w-]+(?: |$))"), "npx "),
    (re.compile(r"pnpm(?: (?:--filter[ =]|-F )[\w@][\w@/-]*| -r| --recursive)+ "), "pnpm "),
    (re.compile(r"npm(?: (?:--workspace[ =]|-w )[\w@][\w@/-]*)+ "), "npm "),
    (re.compile(r"yarn workspace [\w@][\w@/-]* "), "yarn "),
    (re.compile(r"uv run python3? -m "), "uv run "),
)


def by_rule(text: str, place: Place) -> Verdict:
    """The engine's answer to one simple command, under any spelling of its tool."""
    verdict = decide(Call("Bash", {"command": text}), place.context)
    if (found := TEST_IMPORTS.match(text)) and all(map(place.is_inside, found[1].split(":"))):
        return verdict if verdict.verdict == ALLOW else by_rule(text[found.end() :], place)
    local = text.removeprefix(place.folder + "/")
    for start, plainly in OTHER_SPELLINGS:
        if verdict.verdict != ALLOW and (found := start.match(local)):
            other = decide(Call("Bash", {"command": plainly + local[found.end() :]}), place.context)
            if other.verdict == ALLOW:
                return other
    return verdict


def require_arguments_inside(argv: list[str], rules: list[str], place: Place) -> None:
    """The `*` of `go build *` does not stand for `-o ~/bin/ls`, unless a rule allows that edit."""
    tool = argv[2] if argv[1:2] == ["-m"] and argv[2:] else argv[0].rpartition("/")[2]
    if tool not in PROJECT_TOOLS and argv[:2] not in (["git", "commit"], ["git", "add"]):
        return
    for argument in argv[1:]:
        for path in _paths_in(argument.replace(UNKNOWN, "")):
            path = expand_home(path, place.context.home)
            # Otherwise it is a test's name or a route, as in `-run /slow`.
            is_path = path[:1] != "/" or os.path.lexists("/" + path.split("/")[1])
            if not is_path or path in STREAMS or place.is_inside(path):
                continue
            edit = decide(Call("Write", {"file_path": place.real(path)}), place.context)
            if edit.verdict != ALLOW and not any(argument in rule for rule in rules):
                raise UnprovenError(f"names {clipped(path)}, which is outside the worktree")


def _paths_in(argument: str) -> set[str]:
    """As in `--out=PATH`, `-oPATH`, `--report=xml:PATH` and `{"setup": "PATH"}`."""
    attached = argument[2:] if re.match(r"-[a-zA-Z][/.~]", argument) else ""
    in_json = argument.split('"') if argument[:1] == "{" else []
    return {argument, attached, *in_json, *re.split(r"[=:,](?!//)", argument)} - {"", "/"}
