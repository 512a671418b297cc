"""The one pattern, if any, that is safe to propose for a command and others like it.

A `*` is proposed only after words that fix what runs. Programs that can be told to do anything get
none, except in the forms listed here.
"""

import os
import re
import shutil

from devplane.actors.shared.driven.editors import EDITORS
from devplane.actors.shared.driven.readers import READERS
from devplane.actors.shared.rules.lint import RUNS_ANYTHING, plainly
from devplane.hookclient.engine.shell.lexer import Budget
from devplane.hookclient.engine.shell.operands import touches
from devplane.hookclient.engine.shell.parser import parse
from devplane.hookclient.engine.shell.prefixes import is_harmless_assignment, layers
from devplane.hookclient.engine.shell.risky import OPEN_ENDED
from devplane.hookclient.engine.shell.wrappers import WRAPPERS
from devplane.hookclient.engine.touch import MENTION

MAX_WORDS = 12
NAME, FILE = r"[a-z][\w:-]*", r"\w[\w./-]*"
CHECKERS = (
    "pytest|mypy|pyright|black|isort|flake8|ruff (?:check|format)|py_compile|unittest|tsc|eslint|"
    "prettier|jest|vitest|playwright test|gofmt|staticcheck|rspec|rubocop|mkdir"
)
PACKAGES = r"(?:npm|pnpm|yarn|bun)(?: (?:--filter|-w|workspace) [\w@/-]+)?"
RUNNER = r"(?:(?:uv|poetry) run |(?:bundle|pnpm) exec |npx |bunx )"
PYTHON = r"(?:\.?venv/bin/)?python[0-9.]*"
# The words that a `*` may follow.
FIXED = re.compile(
    rf"""(?:{RUNNER}?(?:{PYTHON} -m )?(?:{CHECKERS})
    |{RUNNER}?(?:{PYTHON}|node|ruby|(?:/bin/)?(?:ba)?sh) {FILE}\.(?:py|[cm]?js|rb|sh)
    |{PACKAGES} (?:run {NAME}|test|build|lint|typecheck)
    |(?:go|cargo|dotnet|mix|swift) (?:test|build|check|vet|fmt|format|clippy|list|tree|compile)
    |golangci-lint run
    |git (?:add|commit|status)
    |gh (?:pr|issue|run|workflow|repo|label) (?:view|list|checks|diff|status|watch)
    |docker(?: compose)? (?:ps|logs|images)
    |kubectl (?:get|describe|logs)
    )(?= |$)""".replace("\n    ", "")
)
# They take further targets, so only the very command is proposed.
TARGETS = re.compile(rf"(?:make|just|task|mise run|(?:\./)?(?:mvnw?|gradlew?)|rake)(?: {NAME})+")
GENERAL = frozenset(
    "gh glab kubectl terraform aws gcloud az helm brew apt apt-get systemctl poetry bundle gem "
    "just task mise mvn mvnw gradle gradlew rake nix nix-shell podman psql mysql redis-cli mongosh "
    "nc ncat socat telnet ftp sftp tmux screen at crontab gdb lldb man java tsx ts-node osascript "
    "xdg-open claude codex copilot gemini opencode devplane fd ffmpeg gcc cc clang rustc cmake "
    "tar bsdtar gtar zip unzip 7z yq mlr duckdb "
    "pipx conda tox nox hatch pdm swift dotnet mix Rscript expect http tclsh pwsh busybox".split()
)
# Verbs with which any program runs or fetches what its arguments say.
OPEN_VERBS = frozenset(
    "run runner exec execute x eval shell sh console repl script call do with install add get "
    "download fetch api config plugin plugins tool env".split()
)
# Having been allowed often is no reason to allow these unseen.
DESTRUCTIVE = re.compile(
    r"(rm|rmdir|dd|shred|sudo|doas|su|ssh|scp|curl|wget|kill|pkill|killall|chmod|chown|mkfs\S*)\b"
    r"|.*\b(push|publish|deploy|destroy|delete|drop|apply|reset|clean|prune|release|merge)\b"
)


def rule_for(text: str) -> str:
    commands = parse(text, Budget()).commands
    if not commands or not commands[-1].words:
        return ""
    command = commands[-1]
    words = layers([word.raw for word in command.words])[-1]
    if not all(is_harmless_assignment(*each) for each in command.assignments):
        return ""
    pattern = _pattern(words)
    is_plain = re.fullmatch(r"[\w@ ./:=+,-]+( \*)?", pattern)
    is_destructive = DESTRUCTIVE.match(pattern) or DESTRUCTIVE.match(plainly(pattern))
    return f"Bash({pattern})" if is_plain and not is_destructive else ""


def _pattern(words: list[str]) -> str:
    line = " ".join(words)
    if fixed := FIXED.match(line):
        return f"{fixed[0]} *"
    if TARGETS.fullmatch(line):
        return line
    runner = re.match(r"(uv|poetry) run |bundle exec |", line)
    start = len(runner[0].split()) if runner else 0
    program, verb = [*words[start:], "", ""][:2]
    if not re.fullmatch(rf"(\./)?{FILE}", program) or ".." in program or _is_general(program):
        return ""
    if verb in OPEN_VERBS or DESTRUCTIVE.match(line):
        return ""
    if re.fullmatch(NAME, verb) or re.fullmatch(rf"(\./)?bin/(?:{CHECKERS})", program):
        return " ".join([*words[: start + 1 + bool(re.fullmatch(NAME, verb))], "*"])
    return line if len(words) <= MAX_WORDS else ""


def _is_general(program: str) -> bool:
    """Whether its arguments, and not the project, decide what it does."""
    known = (RUNS_ANYTHING, GENERAL, READERS, EDITORS, WRAPPERS, OPEN_ENDED)
    names = {program.rpartition("/")[2], plainly(program)}
    takes_files = (each.access != MENTION for name in names for each in touches(name, ["a", "b"]))
    is_the_systems = "/" not in program and shutil.which(program, path=os.defpath)
    return bool(is_the_systems) or any(takes_files) or any(names & {*each} for each in known)
