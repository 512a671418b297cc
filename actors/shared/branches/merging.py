"""Merging two commits without touching any checkout."""

import tempfile
from pathlib import Path
from typing import NamedTuple

from devplane.actors.shared.git import base
from devplane.actors.shared.git.run import FALLBACK_IDENTITY, Git

CONFLICTS = 1  # git's exit status


class Merged(NamedTuple):
    tree: str  # with markers, or missing, if there are conflicts
    conflicts: list[str]


def merge(git: Git, ours: str, theirs: str, since: str = "") -> Merged:
    """With `since`, only what `theirs` changes after that commit is taken."""
    if since:  # git has an option for this only from 2.40
        ours = git(*FALLBACK_IDENTITY, "commit-tree", f"{ours}^{{tree}}", "-p", since, "-m", "-")
    if base.version(git.environment.get("PATH", "")) < (2, 38):
        return _in_a_scratch_folder(git, ours, theirs)
    command = "merge-tree", "--write-tree", "-z", "--name-only", "--no-messages", ours, theirs
    status, said = git.tolerating(CONFLICTS, *command)
    tree, *conflicts = said.split("\0")[:-1]
    # A clash between two folders' renames leaves no file in conflict.
    return Merged(tree, conflicts or ["."] * bool(status))


def _in_a_scratch_folder(git: Git, ours: str, theirs: str) -> Merged:
    """Git writes only the files that the merge changes, so the folder can start empty."""
    with tempfile.TemporaryDirectory() as scratch:
        (files := Path(scratch, "files")).mkdir()
        place = {"GIT_DIR": git("rev-parse", "--absolute-git-dir"), "GIT_WORK_TREE": str(files)}
        place["GIT_INDEX_FILE"] = f"{scratch}/index"
        git = Git(files, git.environment, git.overrides | place)
        git("read-tree", ours)
        bases = git("merge-base", "--all", ours, theirs).split()
        if not git.tolerating(CONFLICTS, "merge-recursive", *bases, "--", ours, theirs)[0]:
            return Merged(git("write-tree"), [])
        return Merged("", unmerged(git) or ["."])


def unmerged(git: Git) -> list[str]:
    lines = git.listed("ls-files", "--unmerged", "-z")
    return list(dict.fromkeys(line.partition("\t")[2] for line in lines))


def contains(git: Git, tip: str, commit: str) -> bool:
    return git.maybe("merge-base", tip, commit) == commit


def changed(git: Git, before: str, after: str) -> list[str]:
    return git.listed("diff-tree", "-r", "-z", "--name-only", "--no-renames", before, after)
