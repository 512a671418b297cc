"""Starting each agent so that the rules see as much as it allows, for this run alone.

Nothing here writes to the user's own configuration.
"""

import json
import shlex
import sys
from collections.abc import Callable
from dataclasses import dataclass, field
from pathlib import Path

from devplane.actors.driver import relay
from devplane.actors.driver.calls import Json, as_object
from devplane.actors.driver.hookcalls import refusal
from devplane.actors.shared.vendors.hooks import codex_trust_hash
from devplane.schemas.errors import UserError

HOOK_SECONDS = 14 * 86_400  # a hook that times out lets the call run, and a person may be slow
# Codex trusts a hook by its place and a hash of its definition.
CODEX_HOOK_KEY = "/<session-flags>/config.toml:pre_tool_use:0:0"
GEMINI_POLICY = """\
[[rule]]
toolName = "*"
decision = "ask_user"
priority = 900

# Commands that Gemini counts as safe run unasked unless a rule looks at the command itself.
[[rule]]
toolName = "run_shell_command"
commandRegex = ".*"
decision = "ask_user"
priority = 910
"""


@dataclass
class Launch:
    argv: list[str]
    environment: dict[str, str]
    session_options: Json = field(default_factory=dict)
    mode: str = ""  # the session mode in which the agent asks
    relays: bool = False
    files: dict[Path, str] = field(default_factory=dict)  # that it needs for this run


def prepare(agent: str, argv: list[str], environment: dict[str, str], folder: Path) -> Launch:
    launch = Launch(list(argv), dict(environment))
    if agent in ADAPTERS:
        ADAPTERS[agent](launch, folder)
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
        _opencode(launch, Path(), "deny")
    else:
        raise UserError(f"{agent}'s tools cannot be denied")
    return launch


def _claude(launch: Launch, _: Path) -> None:
    # An ask rule beats the user's allow rules. In `auto`, a classifier would answer in our place.
    options = {"settings": {"permissions": {"ask": ["*"]}}}
    launch.session_options, launch.mode = {"_meta": {"claudeCode": {"options": options}}}, "default"
    launch.environment["CLAUDE_CODE_ENABLE_PROMPT_SUGGESTION"] = "false"
    # A request does not say where its command runs, so a `cd` must not outlast its own call.
    launch.environment["CLAUDE_BASH_MAINTAIN_PROJECT_WORKING_DIR"] = "1"


def _relay_command(agent: str, folder: Path) -> str:
    unreachable = refusal(agent, "Devplane could not be reached")
    return shlex.join([sys.executable, "-I", "-S", relay.__file__, str(folder), unreachable])


def _codex(launch: Launch, folder: Path) -> None:
    hook = {"type": "command", "command": _relay_command("codex", folder), "timeout": HOOK_SECONDS}
    trust = {"trusted_hash": codex_trust_hash("pre_tool_use", hook)}
    hooks = {"PreToolUse": [{"hooks": [hook]}], "state": {CODEX_HOOK_KEY: trust}}
    _merge_json(launch, "CODEX_CONFIG", {"hooks": hooks, "features.hooks": True})
    # In the default mode, Codex's own reviewer would answer in our place.
    launch.environment |= {"INITIAL_AGENT_MODE": "workspace-write", "NO_BROWSER": "1"}
    launch.relays = True


def _copilot(launch: Launch, folder: Path) -> None:
    plugin = folder / "copilot-plugin"
    hook = {
        "type": "command",
        "bash": _relay_command("copilot", folder),
        "timeoutSec": HOOK_SECONDS,
    }
    launch.files[plugin / "plugin.json"] = json.dumps({"name": "devplane", "hooks": "hooks.json"})
    launch.files[plugin / "hooks.json"] = json.dumps(
        {"version": 1, "hooks": {"preToolUse": [hook]}}
    )
    launch.argv += ["--plugin-dir", str(plugin), "--no-ask-user"]
    launch.environment.pop("COPILOT_ALLOW_ALL", None)
    launch.relays = True


def _gemini(launch: Launch, folder: Path) -> None:
    launch.files[folder / "gemini-policy.toml"] = GEMINI_POLICY
    launch.argv += ["--policy", str(folder / "gemini-policy.toml")]
    launch.environment["GEMINI_CLI_TRUST_WORKSPACE"] = "true"  # `devplane trust` has said so
    launch.mode = "default"


def _opencode(launch: Launch, _: Path, answer: str = "ask") -> None:
    # The last matching entry wins, so these also replace any that the user has for these tools.
    tools = "* read edit bash glob grep list webfetch websearch external_directory".split()
    permission = dict.fromkeys(tools, answer) | {"task": "deny", "question": "deny"}
    settings = {"permission": permission, "agent": {"build": {"permission": permission}}}
    _merge_json(
        launch,
        "OPENCODE_CONFIG_CONTENT",
        settings | {"experimental": {"continue_loop_on_deny": True}},
    )
    launch.environment |= {
        "OPENCODE_DISABLE_PROJECT_CONFIG": "1",
        "OPENCODE_DISABLE_AUTOUPDATE": "1",
    }
    launch.environment.pop("OPENCODE_PERMISSION", None)


def _merge_json(launch: Launch, variable: str, ours: Json) -> None:
    try:
        theirs = as_object(json.loads(launch.environment.get(variable) or "{}"))
    except ValueError as error:
        raise UserError(f"{variable} is not JSON ({error}). Mend it, or unset it.") from None
    launch.environment[variable] = json.dumps(_merged(theirs, ours))


def _merged(theirs: Json, ours: Json) -> Json:
    def one(key: str, value: object) -> object:
        replaces = key in ("permission", "hooks") or not isinstance(value, dict)
        return value if replaces else _merged(as_object(theirs.get(key)), as_object(value))

    return theirs | {key: one(key, value) for key, value in ours.items()}


ADAPTERS: dict[str, Callable[[Launch, Path], None]] = {
    "claude": _claude,
    "codex": _codex,
    "copilot": _copilot,
    "gemini": _gemini,
    "opencode": _opencode,
}
