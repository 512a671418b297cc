"""The hook dialects of Codex and Copilot, for calls that never reach an ACP client."""

import json
import re

from devplane.actors.driver.calls import (
    MAX_PREVIEW,
    Json,
    Request,
    as_object,
    clean,
    shortened,
    tool_call,
)
from devplane.schemas.messages import ToolCall

PATCHED_FILE = re.compile(
    r"^\s*\*\*\* (?:(?:Add|Update|Delete) File|Move to): *(.+?)\s*$", re.MULTILINE
)
SHELLS = {"Bash": "command", "bash": "command", "write_bash": "input"}
FILE_TOOLS = {"view": "Read", "view_image": "Read", "edit": "Edit", "create": "Edit"}
SEARCHES = {"grep": "Grep", "rg": "Grep", "glob": "Glob"}
WEB_TOOLS = {"web_fetch": "WebFetch", "web_search": "WebSearch"}


def refusal(agent: str, reason: str) -> str:
    """Each vendor ignores the other's format, and then runs the call."""
    answer = {"permissionDecision": "deny", "permissionDecisionReason": reason}
    nested = {"hookSpecificOutput": {"hookEventName": "PreToolUse", **answer}}
    return json.dumps(nested if agent == "codex" else answer)


def read_hook(payload: Json) -> Request:
    name = str(payload.get("tool_name") or payload.get("toolName"))
    given = payload.get("tool_input", payload.get("toolArgs"))
    call_id, cwd = clean(payload.get("tool_use_id", ""))[:200], clean(payload.get("cwd", ""))
    if name == "apply_patch":
        patch = given if isinstance(given, str) else "\n".join(map(str, as_object(given).values()))
        paths = PATCHED_FILE.findall(patch)
        calls = [tool_call("Edit", {"file_path": path}) for path in paths or [""]]
        return Request(call_id, calls, bool(paths), cwd, shortened(patch, MAX_PREVIEW))
    parameters = as_object(given)
    written = str(parameters.get("new_str") or parameters.get("file_text") or "")
    return Request(call_id, _calls(name, parameters), True, cwd, shortened(written, MAX_PREVIEW))


def _calls(name: str, parameters: Json) -> list[ToolCall]:
    if name in SHELLS:
        return [tool_call("Bash", {"command": parameters.get(SHELLS[name])})]
    if name in FILE_TOOLS:
        return [tool_call(FILE_TOOLS[name], {"file_path": parameters.get("path")})]
    if name in SEARCHES:
        paths = parameters.get("paths") or parameters.get("path") or ""
        listed = paths if isinstance(paths, list) else [paths]
        return [tool_call(SEARCHES[name], parameters | {"path": path}) for path in listed]
    if "-" in name and not name.startswith("mcp__"):
        name = "mcp__" + "__".join(name.rsplit("-", 1))
    return [tool_call(WEB_TOOLS.get(name, name), parameters)]
