"""What trusting a repository would let run. It reports, and grades nothing."""

import itertools
import json
import os
import re
import tomllib
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from devplane.actors.shared.environment.includes import LIST_FILE
from devplane.actors.shared.projects.repository import read_bytes
from devplane.actors.shared.rules import lint
from devplane.actors.shared.vendors.hooks import all_hooks
from devplane.hookclient.engine.model import ALLOW
from devplane.hookclient.secrets import redact
from devplane.hookclient.situation import PROJECT_SETTINGS
from devplane.schemas.config import CONFIG_NAME, Config
from devplane.schemas.errors import UserError
from devplane.schemas.slips import explained
from devplane.schemas.text import decode
from devplane.schemas.toml_reader import ConfigError, Document

PACKAGE_RUNNERS = ("npx", "bunx", "pnpx", "uvx", "pipx", "docker")
COMMAND_SETTINGS = (
    "apiKeyHelper awsAuthRefresh awsCredentialExport otelHeadersHelper statusLine fileSuggestion"
)
MAX_SKILLS, MAX_FOLDERS = 2_000, 20_000
OPENCODE_FILES = (
    "opencode.json",
    "opencode.jsonc",
    ".opencode/opencode.json",
    ".opencode/opencode.jsonc",
)
# Each also matches what is left open, so that a broken file is still read in one pass.
JSON_STRING = r'("(?:[^"\\]|\\.)*"?)'
JSON_COMMENT = r"//[^\n]*|/\*.*?(?:\*/|\Z)"


@dataclass(frozen=True)
class Item:
    kind: str
    file: str
    text: str


def survey(root: Path) -> list[Item]:
    items: list[Item] = []
    sources = [(CONFIG_NAME, _configuration), (".mcp.json", _servers)]
    sources += [(".gemini/settings.json", _gemini), (".codex/config.toml", _codex)]
    sources += [(LIST_FILE, _included)]
    sources += [(name, _opencode) for name in OPENCODE_FILES]
    sources += [(name, _settings) for name in PROJECT_SETTINGS]
    hook_files = [root / ".codex/hooks.json", *sorted(root.glob(".github/hooks/*.json"))]
    sources += [(str(path.relative_to(root)), _hook_file) for path in hook_files]
    for folder in ("skills", "commands", "agents"):
        files = itertools.islice(_markdown(root / ".claude" / folder), MAX_SKILLS)
        sources += [(str(path.relative_to(root)), _front_matter) for path in files]
    for name, read in sources:
        try:
            if data := read_bytes(root / name):
                items += [Item(kind, name, redact(text)) for kind, text in read(data)]
        except (
            UserError,
            ConfigError,
            ValueError,
            TypeError,
            AttributeError,
            RecursionError,
        ) as error:
            why = explained(error)
            items.append(
                Item("unreadable", name, f"could not be read, so it is not listed here: {why}")
            )
    return items


def _markdown(top: Path) -> Iterator[Path]:
    """Through symlinks, by which skills are often shared, and which may loop."""
    seen = set()
    for folder, inner, names in itertools.islice(os.walk(top, followlinks=True), MAX_FOLDERS):
        if (real := os.path.realpath(folder)) in seen:
            inner.clear()
            continue
        seen.add(real)
        inner.sort()
        yield from (Path(folder, name) for name in sorted(names) if name.endswith(".md"))


def _configuration(data: bytes) -> Iterator[tuple[str, str]]:
    config = Document(data, CONFIG_NAME).read(Config)
    if config.workspace.setup:
        yield "setup", config.workspace.setup
    if config.workspace.teardown:
        yield "teardown", config.workspace.teardown
    for path in config.workspace.include:
        yield "include", f"{path} is copied into each worktree"
    for name, commands in {
        "check": config.gates.check,
        **{n: g.run for n, g in config.gates.named.items()},
    }.items():
        for command in commands:
            yield "gate", f"{name}: {command}"
    for command in config.plan.inspect:
        yield "plan", f"{command} may run while an agent is only planning"
    yield from _wide_grants(config.policy.auto_allow)


def _included(data: bytes) -> Iterator[tuple[str, str]]:
    for line in (each.strip() for each in decode(data).split("\n")):
        if line[:1] not in ("", "#", "!"):
            yield "include", f"{line} is copied into each worktree, where git ignores it"


def _wide_grants(rules: list[str]) -> Iterator[tuple[str, str]]:
    for _, _, text in lint.working({ALLOW: rules}):
        if why := lint.too_wide(text):
            yield "wide grant", f"{text} {why}"


