"""A driven agent's hook payloads, for calls that may never reach an ACP client."""

import json
from collections import deque

from devplane.actors.driver.calls import (
    MAX_PREVIEW,
    Json,
    Request,
    as_object,
    changes,
    shortened,
    subject,
    tool_call,
)
from devplane.hookclient.engine.subjects import FILE_TOOLS
from devplane.hookclient.engine.touch import WRITE
from devplane.hookclient.hook import dialect_of
from devplane.schemas.text import well_formed

MAX_APPROVALS = 20


def refusal(agent: str, reason: str) -> str:
    """Each vendor ignores the other's format, and then runs the call."""
    answer = {"permissionDecision": "deny", "permissionDecisionReason": reason}
    nested = {"hookSpecificOutput": {"hookEventName": "PreToolUse", **answer}}
    return json.dumps(answer if agent == "copilot" else nested)


def read_hook(agent: str, payload: Json) -> Request:
    said = dialect_of(agent)(payload)
    calls = [tool_call(each.tool, each.input) for each in said.calls()] or [tool_call("", {})]
    given = payload.get("tool_input", payload.get("toolArgs"))
    fields, call_id = as_object(given), well_formed(said.text("tool_use_id"))[:200]
    written = fields.get("new_str") or fields.get("file_text") or ""
    if "apply_patch" in (said.text("tool_name"), said.text("toolName")):
        written = given if isinstance(given, str) else fields.get("command")
    preview = shortened(str(written), MAX_PREVIEW)
    if agent == "claude":
        new = fields.get("new_string") or fields.get("content") or fields.get("new_source")
        preview = changes([(fields.get("old_string"), new)])
    return Request(call_id, calls, True, well_formed(said.cwd()), preview)


class Approvals:
    """A call that the hook has just let through may also ask over ACP. It is one decision."""

    def __init__(self, agent: str) -> None:
        self._may_be_rewritten = agent == "claude"  # by a hook of the user's, between the two
        self._latest: deque[tuple[str, set[tuple[str, str]]]] = deque(maxlen=MAX_APPROVALS)

    def add(self, request: Request) -> None:
        self._latest.append((request.id, _deeds(request)))

    def cover(self, request: Request) -> bool:
        """Copilot's hook has no call id, so its calls are known by what they do."""
        wanted = _deeds(request)
        return any(
            call_id == request.id and (wanted <= deeds or not self._may_be_rewritten)
            if call_id
            else bool(wanted) and wanted <= deeds
            for call_id, deeds in self._latest
        )


def _deeds(request: Request) -> set[tuple[str, str]]:
    return {(_verb(call.tool), subject(call)) for call in request.calls if subject(call)}


def _verb(tool: str) -> str:
    """The hook tells Write from Edit, and Grep from Read. ACP does not."""
    if tool not in FILE_TOOLS:
        return tool
    return "Edit" if FILE_TOOLS[tool][1] == WRITE else "Read"
