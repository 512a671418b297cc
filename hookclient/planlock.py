"""Which checkouts are under the planning lock. One small file each, so it holds with no daemon."""

from devplane.hookclient import leanjson
from devplane.hookclient.engine.model import DIRECTORY, PlanningLock
from devplane.hookclient.engine.paths import Resolver
from devplane.hookclient.rulecache import name_for
from devplane.hookclient.system import read_file


def path_of(root: str, state: str) -> str:
    return f"{state}/planning/{name_for(root)}.json"


def read(root: str, state: str) -> dict[str, object] | None:
    """Raises ValueError or OSError for a file that is there and cannot be read."""
    path = path_of(root, state)
    data = read_file(path)
    if data is None:
        return None
    content = leanjson.loads(data)
    if not isinstance(content, dict) or content.get("root") != root:
        raise ValueError("it names another checkout")
    return content


def find(roots: list[str], state: str, disk: Resolver) -> PlanningLock | None:
    """The lock over the first of these checkouts that has one."""
    if not disk.kind(f"{state}/planning"):
        return None
    for root in roots:
        try:
            if disk.kind(disk.real(f"{state}/planning")) != DIRECTORY:
                raise ValueError("it is not a folder")
            content = read(root, state)
            if content is None and disk.kind(path_of(root, state)):
                raise ValueError("it is a link to nothing")
        except (OSError, ValueError):
            return PlanningLock(root, [], unreadable=True)
        if content:
            return _gate(root, content)
    return None


def _gate(root: str, content: dict[str, object]) -> PlanningLock:
    inspect, paths, ids = (
        list(map(str, listed)) if isinstance(listed, list) else []
        for listed in map(content.get, ("inspect", "credentials", "credential_ids"))
    )
    if not paths:
        return PlanningLock(root, inspect)
    from devplane.hookclient.engine.history import TrackingLock

    return TrackingLock(root, inspect, paths, ids)
