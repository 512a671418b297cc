"""Devplane's entries in each vendor's file of hooks."""

import contextlib
import hashlib
import json
import os
import re
import shlex
from pathlib import Path
from typing import Any

from devplane.actors.shared.vendors.jsonfile import JsonFile
from devplane.actors.shared.vendors.settingsfile import KeyPath
from devplane.hookclient.dialect import BEFORE_PROMPT
from devplane.hookclient.hook import BRIEF, dialect_of
from devplane.hookclient.prompts import LONGEST_SECONDS
from devplane.schemas.errors import UserError
from devplane.schemas.layout import Layout

MARKER = "# devplane-hook"
# A hook that times out does not block, so this is above its own `deadline`.
TIMEOUT_SECONDS = 60
BRIEF_SECONDS = 10
CODEX_LAST_SECONDS = 3  # the most that Codex allows a hook as it exits or is interrupted

Found = tuple[KeyPath, dict[str, Any]]


def hooks_file(vendor: str, path: str) -> JsonFile:
    return JsonFile(Path(path), comments=vendor == "gemini")


def hook_command(home: Layout, vendor: str, event: str, detached: bool = False) -> str:
    """Shell text that says nothing and exits 0 once the script, or Devplane, is gone."""
    script = shlex.quote(str(home.launcher))
    arguments = f"set -- {vendor} {event}{' detached' * detached}"
    # These two deny every call if a broken Python exits with 127.
    is_muffled = vendor in ("copilot", "gemini") or event == BRIEF
    run = f"(. {script}) 2>/dev/null" if is_muffled else f". {script}"
    text = f"{arguments}; [ -r {script} ] && {run}; exit 0"
    # Codex runs hooks in the user's own shell, which may be fish.
    return (
        f"exec /bin/sh -c {shlex.quote(text)} {MARKER}" if vendor == "codex" else f"{text} {MARKER}"
    )


def codex_trust_hash(event: str, hook: dict[str, Any]) -> str:
    """Codex trusts a hook by its place and this hash. `event` is spelled as in pre_tool_use."""
    identity = {"event_name": event, "hooks": [{"async": False} | hook]}
    text = json.dumps(identity, sort_keys=True, separators=(",", ":"), ensure_ascii=False)
    return f"sha256:{hashlib.sha256(text.encode()).hexdigest()}"


def command_of(hook: dict[str, Any]) -> str:
    return str(hook.get("command") or hook.get("bash"))


def entries(home: Layout, vendor: str) -> dict[str, Any]:
    dialect = dialect_of(vendor)
    events = [*dialect.deciding, *dialect.observed]
    return {event: _entry(home, vendor, event, event in dialect.deciding) for event in events}


def _entry(home: Layout, vendor: str, event: str, decides: bool) -> dict[str, object]:
    """The agent waits only for a hook that decides."""
    is_last = vendor == "codex" and event in ("SessionEnd", "Interrupt")
    is_async = not decides and vendor in ("claude", "codex") and not is_last
    command = hook_command(home, vendor, event, detached=not decides and not is_async)
    timeout = (
        CODEX_LAST_SECONDS if is_last else BRIEF_SECONDS if event == BRIEF else TIMEOUT_SECONDS
    )
    if (vendor, event) == ("claude", BEFORE_PROMPT):
        timeout = LONGEST_SECONDS  # it waits beside the terminal's prompt, for the inbox's answer
    if vendor == "copilot":
        return {"type": "command", "bash": command, "timeoutSec": timeout}
    hook: dict[str, object] = {"type": "command", "command": command, "timeout": timeout}
    if vendor == "gemini":
        hook = {"name": "devplane" + "-brief" * (event == BRIEF), **hook, "timeout": timeout * 1000}
    group: dict[str, object] = {"hooks": [hook | {"async": True} if is_async else hook]}
    return {"matcher": "*", **group} if decides and vendor == "claude" and event != BRIEF else group


def all_hooks(settings: Any) -> list[Found]:
    """Each hook with its place, skipping whatever does not have a documented shape."""
    events, found = settings.get("hooks"), list[Found]()
    for event, groups in events.items() if isinstance(events, dict) else ():
        for at, group in enumerate(groups if isinstance(groups, list) else ()):
            if isinstance(group, dict) and isinstance(group.get("hooks"), list):
                places = enumerate(group["hooks"])
                found += [(("hooks", event, at, "hooks", index), hook) for index, hook in places]
            else:  # Copilot has no groups
                found.append((("hooks", event, at), group))
    return [(path, hook) for path, hook in found if isinstance(hook, dict)]


