"""Pointing a vendor's telemetry at Devplane, unless it already has somewhere to go."""

import contextlib
import os
from pathlib import Path
from typing import Any

from devplane.actors.shared.vendors.connections import Connection
from devplane.actors.shared.vendors.jsonfile import JsonFile
from devplane.actors.shared.vendors.settingsfile import SettingsFile
from devplane.hookclient.situation import MANAGED_SETTINGS
from devplane.schemas.errors import UserError

TABLES = {"claude": "env", "codex": "otel", "gemini": "telemetry"}
SIGNALS = ("LOGS", "METRICS", "TRACES")
ENDPOINTS = ["OTEL_EXPORTER_OTLP_ENDPOINT", *(f"OTEL_EXPORTER_OTLP_{s}_ENDPOINT" for s in SIGNALS)]
EXPORTERS = [f"OTEL_{signal}_EXPORTER" for signal in SIGNALS]
# Keys and variables by which the user has already said where telemetry goes, or that it must not.
DECIDED_BY = {
    "claude": [*ENDPOINTS, *EXPORTERS, "CLAUDE_CODE_ENABLE_TELEMETRY"],
    "codex": ["exporter", "trace_exporter", "metrics_exporter"],
    "gemini": ["otlpEndpoint", "outfile", "target", "enabled"],
    "copilot": [],
}
VARIABLES = {
    "claude": DECIDED_BY["claude"],
    "codex": [],  # it takes an exporter from its configuration alone
    "gemini": [
        *ENDPOINTS,
        *(f"GEMINI_TELEMETRY_{name}" for name in ("OTLP_ENDPOINT", "OUTFILE", "TARGET", "ENABLED")),
    ],
    "copilot": [*ENDPOINTS, "COPILOT_OTEL_FILE_EXPORTER_PATH"],
}
# With these values, those keys name no collector.
NEUTRAL = {"target": ["local"], "trace_exporter": ["none"], "metrics_exporter": ["none", "statsig"]}


def block(vendor: str, url: str) -> dict[str, Any]:
    if vendor == "claude":
        return {
            "CLAUDE_CODE_ENABLE_TELEMETRY": "1",
            "OTEL_LOGS_EXPORTER": "otlp",
            "OTEL_EXPORTER_OTLP_PROTOCOL": "http/protobuf",
            "OTEL_EXPORTER_OTLP_ENDPOINT": url,
        }
    if vendor == "codex":
        exporter = {"otlp-http": {"endpoint": f"{url}/v1/logs", "protocol": "binary"}}
        return {"exporter": exporter, "log_user_prompt": False}
    if vendor == "gemini":
        return {"enabled": True, "otlpEndpoint": url, "otlpProtocol": "http", "logPrompts": False}
    return {}


def _ours(file: SettingsFile, connection: Connection, url: str) -> dict[str, object]:
    """The settings that we wrote and that still stand. With no record, the address tells."""
    table = file.get((TABLES[connection.vendor],))
    table = table if isinstance(table, dict) else {}
    written = connection.written
    if not written and all(table.get(k) == v for k, v in block(connection.vendor, url).items()):
        written = block(connection.vendor, url)
    standing = {key: value for key, value in written.items() if table.get(key) == value}
    # Once the user has aimed the block elsewhere it is theirs, and they need all of it.
    taken_over = any(
        "127.0.0.1" in str(v) and k in table for k, v in written.items() if k not in standing
    )
    return {} if taken_over else standing


def obstacle(file: SettingsFile | None, connection: Connection, url: str) -> str:
    """The setting that stands in the way, or ""."""
    vendor = connection.vendor
    own = _ours(file, connection, url) if file else {}
    if file and file.has((TABLES[vendor],)):
        table = file.get((TABLES[vendor],))
        if not isinstance(table, dict):
            return f"{TABLES[vendor]} in {file.path}"
        for key in DECIDED_BY[vendor]:
            if key in table and key not in own and table[key] not in NEUTRAL.get(key, ()):
                return f"{TABLES[vendor]}.{key} in {file.path}"
    for name in VARIABLES[vendor]:
        if os.environ.get(name) not in (None, "", url, own.get(name)):
            return f"{name} in this shell"
    for folder in MANAGED_SETTINGS if vendor == "claude" else ():
        with contextlib.suppress(UserError):
            managed = JsonFile(Path(folder, "managed-settings.json"))
            for key in (each for each in DECIDED_BY[vendor] if managed.has(("env", each))):
                return f"env.{key} in {managed.path}"
    return ""


def add(file: SettingsFile, connection: Connection, url: str) -> None:
    name, own = TABLES[connection.vendor], _ours(file, connection, url)
    if not file.has((name,)):
        file.put((name,), {})
    elif not file.get((name,)):
        connection.were_empty.append([name])
    for key, value in block(connection.vendor, url).items():
        if file.has((name, key)) and key not in own:
            connection.replaced[key] = file.get((name, key))
        if file.get((name, key)) != value:
            file.put((name, key), value)
    connection.written = block(connection.vendor, url)


def remove(file: SettingsFile, connection: Connection, url: str) -> bool:
    name, own = TABLES[connection.vendor], _ours(file, connection, url)
    for key in reversed(own):
        if key in connection.replaced:
            file.put((name, key), connection.replaced[key])
        else:
            file.remove((name, key))
    if own and file.get((name,)) == {} and [name] not in connection.were_empty:
        file.remove((name,))
    return bool(own)
