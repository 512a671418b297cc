"""Removing a worktree and its branch, and only when nothing would be lost."""

import os
import re
import subprocess
from pathlib import Path
from typing import NamedTuple

from devplane.actors.shared.branches import found, merging
from devplane.actors.shared.git import ignored
from devplane.actors.shared.git.commons import OWN_BRANCHES, private_ref
from devplane.actors.shared.git.run import Git, scrubbed
from devplane.actors.shared.git.trees import Worktree
from devplane.actors.shared.system import folders
from devplane.actors.shared.system.rebuildable import is_rebuildable
from devplane.actors.shared.system.text import some_of
from devplane.actors.shared.worktrees import kept, submodules, workspace
from devplane.schemas.errors import UserError
from devplane.schemas.layout import Layout
from devplane.schemas.work.record import Work

# Seldom anybody's work, so `finish` does not stop for them. It keeps them for a while instead.
BUILD_FOLDERS = ("dist", "build", "out", "vendor", "_build", "test-results", "playwright-report")
BY_PRODUCT = re.compile(r"\.(log|out|tmp|swp|pid|cache|so|a|dylib)$|(^|/)\.husky/_/")
FORCE = "Add --force to discard it."


def _is_built(folder: str) -> bool:
    return os.path.basename(folder) in BUILD_FOLDERS or is_rebuildable(folder)


def landed_as(git: Git, work: Work, commit: str) -> str:
    """The base's commit that holds this one's changes, or ""."""
    landed = work.landing.landed
    is_known = landed and landed.work_commit == commit and landed.commit
    if landed and is_known and merging.contains(git, found.bases_of(work)[0], landed.commit):
        return landed.commit
    return found.on_base(git, work, commit)


def is_merged(git: Git, work: Work, commit: str) -> bool:
    """Whether the base holds all the commit's changes, or some branch of the user's holds it."""
    if work.pull and commit == work.pull.landed:  # on GitHub, where a squash leaves no trace of it
        return True
    if commit == work.checkout.base_commit or landed_as(git, work, commit):
        return True
    holders = git.maybe("for-each-ref", "--contains", commit, "--format=%(refname)", "refs/heads")
    if any(not ref.startswith(OWN_BRANCHES) for ref in holders.split()):
        return True
    return not merging.changed(git, work.checkout.base_commit, commit)


def require_nothing_to_lose(work: Work, layout: Layout, environment: dict[str, str]) -> None:
    git = Git(work.repository, environment)
    commits = {git.resolve(f"refs/heads/{work.checkout.branch}")}
    if work.checkout.git_dir and Path(work.checkout.worktree).is_dir():
        worktree = Worktree(work, layout, environment)
        head, tree = worktree.git("rev-parse", "HEAD", "HEAD^{tree}").split()
        commits.add(head)
        # A tracked file that changed during a gate of 0.1.0 may have been a person's edit.
        own = {
            path: each
            for path, each in work.checkout.leftovers.items()
            if each.by != "gate" or not each.before
        }
        edited = list(worktree.changes(tree, worktree.snapshot(own, before_gate=True)))
        edited += ignored.edited_includes(worktree)
        written = ignored.surely_written(worktree, _is_built)
        edited += sorted(path for path in written if not BY_PRODUCT.search(path))
        if edited:
            raise UserError(
                f"{work.checkout.worktree} has uncommitted work ({some_of(edited, 3)}). {FORCE}"
            )
        for path, stranded in submodules.stranded(worktree.git, work).items():
            raise UserError(
                f"the submodule {path} has the commit {stranded[0][:10]}, which exists only in "
                f"{work.checkout.worktree}. Push it from there first. {FORCE}"
            )
    if not all(is_merged(git, work, commit) for commit in commits if commit):
        how = "It is waiting to land" if work.landing.is_due else "Land or merge it first"
        raise UserError(
            f"{work.checkout.branch} has work that is not merged into {work.checkout.base_branch}. "
            f"{how}. {FORCE}"
        )


class Removed(NamedTuple):
    is_kept: bool
    is_merged: bool
    landed_as: str


def remove(
    work: Work, layout: Layout, environment: dict[str, str], with_state: bool = True
) -> Removed:
    """Safe to repeat. Git refuses a branch that is checked out elsewhere, and so do we."""
    git, place = Git(work.repository, environment), work.checkout
    if os.path.realpath(place.worktree) != place.worktree:
        raise UserError(
            f"{place.worktree} now leads through a symlink, so it was left alone. Remove the link, "
            "then finish it again."
        )
    if place.git_dir and Path(place.git_dir, "locked").exists():
        raise UserError(f"{place.worktree} is locked. Run `git worktree unlock` on it first.")
    tip = git.resolve(f"refs/heads/{place.branch}")
    last = tip or work.checks.commit
    where = last and landed_as(git, work, last)
    is_safe = bool(where) or not last or is_merged(git, work, last)
    if place.git_dir:
        kept.take(Worktree(work, layout, environment), tip, bool(tip) and is_safe)
    else:
        command = ["/bin/sh", "-c", workspace.throw_away_command(work)]
        if subprocess.call(command, cwd=work.repository, env=scrubbed(environment)):
            raise UserError(f"{place.worktree} could not be removed. Delete it, then try again.")
    git.maybe("branch", "--delete", "--force", place.branch)
    refs = git("for-each-ref", "--format=delete %(refname)", private_ref(work.id))
    git("update-ref", "--stdin", stdin=refs + "\n" * bool(refs))
    folders.remove(workspace.own_folder(work))
    if with_state:
        layout.remove(layout.work(work.id))
    return Removed(kept.prune(work, layout), is_safe, where)
