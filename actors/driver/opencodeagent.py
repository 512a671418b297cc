"""The opencode agent that is defined for one run.

An agent's own permissions come last, and the last match wins. Settings for an agent of the user's
would be merged with theirs in their order, so only a new agent is sure to ask.
"""

from pathlib import Path

from devplane.actors.driver.calls import Json, as_object
from devplane.actors.shared.vendors.jsonfile import JsonFile

NAME = "devplane"
FILES = ("config.json", "opencode.json", "opencode.jsonc")
CHOICES = ("model", "variant", "temperature", "top_p")
# A subagent's requests never reach the client, and the plan tools would change the agent.
REFUSED = ("task", "question", "plan_enter", "plan_exit")
EVERYTHING = "**"  # not `*`, which keeps its place among the user's own entries


def definition(environment: dict[str, str], inline: Json, uses_tools: bool) -> Json:
    """It has the model and the prohibitions of the user's default agent."""
    settings: Json = {}
    for each in (*(JsonFile(path, comments=True).value for path in _files(environment)), inline):
        settings = merged(settings, each)
    default = str(settings.get("default_agent", "build"))
    theirs = merged(
        *(as_object(as_object(settings.get(key)).get(default)) for key in ("agent", "mode"))
    )
    permission: Json = {EVERYTHING: "ask" if uses_tools else "deny"}
    for table in (settings, theirs) if uses_tools else ():
        for tool, answer in _permissions(table).items():
            _add_last(permission, tool, _asking(answer))
    for tool in REFUSED:
        _add_last(permission, tool, "deny")
    choices = {key: theirs[key] for key in CHOICES if key in theirs}
    return choices | {"mode": "primary", "permission": permission}


def merged(earlier: Json, later: Json) -> Json:
    return earlier | {
        key: merged(as_object(earlier.get(key)), value) if isinstance(value, dict) else value
        for key, value in later.items()
    }


def _files(environment: dict[str, str]) -> list[Path]:
    home = Path(environment.get("HOME", "/"))
    usual = Path(environment.get("XDG_CONFIG_HOME") or home / ".config", "opencode")
    files = [usual / name for name in FILES]
    files += map(Path, filter(None, [environment.get("OPENCODE_CONFIG")]))
    folders = filter(None, [home / ".opencode", environment.get("OPENCODE_CONFIG_DIR")])
    return files + [Path(folder, name) for folder in folders for name in FILES[1:]]


def _permissions(table: Json) -> Json:
    switched_off = [tool for tool, is_on in as_object(table.get("tools")).items() if not is_on]
    older = {"edit" if tool in ("write", "patch") else tool: "deny" for tool in switched_off}
    given = table.get("permission")
    return older | ({"*": given} if isinstance(given, str) else as_object(given))


def _asking(answer: object) -> object:
    if isinstance(answer, dict):
        return {pattern: _asking(each) for pattern, each in answer.items()}
    return "deny" if answer == "deny" else "ask"


def _add_last(permission: Json, tool: str, answer: object) -> None:
    """Patterns add to what has been said about their tool, and a plain answer replaces it."""
    before = permission.pop(tool, {})
    if isinstance(answer, dict):
        patterns = before if isinstance(before, dict) else {"*": before}
        answer = {key: each for key, each in patterns.items() if key not in answer} | answer
    permission[tool] = answer
