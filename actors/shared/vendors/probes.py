"""Whether each vendor's hooks would really stop a call."""

import contextlib
import json
import os
import re
import shlex
import subprocess
import time
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from devplane.actors.shared.vendors import broken, connections, hooks
from devplane.actors.shared.vendors.connections import Connection
from devplane.actors.shared.vendors.jsonfile import JsonFile
from devplane.actors.shared.vendors.reading import settings_in
from devplane.hookclient.engine.model import DENY, Verdict
from devplane.hookclient.engine.paths import inside, parent
from devplane.hookclient.hook import PROBE_FIELD, dialect_of
from devplane.hookclient.situation import SWITCHES, user_settings
from devplane.hookclient.system import read_file
from devplane.schemas.errors import UserError
from devplane.schemas.layout import Layout

PROBE_SECONDS = 20
CANNOT_RUN = "cannot run"
TRUST_STEP = "codex  # then trust Devplane's hooks when it asks, or under /hooks"


@dataclass(frozen=True)
class Fault:
    message: str
    fix: str


def edit(path: Path | str) -> str:
    return f"${{EDITOR:-vi}} {shlex.quote(str(path))}"


def connected(home: Layout) -> list[Connection]:
    """Those on record, and any whose settings carry our mark without one."""
    found = connections.load(home)
    for vendor in SWITCHES:
        files = user_settings(vendor)
        if not any(each.files[:1] == files[:1] for each in found):
            with contextlib.suppress(OSError):
                text = (read_file(files[0]) or b"").decode("utf-8", "replace")
                if hooks.MARKER in text:
                    found.append(Connection(vendor, files))
    return found


def examine(home: Layout, connection: Connection) -> tuple[list[dict[str, Any]], list[Fault]]:
    """A row for each deciding hook, and whatever keeps one from working."""
    vendor, dialect = connection.vendor, dialect_of(connection.vendor)
    reconnect = f"devplane connect {vendor}"
    try:
        file = hooks.hooks_file(vendor, connection.files[0])
    except UserError as error:
        return [], [Fault(str(error), edit(connection.files[0]))]
    installed = {str(path[1]): hook for path, hook in hooks.ours(file.value)}
    rows, faults = [], []
    for event in dialect.deciding:
        started = time.perf_counter()
        problem = f"is missing from {file.path}"
        if event in installed:
            problem = _probe(vendor, event, hooks.command_of(installed[event]), home)
        elapsed = round((time.perf_counter() - started) * 1000, 1)
        rows.append({"vendor": vendor, "event": event, "ok": not problem, "ms": elapsed})
        if problem:
            is_ours = problem.startswith(CANNOT_RUN) and home.launcher.name not in problem
            fix = f"{reconnect}  # after reinstalling Devplane" if is_ours else reconnect
            faults.append(Fault(f"{dialect.title}'s {event} hook {problem}", fix))
    if not faults and hooks.may_miss_calls(file, home, vendor):
        message = f"Devplane's hooks in {file.path} were edited, and may miss calls"
        faults.append(Fault(message, reconnect))
    if vendor == "codex" and not faults and (events := untrusted_by_codex(file, connection)):
        message = f"Codex skips Devplane's hooks until you trust them ({', '.join(events)})"
        faults.append(Fault(message, TRUST_STEP))
        for row in rows:
            row["ok"] = row["event"] not in events
    return rows, faults + list(silencers(vendor, connection.files))


def _probe(vendor: str, event: str, command: str, home: Layout) -> str:
    """Run the installed command on a call that a built-in guard must deny."""
    parameters = {"command": f"cat {shlex.quote(str(home.token))}"}
    tool = "run_shell_command" if vendor == "gemini" else "Bash"
    call = {"tool_name": tool, "tool_input": parameters, "toolName": "bash", "toolArgs": parameters}
    payload = {"hook_event_name": event, "cwd": "/", PROBE_FIELD: True, **call}
    said = dialect_of(vendor)({})
    denial = _shape(said.answer(said.deciding[event], Verdict(DENY, "", "")))
    try:
        done = subprocess.run(
            ["/bin/sh", "-c", command],
            input=json.dumps(payload).encode(),
            capture_output=True,
            timeout=PROBE_SECONDS,
            cwd="/",
        )
        if cause := broken.cause_in(os.fsdecode(done.stdout)):
            return f"{CANNOT_RUN}: {cause}"
        if not done.returncode and _shape(json.loads(done.stdout)) == denial:
            return ""
    except subprocess.TimeoutExpired:
        return f"did not answer in {PROBE_SECONDS} s"
    except ValueError:
        pass
    return "did not deny a call that it must"


def _shape(answer: object) -> object:
    """An answer without its explanation."""
    if not isinstance(answer, dict):
        return answer
    words = ("permissionDecisionReason", "message", "reason")
    return {key: _shape(value) for key, value in answer.items() if key not in words}


def _settings(path: str) -> Any:
    """What cannot be read switches nothing off."""
    try:
        return settings_in(path)
    except (OSError, ValueError, RecursionError, UserError):
        return {}


def _table(settings: Any, *keys: str) -> dict[str, Any]:
    for key in keys:
        settings = settings.get(key) if isinstance(settings.get(key), dict) else {}
    return dict(settings)


def silencers(vendor: str, files: list[str]) -> Iterator[Fault]:
    """Settings in these files that switch the vendor's hooks off."""
    for path in files:
        settings = _settings(path)
        features, switches = _table(settings, "features"), _table(settings, "hooksConfig")
        found = {
            "disableAllHooks": settings.get("disableAllHooks") is True,
            "features.hooks": features.get("hooks", features.get("codex_hooks")) is False,
            "hooksConfig.enabled": switches.get("enabled") is False,
            "hooksConfig.disabled": "devplane" in str(switches.get("disabled")),
        }
        for key in filter(found.get, found):
            message = f"{key} in {path} silences {dialect_of(vendor).title}'s hooks"
            yield Fault(message, edit(path))


def gemini_trust_file(connection: Connection) -> str:
    return str(Path(connection.files[0]).with_name("trustedFolders.json"))


def distrusted_by_gemini(connection: Connection, folder: str = "") -> list[Fault]:
    """Gemini runs no hooks in a folder that it was told not to trust: `folder`, or any."""
    path = gemini_trust_file(connection)
    if _table(_settings(connection.files[0]), "security", "folderTrust").get("enabled") is False:
        return []
    rules = _table(_settings(path))
    if folder:  # the longest rule that covers it decides
        tops = {
            rule: parent(rule) if level == "TRUST_PARENT" else rule for rule, level in rules.items()
        }
        nearest = max((rule for rule in rules if inside(folder, tops[rule])), key=len, default="")
        rules = {folder: rules.get(nearest)}
    return [
        Fault(
            f"Gemini does not trust {place}, so it runs no hooks there, and no rule applies",
            edit(path),
        )
        for place, level in rules.items()
        if level == "DO_NOT_TRUST"
    ]


def untrusted_by_codex(file: JsonFile, connection: Connection) -> list[str]:
    states, events = _table(_settings(connection.files[1]), "hooks", "state"), []
    spellings = (file.path, file.path.parent.resolve() / file.path.name, file.path.resolve())
    for path, hook in hooks.ours(file.value):
        name = re.sub("(?<=.)(?=[A-Z])", "_", str(path[1])).lower()
        wanted = hooks.codex_trust_hash(name, hook)
        found = [_table(states, f"{each}:{name}:{path[2]}:{path[-1]}") for each in spellings]
        if not any(e.get("trusted_hash") == wanted and e.get("enabled", True) for e in found):
            events.append(str(path[1]))
    return events
