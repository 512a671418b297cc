"""Whether verified work has been edited since, without running git while nothing has moved."""

import contextlib
import os
import zlib

from devplane.actors.shared.system.stamps import read_cache, stamp, write_cache
from devplane.schemas.errors import UserError
from devplane.schemas.layout import Layout
from devplane.schemas.work.record import Work

MAX_NAMES = 100


def is_stale(work: Work, home: Layout) -> bool:
    """For the inbox's words only. Whatever acts on a verdict asks git afresh."""
    path = home.work(work.id) / "stamps.json"
    seen = read_cache(path)
    is_known = seen.get("tree") == work.checks.verified_tree
    names = seen.get("names", []) if is_known else _names(work)
    digest = _digest(work, names)  # before git looks, so that an edit in between shows next time
    if is_known and seen.get("digest") == digest:
        return False
    from devplane.actors.shared.git.trees import is_verified

    if not is_verified(work, home):
        return True
    if names:
        write_cache(
            home, path, {"tree": work.checks.verified_tree, "names": names, "digest": digest}
        )
    return False


def _names(work: Work) -> list[str]:
    """The tree's files, and its folders, whose stamps change when a file is added.

    Of a large tree, only those that the work changed, or the inbox would be slow.
    """
    from devplane.actors.shared.git.run import Git

    with contextlib.suppress(UserError):
        listing = Git(work.repository)("ls-tree", "-r", "-t", "-z", work.checks.verified_tree)
        entries = [each.partition("\t") for each in listing.split("\0") if each]
        if not any(" commit " in kind for kind, _, _ in entries):  # only git sees into a submodule
            names = [name for _, _, name in entries]
            if len(names) > MAX_NAMES:
                names = [
                    each for path in work.checks.changed for each in (path, os.path.dirname(path))
                ]
            return [".", *dict.fromkeys(names)][: MAX_NAMES + 1]
    return []


def _digest(work: Work, names: list[str]) -> int:
    shared = os.path.dirname(os.path.dirname(work.checkout.git_dir))
    paths = [
        f"{work.checkout.git_dir}/index",
        f"{shared}/refs/heads/{work.checkout.branch}",
        f"{shared}/packed-refs",
    ]
    paths += [f"{work.checkout.worktree}/{name}" for name in names]
    return zlib.crc32(repr(list(map(stamp, paths))).encode())
