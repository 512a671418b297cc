"""What a piece of work changes, as a patch."""

import os
from pathlib import Path

from devplane.actors.git import Git
from devplane.actors.trees import Worktree
from devplane.schemas.errors import UserError
from devplane.schemas.layout import Layout
from devplane.schemas.work import Work


def work_diff(item: Work, layout: Layout) -> str:
    """Uncommitted and new files included. Flagged files come first."""
    if item.git_dir and Path(item.worktree).is_dir():
        tree = Worktree(item, layout, dict(os.environ)).snapshot(item.leftovers)
    elif not (tree := item.commit):
        raise UserError(f"{item.id} has no worktree and no commit, so there is nothing to show")
    git, flagged = (
        Git(item.repository),
        dict.fromkeys(flag.path for flag in item.flags if flag.path != "."),
    )
    compare = ("diff-tree", "-p", "-M", "--no-textconv", item.base_commit, tree, "--")
    first = git(*compare, *(f":(literal){path}" for path in flagged)) if flagged else ""
    rest = git(*compare, *(f":(exclude,literal){path}" for path in flagged))
    text = "\n".join(filter(None, [first, rest]))
    return text.encode("utf-8", "surrogateescape").decode("utf-8", "replace")
