"""What a sandboxed agent is lent of the user's: its own login and choice of model, and no more."""

import contextlib
import json
import tomllib
from pathlib import Path

import tomlkit

from devplane.actors.shared.vendors.jsonfile import JsonFile
from devplane.hookclient.system import read_file
from devplane.schemas import stores
from devplane.schemas.errors import UserError

PROVIDER_KEYS = ("ANTHROPIC_API_KEY", "OPENAI_API_KEY", "OPENROUTER_API_KEY", "GEMINI_API_KEY")
VARIABLES = {
    "claude": ("ANTHROPIC_", "CLAUDE_CODE_"),
    "codex": ("OPENAI_", "CODEX_API_KEY"),
    "copilot": ("COPILOT_",),
    "gemini": ("GEMINI_", "GOOGLE_API_KEY", "GOOGLE_GEMINI_", "GOOGLE_CLOUD_PROJECT"),
    "opencode": ("OPENCODE_", *PROVIDER_KEYS),
}
# path in a home: (whose it is, the variable that moves its folder, the only keys that are lent)
FILES = {
    ".claude/.credentials.json": ("claude", "CLAUDE_CONFIG_DIR", "claudeAiOauth"),
    ".codex/auth.json": ("codex", "CODEX_HOME", ""),
    ".codex/config.toml": (
        "codex",
        "CODEX_HOME",
        "model model_provider model_providers model_reasoning_effort",
    ),
    ".copilot/config.json": ("copilot", "COPILOT_HOME", ""),
    ".gemini/oauth_creds.json": ("gemini", "", ""),
    ".gemini/settings.json": ("gemini", "", "security model privacy"),
    ".local/share/opencode/auth.json": ("opencode", "", ""),
    ".config/opencode/opencode.json": ("opencode", "", "$schema model provider"),
}


def lend(agent: str, environment: dict[str, str], scratch_home: Path) -> list[str]:
    """Copies the files in, and returns the names of the variables that go with them."""
    names = [
        n
        for n in environment
        if n.startswith(VARIABLES.get(agent, ()))
        and not n.endswith(("_HOME", "_ALLOW_ALL", "_PERMISSION"))
    ]
    for relative, (owner, variable, keys) in FILES.items():
        moved = environment.get(variable)
        source = (
            Path(moved, Path(relative).name)
            if moved
            else Path(environment.get("HOME", "/"), relative)
        )
        data = read_file(str(source)) if owner == agent else None
        if data and keys:
            data = None
            with contextlib.suppress(ValueError, UserError):
                data, more = _only(source, keys.split())
                names += more
        if data:  # the agent may have left a symlink here, which is not followed
            stores.write_beneath(str(scratch_home), relative, data)
    return names


def _only(source: Path, keys: list[str]) -> tuple[bytes, list[str]]:
    """The rest may hold hooks, or the secrets of MCP servers."""
    if source.suffix == ".json":
        settings = JsonFile(source, comments=True).value
        return json.dumps({key: settings[key] for key in keys if key in settings}).encode(), []
    settings = tomllib.loads(source.read_text("utf-8-sig"))
    provider = settings.get("model_providers", {}).get(settings.get("model_provider"), {})
    kept = {key: settings[key] for key in keys if key in settings}
    return tomlkit.dumps(kept).encode(), [str(provider.get("env_key"))]
