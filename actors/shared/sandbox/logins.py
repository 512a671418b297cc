"""What a sandboxed agent is lent of the user's: its own login and choice of model, and no more."""

import contextlib
import json
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import tomlkit

from devplane.actors.shared.sandbox import keychain
from devplane.actors.shared.vendors.reading import settings_in
from devplane.schemas import stores
from devplane.schemas.errors import UserError

Json = dict[str, Any]
PROVIDER_KEYS = ("ANTHROPIC_API_KEY", "OPENAI_API_KEY", "OPENROUTER_API_KEY", "GEMINI_API_KEY")
VARIABLES = {
    "claude": ("ANTHROPIC_", "CLAUDE_CODE_"),
    "codex": ("OPENAI_", "CODEX_API_KEY"),
    "copilot": ("COPILOT_",),
    "gemini": ("GEMINI_", "GOOGLE_API_KEY", "GOOGLE_GEMINI_", "GOOGLE_CLOUD_PROJECT"),
    "opencode": ("OPENCODE_", *PROVIDER_KEYS),
}
CLAUDE_LOGIN, GEMINI_LOGIN = ".claude/.credentials.json", ".gemini/oauth_creds.json"
CODEX_LOGIN, CODEX_SETTINGS = ".codex/auth.json", ".codex/config.toml"
OPENCODE_LOGIN = ".local/share/opencode/auth.json"
OPENCODE_SETTINGS = ".config/opencode/opencode.json"
# path in a home: (whose it is, the variable that moves its folder, the only keys that are lent)
FILES = {
    CLAUDE_LOGIN: ("claude", "CLAUDE_CONFIG_DIR", "claudeAiOauth"),
    CODEX_LOGIN: ("codex", "CODEX_HOME", ""),
    CODEX_SETTINGS: (
        "codex",
        "CODEX_HOME",
        "model model_provider model_providers model_reasoning_effort openai_base_url",
    ),
    ".copilot/config.json": ("copilot", "COPILOT_HOME", ""),
    GEMINI_LOGIN: ("gemini", "", ""),
    ".gemini/settings.json": ("gemini", "", "security model privacy"),
    OPENCODE_LOGIN: ("opencode", "", ""),
    OPENCODE_SETTINGS: ("opencode", "", "$schema model provider"),
}
ROTATING = (CLAUDE_LOGIN, CODEX_LOGIN, GEMINI_LOGIN, OPENCODE_LOGIN)
IN_KEYCHAIN = "keychain:"


@dataclass
class Loan:
    variables: dict[str, str] = field(repr=False)
    files: dict[str, Json] = field(default_factory=dict, repr=False)  # by path in a home
    sources: dict[str, str] = field(default_factory=dict)  # where the person keeps each

    def write(self, scratch_home: Path) -> None:
        for relative, settings in self.files.items():
            text = tomlkit.dumps(settings) if relative.endswith(".toml") else json.dumps(settings)
            # The agent may have left a symlink here, which is not followed.
            stores.write_beneath(str(scratch_home), relative, text.encode())


def gather(agent: str, given: dict[str, str]) -> Loan:
    given = given | claudes_variables(given) if agent == "claude" else given
    loan = Loan(
        {
            name: value
            for name, value in given.items()
            if name.startswith(VARIABLES.get(agent, ()))
            and not name.endswith(("_HOME", "_ALLOW_ALL", "_PERMISSION"))
        }
    )
    for relative, (owner, variable, _) in FILES.items():
        moved = given.get(variable)
        path = Path(moved, Path(relative).name) if moved else Path(given.get("HOME", "/"), relative)
        sources = [IN_KEYCHAIN + keychain.service_of_claude(given)] * (relative == CLAUDE_LOGIN)
        for source in [*sources, str(path)] if owner == agent else ():
            if settings := read(source):
                loan.files[relative], loan.sources[relative] = lendable(relative, settings), source
                break
    if agent == "copilot" and (token := keychain.read("copilot-cli")):
        loan.variables.setdefault("COPILOT_GITHUB_TOKEN", token.decode("utf-8", "replace"))
    return loan


def claudes_variables(given: dict[str, str]) -> dict[str, str]:
    """Its settings are not lent, but a gateway's address and key are often there."""
    folder = given.get("CLAUDE_CONFIG_DIR") or f"{given.get('HOME', '/')}/.claude"
    named = read(f"{folder}/settings.json").get("env")
    return {name: str(value) for name, value in named.items()} if isinstance(named, dict) else {}


def lendable(relative: str, settings: Json) -> Json:
    """The rest may hold hooks, or the secrets of MCP servers."""
    keys = FILES[relative][2].split()
    return {key: value for key, value in settings.items() if key in keys or not keys}


def read(source: str) -> Json:
    """Empty if it is not there, or will not load."""
    settings: object = None
    with contextlib.suppress(ValueError, OSError, UserError):
        if source.startswith(IN_KEYCHAIN):
            settings = json.loads(keychain.read(source.removeprefix(IN_KEYCHAIN)))
        else:
            settings = settings_in(source)
    return settings if isinstance(settings, dict) else {}
