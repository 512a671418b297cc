"""Merging a piece of work into the person's checkout, or changing nothing."""

import os
from collections.abc import Iterator
from pathlib import Path, PurePath
from typing import NamedTuple

from devplane.actors.shared import moves
from devplane.actors.shared.flags import bulk
from devplane.actors.shared.git.run import NO_HOOKS, Git, GitError
from devplane.actors.shared.git.trees import Worktree, is_stale, is_verified
from devplane.actors.shared.projects.repository import require_trust
from devplane.actors.shared.worktrees import submodules
from devplane.schemas.errors import UserError
from devplane.schemas.layout import Layout
from devplane.schemas.work.record import Work

ADDED_FILES = "diff-tree -r -z --name-only --no-renames --diff-filter=A".split()
# Spelled out, since the person's git settings could change each.
MERGE_OPTIONS = "--ff --no-edit --no-autostash --no-squash --commit --no-overwrite-ignore".split()


class Merged(NamedTuple):
    branch: str
    commit: str
    warnings: list[str]


def merge(work: Work, force: bool, home: Layout) -> Merged:
    require_trust(work.repository, home)
    _require_ready(work, force, home)
    git = Git(work.repository, overrides=NO_HOOKS)  # the work may have changed a hook
    branch = git.checked_out()
    _require_base(git, branch, work)
    if _is_known_to_conflict(git, work):
        raise _conflict(work, branch)
    # A true merge would overwrite an ignored file, whatever it is told.
    if inside := next(_in_the_way(git, work), ""):
        raise UserError(
            f"{work.id} would overwrite your own {inside}, so nothing was changed. Move it aside."
        )
    _merge(git, work)
    warnings = list(_follow_submodules(Worktree(work, home, git.environment)))
    if work.checks.verified_tree and git("rev-parse", "HEAD^{tree}") != work.checks.verified_tree:
        warnings.append(
            f"{branch} had moved on, and no check has run on the two together: devplane verify"
        )
    return Merged(branch, git("rev-parse", "HEAD"), warnings)


def _follow_submodules(worktree: Worktree) -> Iterator[str]:
    """Yields what is left for the person to do."""
    work = worktree.work
    for path in (
        submodules.bring_home(worktree.git, work) if Path(work.checkout.worktree).is_dir() else ()
    ):
        yield f"the submodule {path} has new commits that are on no remote. Push them too."
    if any(flag.kind == "submodule_moved" for flag in work.checks.flags):
        yield "a submodule has moved. To follow it: git submodule update --init --recursive"


def _require_ready(work: Work, force: bool, home: Layout) -> None:
    moves.require(work, "apply")
    verified = is_verified(work, home)
    if is_stale(work, verified):
        raise UserError(
            f"{work.id} is stale: it has changed since its checks passed. "
            f"Run `devplane work verify {work.id}`."
        )
    if not verified and not force:
        raise UserError(f"{work.id} is not verified. Add --force to apply its commit regardless.")
    if not force and (
        leaks := [each.path for each in work.checks.flags if each.kind == "secret_added"]
    ):
        raise UserError(
            f"{leaks[0]} seems to hold a secret, which would stay in your history. Have it "
            "removed, or add --force."
        )
    if not force and (large := [f.path for f in work.checks.flags if f.kind == "too_large"]):
        raise UserError(
            f"{large[0]} is too large to go into your history unasked: {bulk.LIMITS}. Have it "
            "removed, or add --force."
        )
    if not force and (
        risky := [each.path for each in work.checks.flags if each.kind == "host_would_run"]
    ):
        raise UserError(
            f"{work.id} changes what your machine may run unasked ({', '.join(risky[:5])}). Read "
            f"`devplane work diff {work.id}`, then add --force."
        )


def _require_base(git: Git, branch: str, work: Work) -> None:
    where = f"{work.repository} is on {'a detached HEAD' if branch == 'HEAD' else branch}"
    if (
        work.checkout.base_branch == "HEAD"
    ):  # with no branch to name, whatever grew from that commit does
        if git.maybe("merge-base", "HEAD", work.checkout.base_commit) != work.checkout.base_commit:
            raise UserError(
                f"{where}, which lacks the commit that the work began from. Switch to "
                f"{work.checkout.base_commit[:10]}, or to a branch that has it."
            )
    elif branch != work.checkout.base_branch:
        raise UserError(f"{where}. Switch to {work.checkout.base_branch}, which the work is for.")


def _in_the_way(git: Git, work: Work) -> Iterator[str]:
    """Untracked files where the work puts a file, or one of that file's folders."""
    added = git(*ADDED_FILES, work.checkout.base_commit, work.checks.commit).split("\0")[:-1]
    folders = {str(folder) for path in added for folder in PurePath(path).parents[:-1]}
    tracked = set(git("ls-files", "-z").split("\0"))
    for path in sorted({*added, *folders} - tracked):
        place = Path(work.repository, path)
        if place.is_symlink() or not place.is_dir():
            yield from [path] if os.path.lexists(place) else ()
        elif path not in folders:  # a file takes this folder's place
            yield from git("ls-files", "-z", "--others", f":(literal){path}/").split("\0")[:-1]


def _is_known_to_conflict(git: Git, work: Work) -> bool:
    """Git before 2.38 can only find that out by merging."""
    trial = "merge-tree", "--write-tree", "HEAD"
    return not git.maybe(*trial, work.checks.commit) and bool(git.maybe(*trial, "HEAD"))


def _conflict(work: Work, branch: str) -> UserError:
    return UserError(
        f"{work.id} conflicts with what is now on {branch}, so nothing was changed. Merge "
        f"{branch} into it in {work.checkout.worktree}, then run `devplane work verify {work.id}`."
    )


def _merge(git: Git, work: Work) -> None:
    def is_merging() -> bool:
        return bool(git.maybe("rev-parse", "--verify", "--quiet", "MERGE_HEAD"))

    if is_merging():
        raise UserError(f"a merge is under way in {work.repository}. Finish or abort it first.")
    try:
        git(
            *git.identity(),
            "merge",
            *MERGE_OPTIONS,
            "-m",
            f"Merge {work.checkout.branch}",
            work.checks.commit,
        )
    except GitError as error:
        remedy = "Commit or stash your own changes first."
        if is_merging():  # it got as far as the files
            unmerged = git("ls-files", "--unmerged")
            git("merge", "--abort")
            if unmerged:
                raise _conflict(work, git.checked_out()) from None
            remedy = "Git could not commit the merge. Mend the cause below, then try again."
        raise UserError(f"nothing was changed. {remedy}\n{error}") from None
