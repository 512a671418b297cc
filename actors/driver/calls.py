"""An ACP tool call, translated to the tool names that rules use."""

import shlex
from typing import Any

from devplane.schemas.messages import ToolCall

Json = dict[str, Any]

PATH_KEYS = ("file_path", "filePath", "filepath", "fileName", "path")
FILE_KINDS = {"read": "Read", "search": "Grep", "edit": "Edit", "delete": "Edit", "move": "Edit"}
MAX_VALUE = 1_100_000  # a little over what the engine reads, so that it sees the excess
CONTENT_KEYS = ("content", "new_source", "edits")


def as_object(value: object) -> Json:
    return value if isinstance(value, dict) else {}


def as_objects(value: object) -> list[Json]:
    return [each for each in value if isinstance(each, dict)] if isinstance(value, list) else []


def merge(known: Json, update: Json) -> Json:
    """Agents spread a call over several messages, and later ones may leave fields empty."""
    merged = known | {key: value for key, value in update.items() if value not in (None, {}, [])}
    return merged | {"_meta": as_object(known.get("_meta")) | as_object(update.get("_meta"))}


def translate(call: Json, claude: bool) -> tuple[list[ToolCall], bool]:
    """The calls that it amounts to, and whether they are exact rather than read off a title."""
    raw, kind, title = as_object(call.get("rawInput")), call.get("kind"), str(call.get("title", ""))
    name = as_object(as_object(call.get("_meta")).get("claudeCode")).get("toolName")
    name = name or (call.get("name") if claude else None)
    if isinstance(name, str) and name:
        return [ToolCall(name, _scalars(raw))], True
    if kind == "execute":
        command = raw.get("command")
        if isinstance(command, list):
            command = shlex.join(map(str, command))
        exact = isinstance(command, str) and bool(command)
        return [ToolCall("Bash", _scalars({"command": command if exact else title}))], exact
    if isinstance(kind, str) and kind in FILE_KINDS:
        located = as_objects(call.get("locations")) + as_objects(call.get("content"))
        named = [raw.get(key) for key in PATH_KEYS] + [each.get("path") for each in located]
        paths = list(dict.fromkeys(path for path in named if isinstance(path, str) and path))
        key = "path" if kind == "search" else "file_path"
        calls = [ToolCall(FILE_KINDS[kind], _scalars({key: path})) for path in paths]
        return calls or [ToolCall(FILE_KINDS[kind], {})], bool(paths) or kind == "search"
    if kind == "fetch":
        return [ToolCall("WebFetch", _scalars(raw))], isinstance(raw.get("url"), str)
    name = call.get("name") if isinstance(call.get("name"), str) else title
    return [ToolCall(clean(str(name))[:200] or "unknown", _scalars(raw))], str(name).startswith(
        "mcp__"
    )


def clean(text: str) -> str:
    """JSON can carry half of a surrogate pair, which msgpack cannot."""
    return text.encode("utf-8", "replace").decode()


def _scalars(raw: Json) -> dict[str, object]:
    """The parameters that a rule can match. File contents stay in the driver."""
    return {
        clean(key): value if isinstance(value, bool) else clean(str(value)[:MAX_VALUE])
        for key, value in raw.items()
        if isinstance(value, str | int | float) and key not in CONTENT_KEYS
    }
