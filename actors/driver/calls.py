"""An ACP tool call, translated to the tool names that rules use."""

import difflib
import re
import shlex
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from devplane.hookclient.record import SUBJECT_PARAMETERS
from devplane.schemas.messages import ToolCall
from devplane.schemas.text import well_formed

Json = dict[str, Any]

PATH_KEYS = ("file_path", "filePath", "filepath", "fileName", "path")
FILE_KINDS = {"read": "Read", "search": "Grep", "edit": "Edit", "delete": "Edit", "move": "Edit"}
MAX_VALUE = 1_100_000  # a little over what the engine reads, so that it sees the excess
MAX_PREVIEW = 4_000
CONTENT_KEYS = ("content", "new_source", "edits")
URL = re.compile(r"https?://[^\s\"'<>]+")
# Other vendors' names for tools that act only inside the conversation.
BOOKKEEPING = (
    "update_plan report_intent update_todo todowrite todoread write_todos skill activate_skill "
    "task spawn_agent wait_agent close_agent read_bash list_bash stop_bash task_complete"
).split()


@dataclass(frozen=True)
class Request:
    """What an agent wants to do, however it said so."""

    id: str
    calls: list[ToolCall]
    exact: bool = True  # False if the calls were guessed, and so may not be granted
    cwd: str = ""
    preview: str = ""


def as_object(value: object) -> Json:
    return value if isinstance(value, dict) else {}


def merged(earlier: Json, later: Json) -> Json:
    return earlier | {
        key: merged(as_object(earlier.get(key)), value) if isinstance(value, dict) else value
        for key, value in later.items()
    }


def as_objects(value: object) -> list[Json]:
    return [each for each in value if isinstance(each, dict)] if isinstance(value, list) else []


def tool_call(tool: str, parameters: Json) -> ToolCall:
    """With the parameters that a rule can match. File contents stay in the driver."""
    scalars: dict[str, object] = {
        well_formed(key): value if isinstance(value, bool) else well_formed(str(value)[:MAX_VALUE])
        for key, value in parameters.items()
        if isinstance(value, str | int | float) and key not in CONTENT_KEYS
    }
    return ToolCall(
        "TodoWrite" if tool in BOOKKEEPING else well_formed(tool)[:200] or "unknown", scalars
    )


def cost_in(update: Json) -> float:
    """The running total in dollars that an update reports, or 0."""
    cost = as_object(update.get("cost"))
    is_in_dollars = cost.get("currency") == "USD" and type(cost.get("amount")) in (int, float)
    return float(cost["amount"]) if is_in_dollars and cost["amount"] > 0 else 0


def subject(call: ToolCall) -> str:
    """Its command, path or address, if it has one."""
    return str(next(filter(None, map(call.input.get, SUBJECT_PARAMETERS)), ""))


def merge(known: Json, update: Json) -> Json:
    """Agents spread a call over several messages, and later ones may leave fields empty."""
    merged = known | {key: value for key, value in update.items() if value not in (None, {}, [])}
    joined = {
        key: as_object(known.get(key)) | as_object(update.get(key)) for key in ("_meta", "rawInput")
    }
    # opencode's first title is the tool's name, and its first kind says what the call is for.
    return {"firstTitle": update.get("title"), "firstKind": update.get("kind")} | merged | joined


def translate(call: Json, agent: str, servers: Sequence[str] = ()) -> Request:
    """`servers` are those of MCP, for an agent that does not say where a server's name ends."""
    raw = as_object(call.get("rawInput"))
    calls, exact = _calls(call, raw, agent, servers)
    cwd = next((raw[key] for key in ("workdir", "cwd") if isinstance(raw.get(key), str)), "")
    for each in as_objects(call.get("content")) if agent == "gemini" else ():
        if place := re.match(r"\[in (.*?)\]", str(as_object(each.get("content")).get("text"))):
            cwd = place[1]
    return Request(
        well_formed(call.get("toolCallId", ""))[:200],
        calls,
        exact,
        well_formed(cwd),
        _preview(call),
    )


