"""Removing a worktree and its branch, and only when nothing would be lost."""

import os
from pathlib import Path

from devplane.actors.shared.flags import unseen
from devplane.actors.shared.git.run import Git
from devplane.actors.shared.git.trees import Worktree
from devplane.actors.shared.worktrees import submodules
from devplane.schemas.errors import UserError
from devplane.schemas.layout import Layout
from devplane.schemas.work.record import Work


def is_merged(git: Git, work: Work, commit: str) -> bool:
    """Whether some branch of the user's holds the commit, or the base holds all its changes."""
    if work.pull and commit == work.pull.landed:  # on GitHub, where a squash leaves no trace of it
        return True
    holders = git.maybe(
        "for-each-ref", "--contains", commit, "--format=%(refname)", "refs/heads", "refs/remotes"
    )
    bases = [
        f"refs/heads/{work.checkout.base_branch}",
        f"refs/remotes/origin/{work.checkout.base_branch}",
    ]
    if work.checkout.base_branch == "HEAD":  # it began on a detached HEAD, and is applied to one
        bases = ["HEAD"]
    if commit == work.checkout.base_commit or any(
        (ref.startswith("refs/heads/") and not ref.startswith("refs/heads/devplane/"))
        or ref in bases
        for ref in holders.split()
    ):
        return True
    # After a squash or a rebase, merging it again would change nothing.
    trees = (
        (
            git.maybe("merge-tree", "--write-tree", base, commit),
            git.maybe("rev-parse", f"{base}^{{tree}}"),
        )
        for base in bases
    )
    return any(merged and merged == tree for merged, tree in trees)


def require_nothing_to_lose(work: Work, layout: Layout, environment: dict[str, str]) -> None:
    git, force = Git(work.repository, environment), "Add --force to throw it away."
    commits = {git.maybe("rev-parse", "--verify", "--quiet", f"refs/heads/{work.checkout.branch}")}
    if work.checkout.git_dir and Path(work.checkout.worktree).is_dir():
        worktree = Worktree(work, layout, environment)
        commits.add(worktree.git("rev-parse", "HEAD"))
        # A tracked file that changed during a gate may have been a person's edit.
        own = {
            path: each
            for path, each in work.checkout.leftovers.items()
            if each.by == "setup" or not each.before
        }
        edited = list(worktree.changes("HEAD", worktree.snapshot(own, before_gate=True)))
        edited += unseen.edited_includes(work)
        edited += unseen.written(worktree)
        if edited:
            raise UserError(
                f"{work.checkout.worktree} has uncommitted work ({', '.join(edited[:3])}). {force}"
            )
        for path, stranded in submodules.stranded(worktree.git, work).items():
            raise UserError(
                f"the submodule {path} has the commit {stranded[0][:10]}, which exists only in "
                f"{work.checkout.worktree}. Push it from there first. {force}"
            )
    if not all(is_merged(git, work, commit) for commit in commits if commit):
        raise UserError(
            f"{work.checkout.branch} has work that is not merged into {work.checkout.base_branch}. "
            f"Merge it first. {force}"
        )


def remove(work: Work, layout: Layout, environment: dict[str, str]) -> None:
    """Safe to repeat. Git refuses a branch that is checked out elsewhere, and so do we."""
    git = Git(work.repository, environment)
    listed = git("worktree", "list", "--porcelain").split("\n")
    if os.path.realpath(work.checkout.worktree) != work.checkout.worktree:
        raise UserError(
            f"{work.checkout.worktree} now leads through a symlink, so it was left alone. Remove "
            "the link, then finish it again."
        )
    if f"worktree {work.checkout.worktree}" in listed:
        git("worktree", "remove", "--force", work.checkout.worktree)
    git.maybe("branch", "--delete", "--force", work.checkout.branch)
    layout.remove(layout.work(work.id))
