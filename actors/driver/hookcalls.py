"""A driven Codex's or Copilot's hook payloads, for calls that never reach an ACP client."""

import json

from devplane.actors.driver.calls import (
    MAX_PREVIEW,
    Json,
    Request,
    as_object,
    clean,
    shortened,
    tool_call,
)
from devplane.hookclient.hook import dialect_of


def refusal(agent: str, reason: str) -> str:
    """Each vendor ignores the other's format, and then runs the call."""
    answer = {"permissionDecision": "deny", "permissionDecisionReason": reason}
    nested = {"hookSpecificOutput": {"hookEventName": "PreToolUse", **answer}}
    return json.dumps(nested if agent == "codex" else answer)


def read_hook(agent: str, payload: Json) -> Request:
    said = dialect_of(agent)(payload)
    calls = [tool_call(each.tool, each.input) for each in said.calls()] or [tool_call("", {})]
    given = payload.get("tool_input", payload.get("toolArgs"))
    written = as_object(given).get("new_str") or as_object(given).get("file_text") or ""
    if "apply_patch" in (said.text("tool_name"), said.text("toolName")):
        written = given if isinstance(given, str) else as_object(given).get("command")
    call_id, preview = clean(said.text("tool_use_id"))[:200], shortened(str(written), MAX_PREVIEW)
    return Request(call_id, calls, True, clean(said.cwd()), preview)