def _calls(
    call: Json, raw: Json, agent: str, servers: Sequence[str]
) -> tuple[list[ToolCall], bool]:
    kind, title = str(call.get("kind")), str(call.get("title", ""))
    if name := _named_tool(call, raw, agent):
        return [tool_call(name, raw)], True
    if kind == "other" and call.get("locations"):  # opencode asks first about an outside folder
        kind = str(call.get("firstKind"))
    if kind == "execute":
        command = raw.get("command") or (title if agent == "gemini" else None)
        command = shlex.join(map(str, command)) if isinstance(command, list) else command
        return [tool_call("Bash", {"command": command or title})], isinstance(command, str)
    if kind in FILE_KINDS:
        return _file_calls(call, raw, FILE_KINDS[kind])
    if kind == "fetch":
        urls = [raw["url"]] if isinstance(raw.get("url"), str) else URL.findall(title)
        # A title may have been cut short, and so may not show every address.
        exact = "url" in raw or (agent == "gemini" and bool(urls) and "..." not in title)
        return [tool_call("WebFetch", {"url": url}) for url in urls or [""]], exact
    name = str(call.get("name") or call.get("firstTitle") or title)
    if agent == "gemini":
        name = str(call.get("toolCallId")).partition("__")[0]
    if kind == "think" or name in BOOKKEEPING:
        return [tool_call("TodoWrite", {})], True
    if agent == "opencode" and "_" in name:
        owners = [each for each in servers if name.startswith(f"{each}_")] or name.split("_")[:1]
        return [tool_call(f"mcp__{each}__{name[len(each) + 1 :]}", raw) for each in owners], True
    return [tool_call(name, raw)], name.startswith("mcp__")


def _named_tool(call: Json, raw: Json, agent: str) -> str:
    meta = as_object(call.get("_meta"))
    if server := as_object(as_object(meta.get("gemini-cli")).get("mcp")):
        return f"mcp__{server.get('server_name')}__{server.get('tool_name')}"
    if meta.get("is_mcp_tool_call"):
        return f"mcp__{raw.get('server')}__{raw.get('tool')}"
    name = as_object(meta.get("claudeCode")).get("toolName") or (
        agent == "claude" and call.get("name")
    )
    return name if isinstance(name, str) else ""


def _file_calls(call: Json, raw: Json, tool: str) -> tuple[list[ToolCall], bool]:
    located = as_objects(call.get("locations")) + as_objects(call.get("content"))
    named = [raw.get(key) for key in PATH_KEYS] + [each.get("path") for each in located]
    paths = list(dict.fromkeys(path for path in named if isinstance(path, str) and path))
    if tool != "Grep":
        return [tool_call(tool, {"file_path": path}) for path in paths or [""]], bool(paths)
    lists_names = call.get("firstTitle") in ("glob", "list") or str(
        call.get("toolCallId")
    ).startswith(("glob__", "list_directory__"))
    filters = {"glob": raw.get("include") or raw.get("glob")}
    return [
        tool_call("Glob" if lists_names else tool, {"path": path} | filters)
        for path in paths or [""]
    ], True


def _preview(call: Json) -> str:
    diffs = [each for each in as_objects(call.get("content")) if each.get("type") == "diff"]
    return changes([(each.get("oldText"), each.get("newText")) for each in diffs])


def changes(pairs: list[tuple[object, object]]) -> str:
    """Each text before and after, as a person is shown it."""
    lines: list[str] = []
    for pair in pairs:
        old, new = (str(text or "").splitlines()[:5_000] for text in pair)
        lines += list(difflib.unified_diff(old, new, n=1, lineterm=""))[2:]
    return shortened("\n".join(lines), MAX_PREVIEW)


def shortened(text: str, limit: int) -> str:
    rest = (
        f"\n[… and {len(text) - limit:,} more characters, not shown]" if len(text) > limit else ""
    )
    return well_formed(text[:limit]) + rest
