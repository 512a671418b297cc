"""Whether a worktree is as it was when its plan was made."""

import hashlib
import itertools

from devplane.actors.trees import Worktree
from devplane.actors.watching.stamps import stamp
from devplane.actors.work import events as on
from devplane.actors.work import unseen


def survey(worktree: Worktree) -> on.Surveyed:
    """Its files, its branch, and the ignored files outside the usual build folders."""
    work = worktree.work
    tree = worktree.snapshot(work.leftovers)
    uncommitted = {
        *itertools.islice(unseen.ignored(worktree), unseen.MAX_FILES_SEEN),
        *work.included,
    }
    stamps = [(path, stamp(f"{work.worktree}/{path}")) for path in sorted(uncommitted)]
    facts = tree, worktree.tip(), worktree.git.maybe("symbolic-ref", "HEAD"), stamps
    fingerprint = hashlib.sha256(ascii(facts).encode()).hexdigest()
    if fingerprint == work.plan.fingerprint or not work.plan.fingerprint:
        return on.Surveyed(tree, fingerprint)
    paths = list(worktree.changes(work.plan.tree, tree))
    shown = ", ".join(paths[:5]) + f" and {len(paths) - 5} more" * (len(paths) > 5)
    return on.Surveyed(tree, fingerprint, shown or "its branch, or a file that git ignores")
