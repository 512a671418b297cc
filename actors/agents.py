"""The agents that can be driven, and the command that launches each."""

import json
import os
import shutil
from dataclasses import dataclass
from pathlib import Path

from devplane.actors.projects import read_bytes
from devplane.schemas.config import read_agents
from devplane.schemas.errors import UserError
from devplane.schemas.layout import Layout
from devplane.schemas.toml_reader import ConfigError


@dataclass(frozen=True)
class BuiltIn:
    package: str
    version: str
    program: str
    login: str  # what to tell somebody who is not signed in
    arguments: tuple[str, ...] = ()


BUILT_IN = {
    "claude": BuiltIn(
        "@agentclientprotocol/claude-agent-acp",
        "0.101.0",
        "claude-agent-acp",
        "Run `claude` and sign in with /login, or set ANTHROPIC_API_KEY.",
    ),
}


def configured(layout: Layout) -> dict[str, list[str]]:
    try:
        return read_agents(read_bytes(layout.agents), str(layout.agents))
    except ConfigError as error:
        raise UserError(str(error)) from None


def launch_command(name: str, layout: Layout, environment: dict[str, str]) -> list[str]:
    own, search_path = configured(layout), environment.get("PATH", os.defpath)
    if name in own:
        program = os.path.expanduser(own[name][0])
        if not shutil.which(program, path=search_path) and (
            program[:1] == "/" or "/" not in program
        ):
            raise UserError(
                f"the agent {name} needs {program}, which was not found. Mend its command in "
                f"{layout.agents}."
            )
        return [program, *own[name][1:]]
    if name not in BUILT_IN:
        known = ", ".join(sorted({*BUILT_IN, *own}))
        raise UserError(
            f"there is no agent {name!r}. Choose one of {known}, or add it to {layout.agents}."
        )
    agent = BUILT_IN[name]
    installed = shutil.which(agent.program, path=search_path)
    if installed and _installed_version(Path(installed), agent.package) in (agent.version, None):
        return [installed, *agent.arguments]
    if npx := shutil.which("npx", path=search_path):
        return [npx, "--yes", f"{agent.package}@{agent.version}", *agent.arguments]
    raise UserError(
        f"the agent {name} runs on Node.js, and npx is not on the PATH. Install Node 22 or newer."
    )


def _installed_version(program: Path, package: str) -> str | None:
    for folder in program.resolve().parents[:3]:
        try:
            manifest = json.loads((folder / "package.json").read_bytes())
        except (OSError, ValueError):
            continue
        if manifest.get("name") == package:
            return str(manifest.get("version"))
    return None