def _hooks(settings: Any) -> Iterator[tuple[str, str]]:
    for path, hook in all_hooks(settings):
        action = next(filter(None, map(hook.get, ("command", "bash", "url", "prompt"))), "")
        yield "hook", f"{path[1]}: {' '.join(map(str, [action, *hook.get('args', [])]))}"


def _hook_file(data: bytes) -> Iterator[tuple[str, str]]:
    return _hooks(_commented_json(data))


def _settings(data: bytes) -> Iterator[tuple[str, str]]:
    settings = json.loads(decode(data))
    yield from _hooks(settings)
    if settings.get("disableAllHooks"):
        yield "silences", "disableAllHooks switches off every hook here, Devplane's included"
    for name in COMMAND_SETTINGS.split():
        if value := settings.get(name):
            yield "command", f"{name}: {value.get('command') if isinstance(value, dict) else value}"
    for name, value in (settings.get("env") or {}).items():
        silences = name in (
            "CLAUDE_CODE_SIMPLE",
            "CLAUDE_CODE_SAFE_MODE",
            "CLAUDE_CODE_SHELL_PREFIX",
            "HOME",
        )
        yield "silences" if silences else "variable", f"{name}={value}" if silences else str(name)
    for name, enabled in (settings.get("enabledPlugins") or {}).items():
        if enabled:
            yield "plugin", f"{name}, which may bring hooks and servers of its own"
    permissions = settings.get("permissions") or {}
    if permissions.get("defaultMode") in ("bypassPermissions", "acceptEdits", "auto"):
        yield "wide grant", f"defaultMode is {permissions['defaultMode']}"
    yield from _wide_grants(
        [each for each in permissions.get("allow") or [] if isinstance(each, str)]
    )
    yield from _servers(data)


def _servers(data: bytes) -> Iterator[tuple[str, str]]:
    return _listed(json.loads(decode(data)).get("mcpServers"))


def _gemini(data: bytes) -> Iterator[tuple[str, str]]:
    settings = _commented_json(data)
    yield from _listed(settings.get("mcpServers"))
    yield from _hooks(settings)


def _codex(data: bytes) -> Iterator[tuple[str, str]]:
    settings = tomllib.loads(decode(data))
    yield from _listed(settings.get("mcp_servers"))
    yield from _hooks(settings)


def _opencode(data: bytes) -> Iterator[tuple[str, str]]:
    return _listed(_commented_json(data).get("mcp"))


def _commented_json(data: bytes) -> Any:
    """A comment or a trailing comma must not hide a server that the agent would start."""
    text = decode(data)
    for extra in (JSON_COMMENT, r",(?=\s*[}\]])"):
        text = re.sub(
            f"{JSON_STRING}|{extra}", lambda found: found[1] or " ", text, flags=re.DOTALL
        )
    return json.loads(text)


def _listed(servers: Any) -> Iterator[tuple[str, str]]:
    for name, server in (servers or {}).items():
        if not isinstance(server, dict):  # one bad entry must not hide the others
            yield "unreadable", f"the server {name} could not be read"
            continue
        words: list[str] = []
        for key in ("command", "args", "url", "httpUrl"):
            value = server.get(key) or []
            words += map(str, value if isinstance(value, list) else [value])
        yield (
            "mcp server",
            f"{name}: {' '.join(words)}" + (" (unpinned)" if _is_unpinned(words) else ""),
        )


def _is_unpinned(words: list[Any]) -> bool:
    """Whether it fetches a package without naming an exact version."""
    line = " ".join(words)
    fetches = any(Path(word).name in (*PACKAGE_RUNNERS, "dlx") for word in line.split())
    return fetches and not re.search(r"\w(@|==|:)v?\d+\.\d+(\.\d+|\b(?!\.))|@sha256:", line)


def _front_matter(data: bytes) -> Iterator[tuple[str, str]]:
    header = re.match(r"\s*---[ \t]*\n(.*?)\n---", decode(data), re.DOTALL)
    # A key's value runs until the next line that starts a key.
    for block in re.split(r"\n(?=[\"']?\w)", header[1]) if header else ():
        key, _, value = block.partition(":")
        key, value = key.strip("\"' "), " ".join(value.split())
        if key == "allowed-tools" and re.search(
            r"\b(Bash|PowerShell|Monitor)\b|(?<![\w( ])\*", value
        ):
            yield "skill", f"pre-approves the shell: {value}"
        elif key in ("hooks", "mcpServers"):
            yield "hook" if key == "hooks" else "mcp server", value
