"""Every configuration file, read back. One that is broken is shown with its reasons."""

import os
from collections.abc import Iterable
from pathlib import Path
from typing import Any

from devplane.actors.advice import lint
from devplane.actors.advice.describe import describe, not_enforced
from devplane.actors.agents import BUILT_IN, configured
from devplane.actors.database import Reader
from devplane.actors.projects import read_bytes
from devplane.actors.vendors import probes
from devplane.actors.watching.stamps import stamp
from devplane.hookclient import rulecache
from devplane.hookclient.checkouts import TRUST_NAME, trusted_folders
from devplane.hookclient.rulebuild import compile_document
from devplane.hookclient.system import user_home
from devplane.schemas import config as model
from devplane.schemas.errors import UserError
from devplane.schemas.layout import Layout
from devplane.schemas.toml_reader import ConfigError, Document

Report = dict[str, Any]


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


def read_back(seen: set[str], layout: Layout) -> Report:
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


def _blank(path: Path) -> Report:
    facts = {"file": str(path), "exists": os.path.lexists(path), "in_force": "this file"}
    return facts | {"errors": [], "warnings": [], "sections": []}


def _repository(folder: str, trusted: bool, layout: Layout) -> Report:
    path = Path(folder, model.CONFIG_NAME)
    report = _blank(path)
    report.update(path=folder, trusted=trusted, default_agent=None)
    try:
        document = Document(read_bytes(path), str(path))
        config = document.read(model.Config)
    except (ConfigError, UserError) as error:
        return report | _unloadable(error, path, rulecache.PROJECT, layout)
    report |= _rule_problems(config.policy, document)
    report["errors"] += map(str, model.work_problems(config, document))
    budget = config.budget
    if any(map(budget.usd_for, model.KINDS)) and not (budget.max_turns or budget.max_runtime):
        text = "a budget in dollars alone binds only agents that report a cost"
        report["warnings"].append(str(document.problem(("budget",), text)))
    for setting in not_enforced(config):
        text = f"{'.'.join(setting)} has no effect: with no gate, no work is ever verified"
        report["warnings"].append(str(document.problem(setting, text)))
    if not os.path.isdir(folder):
        report["warnings"].append(f"the folder {folder} no longer exists")
    sections = [{"title": title, "rows": rows} for title, rows in describe(config).items()]
    return report | {"sections": sections, "default_agent": config.project.default_agent}


def _machine(layout: Layout) -> Report:
    path = layout.machine_policy
    try:
        document = Document(read_bytes(path), str(path))
        machine = document.read(model.MachinePolicy)
    except (ConfigError, UserError) as error:
        return _blank(path) | _unloadable(error, path, rulecache.MACHINE, layout)
    described, days = describe(model.Config(policy=machine.policy)), machine.retention.days
    limits = [row for row in described["Work"] if row[0] in ("at once", "stalled after")]
    limits.append(("records kept", f"{days} days" if days else "for ever"))
    sections = [{"title": t, "rows": rows} for t, rows in described.items() if t[:5] == "Rules"]
    sections.append({"title": "Limits", "rows": limits})
    return _blank(path) | _rule_problems(machine.policy, document) | {"sections": sections}


def _rule_problems(policy: model.Policy, document: Document) -> Report:
    return {
        "errors": list(map(str, compile_document(policy, document)[1])),
        "warnings": [
            str(document.problem(("policy", model.RULE_KEYS[verdict], index), text))
            for verdict, index, text in lint.warnings(policy.by_verdict())
        ],
    }


def _unloadable(error: Exception, path: Path, kind: str, layout: Layout) -> Report:
    problems = error.problems if isinstance(error, ConfigError) else [error]
    loaded = rulecache.load(str(path), kind, str(layout.root))
    in_force = "last good rules" if loaded and loaded[0] else "nothing"
    return {"errors": list(map(str, problems)), "in_force": in_force}
