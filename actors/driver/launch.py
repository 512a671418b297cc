"""Starting each agent so that the rules see as much as it allows, for this run alone.

Nothing here writes to the user's own configuration.
"""

import json
import shlex
import sys
from collections.abc import Callable
from dataclasses import dataclass, field
from pathlib import Path

from devplane.actors.driver import codexkey, geminipolicy, opencodeagent, opencodesettings, relay
from devplane.actors.driver.calls import Json, as_object, merged
from devplane.actors.driver.hookcalls import refusal
from devplane.actors.shared.vendors.hooks import codex_trust_hash
from devplane.schemas.errors import UserError

HOOK_SECONDS = relay.PATIENCE_SECONDS + 86_400  # a hook that times out lets the call run
# Codex trusts a hook by its place and a hash of its definition.
CODEX_HOOK_KEY = "/<session-flags>/config.toml:pre_tool_use:0:0"


@dataclass(frozen=True)
class Places:
    folder: Path  # for the files of this run
    worktree: Path
    repository: Path | None  # the owning checkout


@dataclass
class Launch:
    argv: list[str]
    environment: dict[str, str]
    session_options: Json = field(default_factory=dict)
    mode: str = ""  # the session mode in which the agent asks
    relays: bool = False
    files: dict[Path, str] = field(default_factory=dict)  # that it needs for this run
    servers: list[str] = field(default_factory=list)  # of MCP, as its tools' names begin
    login: Json | None = field(default=None, repr=False)  # for `authenticate`, if it wants that


def prepare(
    agent: str,
    argv: list[str],
    environment: dict[str, str],
    folder: Path,
    worktree: Path,
    repository: Path | None = None,
) -> Launch:
    launch = Launch(list(argv), dict(environment))
    if agent in ADAPTERS:
        ADAPTERS[agent](launch, Places(folder, worktree, repository))
    return launch


def without_tools(agent: str, argv: list[str], environment: dict[str, str]) -> Launch:
    """Only for the agents in `agents.TOOLLESS`."""
    launch = Launch(list(argv), dict(environment))
    if agent == "claude":
        options = {
            "tools": [],
            "strictMcpConfig": True,
            "settings": {"permissions": {"deny": ["*"]}},
        }
        launch.session_options = {"_meta": {"claudeCode": {"options": options}}}
        launch.mode = "default"
        launch.environment["CLAUDE_CODE_ENABLE_PROMPT_SUGGESTION"] = "false"
    elif agent == "copilot":
        launch.argv += ["--available-tools=none", "--disable-builtin-mcps", "--no-ask-user"]
        launch.environment.pop("COPILOT_ALLOW_ALL", None)
    elif agent == "opencode":
        _opencode(launch, uses_tools=False)
    else:
        raise UserError(f"{agent}'s tools cannot be denied")
    return launch


def _claude(launch: Launch, places: Places) -> None:
    variables = {
        "CLAUDE_CODE_ENABLE_PROMPT_SUGGESTION": "false",
        # A request does not say where its command runs, so a `cd` must not outlast its own call.
        "CLAUDE_BASH_MAINTAIN_PROJECT_WORKING_DIR": "1",
    }
    # These outrank the user's and the project's settings. The hook decides before anything of
    # theirs can approve a call. The ask rule holds where hooks are off, and shows a call that
    # another hook has rewritten.
    settings = {
        "hooks": {"PreToolUse": [{"hooks": [_relay_hook("claude", places.folder)]}]},
        "permissions": {"ask": ["*"]},
        "sandbox": {"autoAllowBashIfSandboxed": False},
        "env": variables,
    }
    launch.session_options = {"_meta": {"claudeCode": {"options": {"settings": settings}}}}
    launch.mode = "default"  # in `auto`, a classifier would answer in our place
    launch.environment |= variables
    launch.relays = True


def _relay_command(agent: str, folder: Path) -> str:
    unreachable = refusal(agent, "Devplane could not be reached, or nobody answered")
    return shlex.join([sys.executable, "-I", "-S", relay.__file__, str(folder), unreachable])


