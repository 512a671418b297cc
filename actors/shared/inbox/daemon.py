"""Inbox items about the daemon itself. They come from files: the store may be what is down."""

import contextlib
import shlex

from devplane.actors.shared.system import diskspace
from devplane.actors.shared.system.stamps import read_cache
from devplane.broker import locks
from devplane.hookclient.processes import is_stopped
from devplane.schemas.layout import Layout
from devplane.schemas.records import InboxItem

RESTART = "devplane stop && devplane start"


def machine_items(home: Layout) -> list[InboxItem]:
    status, items = read_cache(home.status), []

    def add(name: str, at: float, title: str, detail: str, command: str) -> None:
        item_id, again = f"a-{name}", f"{status.get('pid')} {detail}"
        items.append(
            InboxItem(
                item_id, "actor_down", "critical", at, title, detail, command, occurrence=again
            )
        )

    if diskspace.is_full(home.root):
        detail = "The hooks still decide, but their records may be lost, and work waits for room."
        title, command = (
            f"The disk that holds {home.root} is full",
            f"df -h {shlex.quote(str(home.root))}",
        )
        at = home.root.stat().st_mtime
        items.append(InboxItem("a-disk", "disk_full", "critical", at, title, detail, command))
    with contextlib.suppress(OSError):
        at = home.status.stat().st_mtime
        if not locks.is_held(home.supervisor_lock):  # one that is stopped removes its status
            detail = "The hooks still decide, but nothing is notified, driven or measured."
            add("daemon", at, "The daemon has died", detail, "devplane start")
            return items
        if is_stopped(str(status.get("pid"))):
            detail = "An actor that dies or hangs is not replaced, so work may stand still."
            add("daemon", at, "The supervisor is frozen", detail, f"kill -CONT {status['pid']}")
        for actor in status.get("actors", []):
            if actor["state"] in ("restarting", "crashing"):
                name, log = actor["name"], shlex.quote(str(home.log(actor["name"])))
                detail = f"{actor['detail']}\nIts log is {log}"
                add(name, at, f"The {name} actor is {actor['state']}", detail, RESTART)
        why = home.port_trouble.read_text()
        add("otlp", at, "Telemetry cannot be received", why, "devplane doctor")
    return items
