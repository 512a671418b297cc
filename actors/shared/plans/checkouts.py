"""Planning in a person's own checkout: locking it, and telling what changed meanwhile."""

import contextlib
import hashlib
import itertools
import os
import time
from collections.abc import Iterator

from devplane.actors.shared.git.run import LIST_IGNORED, Git
from devplane.actors.shared.plans import lock
from devplane.actors.shared.plans.fingerprints import GENERATED_FOLDER, MAX_FILES_SEEN
from devplane.actors.shared.system.stamps import stamp
from devplane.hookclient import planlock
from devplane.schemas.layout import Layout

MAX_FILES = 5_000


def begin(root: str, inspect: list[str], home: Layout) -> None:
    """Beginning again keeps the first fingerprint."""
    before = _state(root, home)
    files = before.get("files") or _fingerprint(root)
    ignored = before["ignored"] if "ignored" in before else _ignored(root)
    at = before.get("at") or time.time()
    lock.engage(root, inspect, home, files=files, ignored=ignored, at=at)


def end(root: str, home: Layout) -> list[str]:
    """Returns what has changed since planning began."""
    state, changed = _state(root, home), list[str]()
    for key, look in (("files", _fingerprint), ("ignored", _ignored)):
        if isinstance(before := state.get(key), dict):
            now = look(root)
            differing = [name for name in {**now, **before} if now.get(name) != before.get(name)]
            changed += [name for name in differing if name not in changed]
    lock.release(root, home)
    return changed


def _fingerprint(root: str) -> dict[str, int | str]:
    """The commit, and each file that differs from it. No file is read into git's store."""
    git = Git(root)
    options = ("--porcelain", "-z", "--no-renames", "--untracked-files=all")
    listing = git.maybe("-c", "core.fsmonitor=false", "--no-optional-locks", "status", *options)
    paths = [entry[3:] for entry in listing.split("\0") if entry][:MAX_FILES]
    return {
        "the commit": git.maybe("rev-parse", "HEAD"),
        **{p: stamp(f"{root}/{p}") or "gone" for p in paths},
    }


def _ignored(root: str) -> dict[str, str]:
    """One digest for each ignored file or folder, since the hook reads this on every call."""
    listing = Git(root).maybe("-c", "core.fsmonitor=false", *LIST_IGNORED)
    entries = [
        entry
        for entry in filter(None, listing.split("\0"))
        if not any(map(GENERATED_FOLDER.fullmatch, entry.split("/")[:-1]))
    ]
    digests = {}
    for entry in entries[:MAX_FILES]:
        paths = itertools.islice(_files(f"{root}/{entry}"), MAX_FILES_SEEN)
        stamps = [(path, stamp(path)) for path in paths]
        digests[entry] = hashlib.sha256(ascii(stamps).encode()).hexdigest()[:12]
    return digests


def _files(path: str) -> Iterator[str]:
    if not path.endswith("/"):
        yield path
        return
    for folder, inner, names in os.walk(path):
        inner[:] = sorted(name for name in inner if not GENERATED_FOLDER.fullmatch(name))
        yield from (f"{folder}/{name}" for name in sorted(names))


def _state(root: str, home: Layout) -> dict[str, object]:
    with contextlib.suppress(OSError, ValueError):
        return planlock.read(root, str(home.root)) or {}
    return {}