def ours(settings: Any) -> list[Found]:
    return [each for each in all_hooks(settings) if command_of(each[1]).endswith(MARKER)]


def other_launcher(file: JsonFile, home: Layout) -> str:
    """The launcher that our entries run, if it is another state folder's and still exists."""
    for _, hook in ours(file.value):
        with contextlib.suppress(ValueError, IndexError):  # it has been edited
            words = shlex.split(command_of(hook))
            words = shlex.split(words[3]) if words[0] == "exec" else words
            script = Path(words[words.index("-r") + 1])
            if os.path.isfile(script) and script.resolve() != home.launcher.resolve():
                return str(script)
    return ""


def _is_brief(hook: dict[str, Any]) -> bool:
    return re.search(rf"set -- \w+ {BRIEF};", command_of(hook)) is not None


def set_brief(file: JsonFile, home: Layout, vendor: str, wanted: bool) -> None:
    """After `add`. It goes last, so that no other hook's place changes."""
    found = [path for path, hook in ours(file.value) if _is_brief(hook)]
    if wanted and not found:
        event = next(
            name for name, kind in dialect_of(vendor).observed.items() if kind == "started"
        )
        file.add(("hooks", event), None, _entry(home, vendor, BRIEF, decides=True))
    for path in [] if wanted else reversed(found):
        file.remove(path[:3] if len(file.get(path[:-1])) == 1 else path)


def outdated(file: JsonFile, home: Layout, vendor: str) -> list[str]:
    """The events at which our entry is missing, edited, doubled or no longer wanted."""
    wanted, found = entries(home, vendor), dict[str, list[Any]]()
    for path, hook in ours(file.value):
        if _is_brief(hook):
            continue
        group = file.get(path[:3])
        own = group if group == hook else group | {"hooks": [hook]}
        found.setdefault(str(path[1]), []).append(own)
    return [event for event in wanted | found if found.get(event) != [wanted.get(event)]]


def may_miss_calls(file: JsonFile, home: Layout, vendor: str) -> bool:
    """An entry with the usual timeout decides as well as any. It only waits less for the inbox."""
    wanted = entries(home, vendor)
    for event in set(outdated(file, home, vendor)) & set(dialect_of(vendor).deciding):
        found = [(file.get(path[:3]), hook) for path, hook in ours(file.value) if path[1] == event]
        usual = [
            group | {"hooks": [hook | {"timeout": LONGEST_SECONDS}]}
            for group, hook in found
            if hook.get("timeout") == TIMEOUT_SECONDS
        ]
        if len(found) != 1 or usual != [wanted[event]]:
            return True
    return False


def add(file: JsonFile, home: Layout, vendor: str) -> None:
    """An entry that is right stays where it is, since Codex trusts a hook by its place."""
    events, wanted = outdated(file, home, vendor), entries(home, vendor)
    remove(file, events)
    if vendor == "copilot" and "version" not in file.value:
        file.add((), "version", 1)
    if "hooks" not in file.value:
        file.add((), "hooks", {})
    for event in filter(wanted.get, events):
        hooks = file.value["hooks"]
        if not isinstance(hooks, dict) or not isinstance(hooks.get(event, []), list):
            raise UserError(
                f"hooks in {file.path} is not an object of lists, so the file was left alone. "
                "Mend it, then try again."
            )
        if event not in hooks:
            file.add(("hooks",), event, [])
        file.add(("hooks", event), None, wanted[event])


def remove(
    file: JsonFile, events: list[str] | None = None, keep: list[KeyPath] | None = None
) -> int:
    """Remove our hooks, and each container that held nothing else unless it is one to `keep`."""
    found = [
        path
        for path, hook in ours(file.value)
        if events is None or (path[1] in events and not _is_brief(hook))
    ]
    for path in reversed(found):
        if len(file.get(path[:-1])) == 1:
            path = path[:3]
            while len(path) > 1 and len(file.get(path[:-1])) == 1 and path[:-1] not in (keep or ()):
                path = path[:-1]
        file.remove(path)
    return len(found)
