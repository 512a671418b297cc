"""The data policy in force at a place, its rows in the log, and what it lets past the edge."""

import posix
import time

from devplane.hookclient import leanjson, record, rulecache
from devplane.hookclient.checkouts import CONFIG_NAME
from devplane.hookclient.engine.datapolicy import OBSERVE, STORE, DataPolicy, Table, judge
from devplane.hookclient.engine.model import DENY, MACHINE, PROJECT, Verdict
from devplane.hookclient.system import keep

KEPT_WHEN_DENIED = (
    "id at channel vendor session tool verdict rule call_id project work_id process agent kind"
).split()


def in_force(state: str, *owners: str) -> DataPolicy:
    """A repository only tightens, so it need not be trusted."""

    def table(path: str, kind: str) -> Table:
        loaded = rulecache.load(path, kind, state)
        return loaded[3] if loaded else {}

    own = [table(f"{each}/{CONFIG_NAME}", PROJECT) for each in owners if each]
    return DataPolicy(table(f"{state}/policy.toml", MACHINE), own)


def of_tables(tables: dict[str, list[Table]]) -> DataPolicy:
    """The same, from what a `Situation` has read already."""
    return DataPolicy(tables.get(MACHINE, [{}])[0], tables.get(PROJECT, []))


def row(
    verdict: Verdict, operation: str, subject: str, project: str, routine: bool = False
) -> dict[str, object]:
    """The fields of a `Sighting`. Like verdicts of one day have one id, and so are one row."""
    texts = {"tool": f"data:{operation}", "subject": subject, "project": project}
    texts |= {"verdict": verdict.verdict, "rule": verdict.rule, "reason": verdict.reason}
    key = rulecache.name_for(ascii([time.time() // 86_400, texts]))
    where = {"channel": "routine" if routine else "data", "vendor": "devplane", "session": ""}
    return {"id": key, "at": time.time(), **where, **record.encodable(texts)}


def log(state: str, fields: dict[str, object]) -> None:
    """Through the pending file, which needs no daemon. A full disk changes no verdict."""
    marker = f"{state}/cache/logged/{fields['id']}"
    try:
        if not posix.access(marker, posix.F_OK):
            record.append_pending(leanjson.dumps(fields).encode(), state)
            keep(state, marker, b"")
    except OSError:
        pass


def at_edge(fields: dict[str, object], policy: DataPolicy, state: str) -> dict[str, object] | None:
    """A record as it may be sent on to the broker.

    A denied decision keeps its verdict and loses its content. A denied observation is dropped,
    unless only its text was denied: a session would seem to wait on that call for ever.
    """
    text = " ".join(str(fields.get(key, "")) for key in ("subject", "reason", "cwd"))
    for operation, data in ((OBSERVE, ""), (STORE, ""), (OBSERVE, text)):
        verdict = judge(policy, operation, text=data)
        if verdict.verdict != DENY:
            continue
        log(state, row(verdict, operation, "events", str(fields.get("project", ""))))
        bare = {key: fields[key] for key in KEPT_WHEN_DENIED if key in fields}
        if "kind" in fields:
            return bare if data else None
        reason = f"not recorded, because {verdict.reason}"
        return bare | {"subject": "", "reason": reason, "unwatched": not data}
    return fields
