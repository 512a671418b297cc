"""Running the installed hooks and loading the rule files, to find what has stopped protecting."""

import contextlib
import os
import shlex
import time
import zlib
from pathlib import Path
from typing import Any

from msgspec import to_builtins
from msgspec.structs import replace

from devplane.actors.shared.projects.github_optin import opted_in
from devplane.actors.shared.projects.repository import load_config, load_machine_policy
from devplane.actors.shared.system.stamps import stamp
from devplane.actors.shared.vendors import probes
from devplane.hookclient import rulecache
from devplane.hookclient.checkouts import CONFIG_NAME, TRUST_NAME, trusted_folders
from devplane.hookclient.engine.model import MACHINE, PROJECT
from devplane.hookclient.hook import dialect_of
from devplane.hookclient.situation import SWITCHES, user_settings
from devplane.schemas.errors import UserError
from devplane.schemas.layout import Layout
from devplane.schemas.records import InboxItem

STALL_SECONDS = 600


def examine(home: Layout, folders: list[str]) -> dict[str, Any]:
    # Each file is stamped before it is read, so that a change in between is seen next time.
    own = [
        home.connections,
        home.launcher,
        home.stand_in,
        home.machine_policy,
        home.root / TRUST_NAME,
    ]
    watched = [*map(str, own), *(path for vendor in SWITCHES for path in user_settings(vendor))]
    stamps = {path: stamp(path) for path in watched}
    connections = probes.connected(home)
    folders = list(dict.fromkeys([*trusted_folders(str(home.root)), *folders]))
    vendors = dict.fromkeys(each.vendor for each in connections)
    names = [CONFIG_NAME, *(name for vendor in vendors for name in SWITCHES[vendor])]
    watched = [f"{folder}/{name}" for folder in folders for name in names]
    watched += [path for each in connections for path in each.files] + _installation(home)
    geminis = [each for each in connections if each.vendor == "gemini"]
    watched += map(probes.gemini_trust_file, geminis)
    stamps = {path: stamp(path) for path in watched} | stamps

    items = _rule_file(str(home.machine_policy), MACHINE, "", home)
    for each in connections:
        items += _gate_down(each.vendor, each.files[0], "", probes.examine(home, each)[1])
    for folder in folders:
        items += _rule_file(f"{folder}/{CONFIG_NAME}", PROJECT, folder, home)
        for vendor in vendors:
            files = [f"{folder}/{name}" for name in SWITCHES[vendor]]
            files = [path for path in files if all(path not in each.files for each in connections)]
            faults = list(probes.silencers(vendor, files))
            for each in geminis if vendor == "gemini" else ():
                faults += probes.distrusted_by_gemini(each, folder)
            items += _gate_down(vendor, folder, folder, faults)
    return {
        "folders": folders,
        "stamps": stamps,
        "items": list(map(to_builtins, items)),
        "limits": {folder: _limits(folder, home) for folder in ["", *folders]},
        "publishing": [owner for owner, table in opted_in(home).items() if table.pull_request],
    }


def _installation(home: Layout) -> list[str]:
    try:
        return list(map(str, home.launcher_targets()))
    except (OSError, ValueError):
        return []


def _short(about: str) -> str:
    return f"{zlib.crc32(os.fsencode(about)) % 16**6:06x}"


def _item(item_id: str, kind: str, title: str, detail: str, command: str) -> InboxItem:
    return InboxItem(item_id, kind, "critical", time.time(), title, detail, command)


def _gate_down(
    vendor: str, about: str, project: str, faults: list[probes.Fault]
) -> list[InboxItem]:
    if not faults:
        return []
    title = f"Your rules do not reach {dialect_of(vendor).title}" + f" in {project}" * bool(project)
    detail = "\n".join(each.message for each in faults)
    item = _item(f"g-{_short(vendor + about)}", "gate_down", title, detail, faults[0].fix)
    return [replace(item, project=project, vendor=vendor)]


def _rule_file(path: str, kind: str, project: str, home: Layout) -> list[InboxItem]:
    policy, error, dropped, _ = rulecache.load(path, kind, str(home.root)) or (None, "", [], {})
    if not error and not dropped:
        return []
    effect = "Its last good rules are in force." if policy else "Every call there asks."
    title = f"{path} will not load" if error else f"{path} has a rule that cannot work"
    detail = f"{error}\n{effect}" if error else "\n".join(dropped[:5])
    command = f"devplane check {shlex.quote(project)}" if project else "devplane check"
    item = _item(f"f-{_short(path)}", "config_broken", title, detail, command)
    return [replace(item, project=project)]


def _limits(folder: str, home: Layout) -> dict[str, float]:
    stall, usd = None, 0.0
    with contextlib.suppress(UserError):
        stall = load_machine_policy(home).stall_timeout
    with contextlib.suppress(UserError):
        if folder and Path(folder, CONFIG_NAME).exists():
            config = load_config(folder)
            own, usd = config.policy.stall_timeout, config.budget.default_usd
            stall = stall if own is None else own
    return {"stall": STALL_SECONDS if stall is None else stall, "usd": usd}
