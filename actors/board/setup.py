"""Every configuration file, read back. One that is broken is shown with its reasons."""

import os
from collections.abc import Callable, Iterable
from pathlib import Path
from typing import Any, TypeVar

from devplane.actors.shared.projects.agents import BUILT_IN, configured
from devplane.actors.shared.records.database import Reader
from devplane.actors.shared.rules.describe import describe
from devplane.actors.shared.rules.report import Report
from devplane.actors.shared.system.stamps import stamp
from devplane.actors.shared.vendors import probes
from devplane.hookclient import rulecache
from devplane.hookclient.checkouts import TRUST_NAME, trusted_folders
from devplane.hookclient.engine.model import MACHINE, PROJECT
from devplane.hookclient.system import user_home
from devplane.schemas import config as model
from devplane.schemas.errors import UserError
from devplane.schemas.layout import Layout

Json = dict[str, Any]
Loaded = TypeVar("Loaded")


def known_folders(reader: Reader) -> set[str]:
    """Wherever a session or a piece of work has been."""
    rows = reader.rows(
        "watching", "SELECT DISTINCT json_extract(record, '$.project') FROM sessions"
    )
    rows += reader.rows("work", "SELECT DISTINCT json_extract(record, '$.repository') FROM work")
    return {row[0] for row in rows if row[0]}


def stamps(folders: Iterable[str], layout: Layout) -> list[tuple[str, int]]:
    """These change whenever the set-up would read back differently."""
    own = [layout.machine_policy, layout.agents, layout.connections, layout.status]
    paths = [*map(str, own), str(layout.root / TRUST_NAME)]
    everywhere = {*folders, *trusted_folders(str(layout.root))} - {""}
    paths += [f"{folder}/{model.CONFIG_NAME}" for folder in sorted(everywhere)]
    return [(path, stamp(path)) for path in paths]


def read_back(seen: set[str], layout: Layout) -> Json:
    trusted = trusted_folders(str(layout.root))
    folders = sorted({*trusted, *filter(os.path.isdir, seen)}, key=lambda f: (Path(f).name, f))
    try:
        agents, agent_errors = [*configured(layout)], []
    except UserError as error:
        agents, agent_errors = [], [str(error)]
    return {
        "home": user_home(),
        "repositories": [_repository(each, each in trusted, layout) for each in folders],
        "machine": _machine(layout),
        "agents": [*dict.fromkeys([*agents, *BUILT_IN])],
        "agent_errors": agent_errors,
        "connected": sorted({each.vendor for each in probes.connected(layout)}),
    }


def _repository(folder: str, trusted: bool, layout: Layout) -> Json:
    config, shown = _examine(Path(folder, model.CONFIG_NAME), Report.add_project, PROJECT, layout)
    shown.update(path=folder, trusted=trusted, default_agent=None)
    if not os.path.isdir(folder):
        shown["warnings"].append(f"the folder {folder} no longer exists")
    if config is None:
        return shown
    sections = [{"title": title, "rows": rows} for title, rows in describe(config).items()]
    return shown | {"sections": sections, "default_agent": config.project.default_agent}


def _machine(layout: Layout) -> Json:
    machine, shown = _examine(layout.machine_policy, Report.add_machine, MACHINE, layout)
    if machine is None:
        return shown
    described, days = describe(model.Config(policy=machine.policy)), machine.retention.days
    limits = [row for row in described["Work"] if row[0] in ("at once", "stalled after")]
    limits.append(("records kept", f"{days} days" if days else "for ever"))
    sections = [{"title": t, "rows": rows} for t, rows in described.items() if t[:5] == "Rules"]
    return shown | {"sections": [*sections, {"title": "Limits", "rows": limits}]}


def _examine(
    path: Path, add: Callable[[Report, Path], Loaded | None], kind: str, layout: Layout
) -> tuple[Loaded | None, Json]:
    """The file's contents if it loads, and what is shown of it either way."""
    report, in_force = Report(), "this file"
    try:
        loaded, errors = add(report, path), list(map(str, report.errors))
    except UserError as error:
        loaded, errors = None, [str(error)]
    if loaded is None:
        cached = rulecache.load(str(path), kind, str(layout.root))
        in_force = "last good rules" if cached and cached[0] else "nothing"
    return loaded, {
        "file": str(path),
        "exists": os.path.lexists(path),
        "in_force": in_force,
        "errors": errors,
        "warnings": list(map(str, report.warnings)),
        "sections": [],
    }
