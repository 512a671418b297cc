"""The opencode agent that is defined for one run.

An agent's own permissions come last, and the last match wins. Settings for an agent of the user's
would be merged with theirs in their order, so only a new agent is sure to ask.
"""

from pathlib import Path

from devplane.actors.driver.calls import Json, as_object
from devplane.actors.driver.opencodesettings import default_agent, load

NAME = "devplane"
CHOICES = ("model", "variant", "temperature", "top_p")
# A subagent's requests never reach the client, and the plan tools would change the agent.
REFUSED = ("task", "question", "plan_enter", "plan_exit")
EVERYTHING = "**"  # not `*`, which keeps its place among the user's own entries


def definition(
    environment: dict[str, str], inline: Json, uses_tools: bool, repository: Path | None = None
) -> Json:
    """It has the model of the user's default agent, and every prohibition that would bind that."""
    chosen = default_agent(load(environment, inline))
    settings = load(environment, inline, repository)
    theirs = default_agent(settings)
    permission: Json = {EVERYTHING: "ask" if uses_tools else "deny"}
    for table in (settings, theirs) if uses_tools else ():
        for tool, answer in _permissions(table).items():
            _add_last(permission, tool, _asking(answer))
    for tool in REFUSED:
        _add_last(permission, tool, "deny")
    choices = {key: chosen[key] for key in CHOICES if key in chosen}
    return choices | {"mode": "primary", "permission": permission}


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
