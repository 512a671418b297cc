"""The last sandboxed runs, one file each."""

import contextlib
import json
import time
from typing import Any

from msgspec import to_builtins

from devplane.actors.shared.projects import datapolicy
from devplane.actors.shared.sandbox import inventory
from devplane.actors.shared.system.stamps import read_cache
from devplane.hookclient.engine.datapolicy import STORE, judge
from devplane.hookclient.engine.model import DENY
from devplane.schemas.errors import UserError
from devplane.schemas.layout import Layout
from devplane.schemas.messages import RunGate
from devplane.schemas.work.checks import GateReport

KEPT = 50


def keep(gate: RunGate, report: GateReport, fingerprint: str, home: Layout) -> None:
    """A home that cannot be written, as in some CI, changes no result."""
    said = "\n".join(f"{each.command}\n{each.output}" for each in report.results)
    policy = datapolicy.policy_of(gate.repository or gate.directory, home)
    if (verdict := judge(policy, STORE, text=said)).verdict == DENY:
        return datapolicy.log(verdict, STORE, "evidence", gate.repository, home)
    facts = {"at": time.time(), "root": gate.directory, "work_id": gate.work_id or None}
    inputs = {"fingerprint": fingerprint, "git_dir": gate.git_dir, "withhold": gate.withhold}
    with contextlib.suppress(OSError):
        home.write(
            home.evidence / f"{time.time_ns():020}.json",
            json.dumps(facts | to_builtins(report) | inputs).encode(),
        )
        for path in sorted(home.evidence.glob("*.json"))[:-KEPT]:
            home.remove(path)


def runs(home: Layout) -> list[dict[str, Any]]:
    """Newest first. A run is stale once its tree is no longer the one that it saw."""
    found, now = [], dict[str, str]()
    for run in filter(None, map(read_cache, sorted(home.evidence.glob("*.json"), reverse=True))):
        inputs = run["root"], run.pop("git_dir"), run.pop("withhold")
        if (key := ascii(inputs)) not in now:
            now[key] = "gone"
            with contextlib.suppress(OSError, UserError):
                now[key] = inventory.take(*inputs).fingerprint
        found.append(run | {"stale": now[key] != run["fingerprint"]})
    return found
