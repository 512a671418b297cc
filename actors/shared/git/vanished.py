"""Apart from trees.py, so that a list of work does not load git."""

import os

from devplane.schemas.work.record import Work


def has_vanished(work: Work) -> bool:
    """Whether open work has lost its worktree, and has not said so yet."""
    settled = work.phase in ("done", "cancelled") or work.attention == "worktree_lost"
    return bool(work.checkout.git_dir) and not settled and not os.path.isdir(work.checkout.worktree)
