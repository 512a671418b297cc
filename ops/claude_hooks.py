"""Devplane's entries in Claude Code's settings."""

from pathlib import Path
from typing import Any

from devplane.hookclient.claude import EVENTS
from devplane.hookclient.situation import claude_folder
from devplane.ops.jsonfile import JsonFile, KeyPath
from devplane.ops.launcher import MARKER, hook_command
from devplane.schemas.errors import UserError
from devplane.schemas.layout import Layout

# A hook that times out does not block, so this is far above any real decision.
TIMEOUT_SECONDS = 60


def settings_file() -> JsonFile:
    return JsonFile(Path(claude_folder(), "settings.json"))


def entries(home: Layout) -> dict[str, Any]:
    def hook(event: str) -> dict[str, object]:
        command = hook_command(home, "claude", event)
        return {"type": "command", "command": command, "timeout": TIMEOUT_SECONDS}

    return {event: {"matcher": "*", "hooks": [hook(event)]} for event in EVENTS}


def all_hooks(settings: Any) -> list[tuple[KeyPath, dict[str, Any]]]:
    """Each hook with its place, skipping whatever does not have the documented shape."""
    events = settings.get("hooks")
    return [
        (("hooks", event, group_index, "hooks", index), hook)
        for event, groups in (events.items() if isinstance(events, dict) else ())
        for group_index, group in enumerate(groups if isinstance(groups, list) else ())
        if isinstance(group, dict) and isinstance(group.get("hooks"), list)
        for index, hook in enumerate(group["hooks"])
        if isinstance(hook, dict)
    ]


def ours(settings: Any) -> list[tuple[KeyPath, dict[str, Any]]]:
    return [each for each in all_hooks(settings) if str(each[1].get("command")).endswith(MARKER)]


def is_current(settings: Any, home: Layout) -> bool:
    found = [(path[1], settings["hooks"][path[1]][path[2]]) for path, _ in ours(settings)]
    return len(found) == len(EVENTS) and dict(found) == entries(home)


def add(file: JsonFile, home: Layout) -> None:
    remove(file)
    if "hooks" not in file.value:
        file.add((), "hooks", {})
    for event, group in entries(home).items():
        hooks = file.value["hooks"]
        if not isinstance(hooks, dict) or not isinstance(hooks.get(event, []), list):
            raise UserError(
                f"hooks in {file.path} is not an object of lists, so the file was left alone. "
                "Mend it, then try again."
            )
        if event not in hooks:
            file.add(("hooks",), event, [])
        file.add(("hooks", event), None, group)


def remove(file: JsonFile) -> int:
    """Remove our hooks, and each container that held nothing else."""
    found = ours(file.value)
    for path, _ in reversed(found):
        if len(_at(file, path[:-1])) == 1:
            path = path[:3]
            while len(path) > 1 and len(_at(file, path[:-1])) == 1:
                path = path[:-1]
        file.remove(path)
    return len(found)


def _at(file: JsonFile, path: KeyPath) -> Any:
    value = file.value
    for key in path:
        value = value[key]
    return value