def _relay_hook(agent: str, folder: Path) -> Json:
    return {"type": "command", "command": _relay_command(agent, folder), "timeout": HOOK_SECONDS}


def _codex(launch: Launch, places: Places) -> None:
    hook, given = _relay_hook("codex", places.folder), launch.environment
    state = {"trusted_hash": codex_trust_hash("pre_tool_use", hook), "enabled": True}
    hooks = {"PreToolUse": [{"hooks": [hook]}], "state": {CODEX_HOOK_KEY: state}}
    theirs = _json_variable(launch, "CODEX_CONFIG")
    # As a table, since the adapter adds one of its own that would replace a dotted key.
    features = as_object(theirs.get("features")) | {"hooks": True}
    given["CODEX_CONFIG"] = json.dumps(theirs | {"hooks": hooks, "features": features})
    # In the default mode, Codex's own reviewer would answer in our place.
    given |= {"INITIAL_AGENT_MODE": "workspace-write", "NO_BROWSER": "1"}
    launch.relays = True
    launch.login = codexkey.login(given, theirs)


def _copilot(launch: Launch, places: Places) -> None:
    plugin = places.folder / "copilot-plugin"
    hook = {
        "type": "command",
        "bash": _relay_command("copilot", places.folder),
        "timeoutSec": HOOK_SECONDS,
    }
    launch.files[plugin / "plugin.json"] = json.dumps({"name": "devplane", "hooks": "hooks.json"})
    launch.files[plugin / "hooks.json"] = json.dumps(
        {"version": 1, "hooks": {"preToolUse": [hook]}}
    )
    launch.argv += ["--plugin-dir", str(plugin), "--no-ask-user"]
    launch.environment.pop("COPILOT_ALLOW_ALL", None)
    launch.relays = True


def _gemini(launch: Launch, places: Places) -> None:
    for number, text in enumerate(geminipolicy.policies(launch.environment, places.worktree)):
        launch.files[path := places.folder / f"gemini-policy-{number}.toml"] = text
        # Each flag replaces the policies that the user's settings name for its tier.
        launch.argv += ["--policy", str(path), "--admin-policy", str(path)]
    launch.environment["GEMINI_CLI_TRUST_WORKSPACE"] = "true"  # `devplane trust` has said so
    launch.mode = "default"


def _opencode(launch: Launch, places: Places | None = None, uses_tools: bool = True) -> None:
    theirs, name = _json_variable(launch, "OPENCODE_CONFIG_CONTENT"), opencodeagent.NAME
    # The variable outranks every file, so it is taken in with the inline settings.
    outranking = {"permission": _json_variable(launch, "OPENCODE_PERMISSION")}
    inline = merged(theirs, outranking) if outranking["permission"] else theirs
    repository = places.repository if places else None
    launch.servers = opencodesettings.servers(launch.environment, theirs)
    ours = {
        "default_agent": name,
        "permission": {opencodeagent.EVERYTHING: "ask" if uses_tools else "deny"},
        "agent": {
            name: opencodeagent.definition(launch.environment, inline, uses_tools, repository)
        },
        "experimental": {"continue_loop_on_deny": True},
    }
    launch.environment |= {
        "OPENCODE_CONFIG_CONTENT": json.dumps(merged(theirs, ours)),
        "OPENCODE_DISABLE_PROJECT_CONFIG": "1",
        "OPENCODE_DISABLE_AUTOUPDATE": "1",
    }
    launch.environment.pop("OPENCODE_PERMISSION", None)
    launch.mode = name  # a plugin or an earlier conversation may have chosen another


def _json_variable(launch: Launch, variable: str) -> Json:
    try:
        return as_object(json.loads(launch.environment.get(variable) or "{}"))
    except ValueError as error:
        raise UserError(f"{variable} is not JSON ({error}). Mend it, or unset it.") from None


ADAPTERS: dict[str, Callable[[Launch, Places], None]] = {
    "claude": _claude,
    "codex": _codex,
    "copilot": _copilot,
    "gemini": _gemini,
    "opencode": _opencode,
}
