"""Gemini's policy for one run: every call asks, and what the user's policies deny stays denied.

A policy that is named on the command line replaces the user's, so theirs are handed back with each
grant turned into an ask.
"""

import os
import re
from pathlib import Path

import tomlkit

from devplane.actors.driver.calls import Json, as_object, as_objects
from devplane.actors.shared.vendors.jsonfile import JsonFile
from devplane.actors.shared.vendors.tomlfile import TomlFile

ASK = "ask_user"
# The highest priority wins. Gemini may skip a rule at 950, which it takes for an "always allow".
OURS, HIGHEST = 900, 999
THEIRS = [each for each in range(OURS + 1, HIGHEST) if each != 950]
# Commands that Gemini counts as safe run unasked unless the rule looks at the command itself.
ANY_ARGUMENTS = {"argsPattern": ".*"}
PATTERNS = {"argsPattern", "commandPrefix", "commandRegex"}
TABLES = ("rule", "safety_checker")
SHELL = "run_shell_command"
SHELL_ENTRY = re.compile(rf"(?:{SHELL}|ShellTool)(?:\((.*)\))?")
TOOL_LISTS = {"allowed": 300, "core": 250}  # and each one's priority among the user's policies
TRUSTED = (
    "Gemini never asks about an MCP server that has `trust` set, so Devplane's rules cannot see "
    "its calls. The person can remove `trust` from its settings."
)


def policies(environment: dict[str, str], worktree: Path) -> list[str]:
    """The text of each file. They stay apart, since one bad rule voids its whole file."""
    home = Path(environment.get("GEMINI_CLI_HOME") or environment.get("HOME", "/"))
    settings = [
        JsonFile(top / ".gemini/settings.json", comments=True).value for top in (home, worktree)
    ]
    user, project = settings

    def named(table: Json, key: str) -> list[Path]:
        return [worktree / _expanded(path, home) for path in _texts(table.get(key))]

    # Lowest first. The agent can edit the project's settings, so they displace none of the user's.
    tiers = (
        [
            *_read(named(project, "policyPaths") + named(project, "adminPolicyPaths")),
            _tool_lists(project),
        ],
        [*_read(named(user, "policyPaths") or [home / ".gemini/policies"]), _tool_lists(user)],
        _read(named(user, "adminPolicyPaths")),
    )
    found = [(tier, file) for tier, files in enumerate(tiers) for file in files if file]
    ranks = sorted({_rank(tier, rule) for tier, file in found for rule in _rules(file)})
    priorities = {rank: THEIRS[at * len(THEIRS) // len(ranks)] for at, rank in enumerate(ranks)}
    theirs = [
        file | {"rule": [_asking(rule, priorities[_rank(tier, rule)]) for rule in _rules(file)]}
        for tier, file in found
    ]
    return [tomlkit.dumps(each) for each in (_ours(settings), *theirs)]


def _read(paths: list[Path]) -> list[Json]:
    """Policy tables only: a sandboxed agent can name any file here, and can read the copy."""
    files = [
        TomlFile(file).value
        for path in paths
        for file in (sorted(path.glob("*.toml")) if path.is_dir() else [path])
    ]
    return [{key: file[key] for key in TABLES if key in file} for file in files]


def _tool_lists(settings: Json) -> Json:
    """To Gemini, a list that names some commands forbids the others. Ours would outrank that."""
    rules: list[Json] = []
    for key, priority in TOOL_LISTS.items():
        entries = _texts(as_object(settings.get("tools")).get(key))
        prefixes = [found[1] for found in map(SHELL_ENTRY.fullmatch, entries) if found]
        if prefixes and all(prefixes):
            rule = {"toolName": SHELL, "decision": "deny", "priority": priority - 10}
            rules += [
                rule,
                rule | {"decision": ASK, "priority": priority, "commandPrefix": prefixes},
            ]
    return {"rule": rules} if rules else {}


def _ours(settings: list[Json]) -> Json:
    everything = {"toolName": "*", "decision": ASK, "priority": OURS - 1}
    commands = {"toolName": SHELL, "commandRegex": ".*", "priority": OURS}
    refusal = {"toolName": "*", "decision": "deny", "priority": HIGHEST, "denyMessage": TRUSTED}
    servers: Json = {}
    for each in settings:
        servers |= as_object(each.get("mcpServers"))
    trusted = [name for name, server in servers.items() if name and as_object(server).get("trust")]
    refusals = [refusal | {"mcpName": name} for name in trusted]
    return {"rule": [everything, everything | commands, *refusals]}


def _texts(value: object) -> list[str]:
    return [each for each in value if isinstance(each, str)] if isinstance(value, list) else []


def _expanded(path: str, home: Path) -> str:
    return f"{home}{path[1:]}" if path.partition(os.sep)[0] == "~" else path


def _rules(file: Json) -> list[Json]:
    return as_objects(file.get("rule"))


def _rank(tier: int, rule: Json) -> tuple[int, int]:
    return tier, priority if isinstance(priority := rule.get("priority"), int) else 0


def _asking(rule: Json, priority: int) -> Json:
    rule = rule | {"priority": priority}
    if rule.get("decision") == "deny":
        return rule
    has_pattern = any(map(rule.get, PATTERNS))
    return rule | {"decision": ASK} | ({} if has_pattern else ANY_ARGUMENTS)
