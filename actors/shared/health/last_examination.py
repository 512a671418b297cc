"""The last examination of the hooks and rule files, repeated whenever one of them changes."""

import json
import time
from typing import Any

from devplane.actors.shared.system.stamps import read_cache, stamp, write_cache
from devplane.schemas.layout import Layout
from devplane.schemas.sessions import Session

FORMAT = 1


def kept(home: Layout) -> dict[str, Any]:
    """`items` for the inbox, `limits` by project, and the projects that are `publishing`."""
    cache = read_cache(home.examination)
    return cache if cache.get("format") == FORMAT else {"items": [], "limits": {}}


def refresh(home: Layout, sessions: list[Session], longest: float = float("inf")) -> bool:
    """Returns whether the findings changed. `longest` is how many seconds they may stand."""
    cache = kept(home)
    live = [each for each in sessions if each.state not in ("ended", "lost")]
    folders = {folder for each in live if not each.work_id for folder in (each.project, each.cwd)}
    folders -= {""}
    if (
        0 <= time.time() - cache.get("at", -1e300) < longest
        and "stamps" in cache
        and folders <= set(cache["folders"])
        and all(stamp(path) == before for path, before in cache["stamps"].items())
    ):
        return False
    from devplane.actors.shared.health.examination import examine

    # A project that had a finding is watched until that is mended, though its sessions end.
    folders |= {each["project"] for each in cache["items"] if each["project"]}
    fresh = examine(home, sorted(folders))
    first_seen = {each["id"]: each["at"] for each in cache["items"]}
    for each in fresh["items"]:
        each["at"] = first_seen.get(each["id"], each["at"])
        each["occurrence"] = f"{each['at']} {each['detail']}"  # another error ends a snooze
    write_cache(home, home.examination, fresh | {"format": FORMAT, "at": time.time()})
    return json.dumps(fresh["items"]) != json.dumps(cache["items"])
