"""Putting Devplane's hooks and telemetry into an agent's settings, and taking them out."""

import os
from pathlib import Path

from devplane.actors.shared.vendors import connections, exporters, hooks, otlp_port, probes
from devplane.actors.shared.vendors.connections import Connection
from devplane.actors.shared.vendors.jsonfile import JsonFile
from devplane.actors.shared.vendors.settingsfile import SettingsFile
from devplane.actors.shared.vendors.tomlfile import TomlFile
from devplane.hookclient.situation import user_settings
from devplane.ops import launcher, output
from devplane.schemas.errors import UserError
from devplane.schemas.layout import Layout

LIMITS = {
    "codex": "A hook cannot make Codex ask, so a call that your rules ask about is refused.",
    "gemini": "A hook cannot make Gemini ask safely, so a call that your rules ask about is "
    "refused. Gemini takes no grants from a hook, and runs none in a folder that it does not "
    "trust or under --acp.",
}


def connection_to(layout: Layout, vendor: str) -> Connection:
    files = user_settings(vendor)
    known = (each for each in connections.load(layout) if each.files == files)
    return next(known, Connection(vendor, files))


def _telemetry_file(connection: Connection, hooks_file: JsonFile) -> SettingsFile | None:
    if connection.vendor == "codex":
        return TomlFile(Path(connection.files[1]))
    return None if connection.vendor == "copilot" else hooks_file


def _add_telemetry(file: SettingsFile | None, connection: Connection, url: str) -> str:
    """Returns what is missing without it, or ""."""
    missing = "Its tokens and cost will show as unknown; the rules and its state do not need them."
    if setting := exporters.obstacle(file, connection, url):
        return (
            f"Telemetry was left alone, because {setting} already says where it goes, and an "
            f"existing collector is never overridden. {missing} To have them, remove that setting "
            f"and connect again, or have your collector also export to {url}."
        )
    if file:
        exporters.add(file, connection, url)
    elif os.environ.get("OTEL_EXPORTER_OTLP_ENDPOINT") != url:
        return (
            f"Copilot takes its telemetry address only from the environment. {missing} To have "
            f"them: alias copilot='OTEL_EXPORTER_OTLP_ENDPOINT={url} copilot'"
        )
    return ""


class Draft:
    """An agent's settings with Devplane's entries in them. Nothing is written until `save`."""

    def __init__(self, layout: Layout, vendor: str, telemetry: bool, brief: bool | None) -> None:
        connection = self.connection = connection_to(layout, vendor)
        file = self.file = hooks.hooks_file(vendor, connection.files[0])
        self.port = otlp_port.choose(layout)
        places = [["hooks"], *(["hooks", event] for event in hooks.entries(layout, vendor))]
        connection.were_empty += [each for each in places if file.get(tuple(each)) in ({}, [])]
        hooks.add(file, layout, vendor)
        if brief is not None:
            hooks.set_brief(file, layout, vendor, brief)
        exporting, url = _telemetry_file(connection, file), otlp_port.url(self.port)
        self.missing = _add_telemetry(exporting, connection, url) if telemetry else ""
        files = dict.fromkeys([file, exporting] if telemetry else [file])
        self.changed = [each for each in files if each and each.changed]

    def save(self, layout: Layout) -> None:
        launcher.install(layout)
        if otlp_port.reserve(layout, self.port) != self.port:
            raise UserError("the telemetry port was chosen in the meantime. Try again.")
        connection = self.connection
        connection.created += [str(e.path) for e in self.changed if not os.path.lexists(e.path)]
        for each in self.changed:
            each.save()
            connections.save(layout, connection, connected=True)
        connections.save(layout, connection, connected=True)

    def warnings(self) -> list[str]:
        """What keeps the saved hooks from being in force."""
        vendor, files = self.connection.vendor, self.connection.files
        found = [f"{each.message}. Remove it." for each in probes.silencers(vendor, files)]
        if vendor == "codex" and probes.untrusted_by_codex(self.file, self.connection):
            found.append(
                "Codex silently skips hooks that you have not trusted, so no rule applies yet. "
                "Start `codex` and trust Devplane's hooks when it asks, or under /hooks. "
                "`devplane doctor` then confirms it."
            )
        return found

    def notes(self) -> list[str]:
        return list(filter(None, [self.missing, LIMITS.get(self.connection.vendor)]))


def take_out(connection: Connection, layout: Layout) -> tuple[int, bool]:
    """Returns how many hooks went, and whether telemetry settings did."""
    vendor = connection.vendor
    file = hooks.hooks_file(vendor, connection.files[0])
    telemetry, before = _telemetry_file(connection, file), hooks.all_hooks(file.value)
    stopped = bool(
        telemetry
        and exporters.remove(telemetry, connection, otlp_port.url(otlp_port.choose(layout)))
    )
    theirs = [each for each in before if each not in hooks.ours(file.value)]
    removed = hooks.remove(file, keep=list(map(tuple, connection.were_empty)))
    for each in dict.fromkeys([file, telemetry]):
        if each and each.changed:
            is_bare = "".join(each.text.split()) in ("", "{}", '{"version":1}')
            if is_bare and str(each.path) in connection.created and not each.path.is_symlink():
                each.path.unlink()
            else:
                each.save()
    connections.save(layout, connection, connected=False)
    if vendor == "codex" and hooks.all_hooks(file.value) != theirs:
        output.warn(
            "your other Codex hooks have moved up, so Codex will ask you to trust them again"
        )
    return removed, stopped
