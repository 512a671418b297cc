"""The agents that can be driven, and the command that launches each."""

import json
import os
import shutil
from dataclasses import dataclass
from pathlib import Path

from devplane.actors.shared.projects.repository import read_bytes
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
    sees: str  # how its calls reach the rules
    blind_spots: tuple[str, ...]
    reports_cost: bool = False
    arguments: tuple[str, ...] = ()
    companions: tuple[str, ...] = ()  # packages that it would otherwise take from a range


BUILT_IN = {
    "claude": BuiltIn(
        "@agentclientprotocol/claude-agent-acp",
        "0.117.1",
        "claude-agent-acp",
        "Run `claude` and sign in with /login, or set ANTHROPIC_API_KEY.",
        "a hook for this run sees every call, and every call asks",
        ("its cost arrives only when a turn ends",),
        reports_cost=True,
    ),
    "codex": BuiltIn(
        "@agentclientprotocol/codex-acp",
        "2.13.0",
        "codex-acp",
        "Run `codex login`, or set OPENAI_API_KEY.",
        "a hook for this run sees commands, patches and MCP calls",
        ("text typed into a shell that is already open", "web search, which runs at the provider"),
        companions=("@openai/codex@0.172.0",),
    ),
    "copilot": BuiltIn(
        "@github/copilot",
        "1.0.102",
        "copilot",
        "Run `copilot login`, or set COPILOT_GITHUB_TOKEN.",
        "a hook for this run sees every call",
        ("where an MCP server's name ends, so a tool's name is judged at each of its hyphens",),
        arguments=("--acp", "--no-auto-update"),
    ),
    "gemini": BuiltIn(
        "@google/gemini-cli",
        "0.72.0",
        "gemini",
        "Run `gemini` and sign in, or set GEMINI_API_KEY.",
        "a policy file for this run makes calls ask",
        (
            "a search does not say where it looks, so it is judged as one of the whole worktree",
            "an MCP server with `trust` set is refused, since its calls never reach the client",
            "what an administrator's system policy allows",
        ),
        arguments=("--acp",),
    ),
    "opencode": BuiltIn(
        "opencode-ai",
        "1.19.5",
        "opencode",
        "Run `opencode auth login`.",
        "every call asks",
        (
            "subagents are switched off, since their calls never reach the client",
            "a plugin's own tools, which need not ask",
            "its cost is worked out from the prices in its configuration",
        ),
        reports_cost=True,
        arguments=("acp",),
    ),
}
# The programs that people start by hand, beside Claude Code: the package, and the version measured.
MEASURED = {
    name: (each.package, each.version) for name, each in BUILT_IN.items() if name == each.program
}
MEASURED["codex"] = ("@openai/codex", "0.177.3")  # newer than its adapter accepts
# Those that can be started with no tools at all, and those whose every call reaches the rules.
TOOLLESS = ("claude", "copilot", "opencode")
SEEN = ("claude", "codex", "copilot", "opencode")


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
    if installed and _needs_node(Path(installed)) and not shutil.which("node", path=search_path):
        installed = None
    if installed and installed_version(Path(installed), agent.package) in (agent.version, None):
        return [installed, *agent.arguments]
    packages = (f"{agent.package}@{agent.version}", *agent.companions)
    if npx := shutil.which("npx", path=search_path):
        return [
            npx,
            "--yes",
            *(f"--package={each}" for each in packages),
            "--",
            agent.program,
            *agent.arguments,
        ]
    raise UserError(
        f"the agent {name} runs on Node.js, which is not on the PATH. Install Node 22 or newer."
    )


def installed_version(program: Path, package: str) -> str | None:
    for folder in program.resolve().parents[:3]:
        try:
            manifest = json.loads((folder / "package.json").read_bytes())
        except (OSError, ValueError):
            continue
        if manifest.get("name") == package:
            return str(manifest.get("version"))
    return None


def _needs_node(program: Path) -> bool:
    with program.open("rb") as file:
        return file.readline(100).rstrip().endswith(b"env node")


def is_fetched(command: list[str]) -> bool:
    return Path(command[0]).name == "npx"
