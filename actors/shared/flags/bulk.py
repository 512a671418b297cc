"""A change too large to be meant: a dump, a build, or a store of packages."""

from collections import Counter

from devplane.actors.shared.git.run import Git
from devplane.actors.shared.git.trees import Changes
from devplane.schemas.work.checks import Flag

MAX_FILE_BYTES, MAX_TOTAL_BYTES, MAX_NEW_FILES = 50 * 10**6, 200 * 10**6, 2_000
MAX_FLAGS = 10
OBJECTS = ("--objects", "--no-object-names")  # how rev-list names them for `is_among`


def flags(git: Git, changes: Changes) -> list[Flag]:
    """A file that has only moved does not count."""
    moved = Counter(before.partition(" ")[2] for before, _ in changes.values())
    fresh: dict[str, str] = {}
    for path, blob in ((path, after.split()[1]) for path, (_, after) in changes.items() if after):
        moved[blob] -= 1
        fresh |= {path: blob} if moved[blob] < 0 else {}
    sizes = git.sizes(set(fresh.values()))
    found = [path for path, blob in fresh.items() if sizes.get(blob, 0) > MAX_FILE_BYTES]
    added = [path for path in fresh if not changes[path][0]]
    if len(added) > MAX_NEW_FILES or (not found and sum(sizes.values()) > MAX_TOTAL_BYTES):
        found.append(Counter(path.partition("/")[0] for path in fresh).most_common(1)[0][0])
    return [Flag("too_large", path) for path in found[:MAX_FLAGS]]


def is_among(git: Git, objects: list[str]) -> bool:
    sizes = git.sizes(objects).values()
    is_heavy = max(sizes, default=0) > MAX_FILE_BYTES or sum(sizes) > MAX_TOTAL_BYTES
    return is_heavy or len(objects) > MAX_NEW_FILES
