"""Naming the exact contents of a worktree, without touching the agent's own index."""

import os
import shutil
import tempfile
from pathlib import Path

from devplane.actors.git import Git
from devplane.schemas.errors import UserError
from devplane.schemas.layout import Layout
from devplane.schemas.records import Work


class Worktree:
    def __init__(self, work: Work, layout: Layout, environment: dict[str, str]) -> None:
        self.work, self.index = work, layout.index(work.id)
        # The .git file in the worktree is the agent's to rewrite, so it is not consulted.
        self._place = {"GIT_DIR": work.git_dir, "GIT_WORK_TREE": work.worktree}
        self.git = Git(work.worktree, environment, self._place)

    def snapshot(self, leftovers: dict[str, str]) -> str:
        """The tree of every file that is not ignored, less what setup and gates left behind."""
        if not Path(self.work.worktree).is_dir():
            raise UserError(f"the worktree {self.work.worktree} no longer exists")
        with tempfile.TemporaryDirectory(dir=self.index.parent) as scratch:
            # Git trusts an entry's timestamps only if they are older than the index file's.
            index = shutil.copy2(self.index, Path(scratch, "index"))
            place = {**self._place, "GIT_INDEX_FILE": str(index)}
            git = Git(self.work.worktree, self.git.environment, place)
            git("-c", "core.fsmonitor=false", "add", "--all")
            tree = git("write-tree")
            if not leftovers:
                return tree
            added = self.changes(self.work.base_commit, tree)
            unwanted = [
                path for path, blob in leftovers.items() if self._is_left(added, path, blob)
            ]
            git("update-index", "--force-remove", "-z", "--stdin", stdin="\0".join([*unwanted, ""]))
            return git("write-tree")

    @staticmethod
    def _is_left(added: dict[str, tuple[str, str]], path: str, blob: str) -> bool:
        """A leftover that somebody changed is theirs; an empty `blob` is never committed."""
        status, current = added.get(path, ("", ""))
        return status == "A" and blob in ("", current)

    def changes(self, before: str, after: str) -> dict[str, tuple[str, str]]:
        """Each path that differs, with git's status letter and its new blob."""
        fields = self.git("diff-tree", "-r", "-z", "--no-renames", before, after).split("\0")
        details = [line.split() for line in fields[:-1:2]]
        return {path: (each[4], each[3]) for each, path in zip(details, fields[1::2], strict=True)}


def is_verified(work: Work, layout: Layout) -> bool:
    """Whether the checks passed, and neither the worktree nor the branch has changed since."""
    if not work.passed or not work.commit:
        return False
    try:
        worktree = Worktree(work, layout, dict(os.environ))
        tip = worktree.git("rev-parse", f"refs/heads/{work.branch}^{{tree}}")
        return tip == work.result_tree and worktree.snapshot(work.leftovers) == work.settled_tree
    except (UserError, OSError):
        return False
