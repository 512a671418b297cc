"""A copy of the change, with the base branch's tests and check files put back."""

from devplane.actors.shared.flags import weakening
from devplane.actors.shared.git.run import Git
from devplane.actors.shared.git.trees import Worktree, set_entries
from devplane.actors.shared.worktrees import workspace
from devplane.schemas.work.record import Work


def copy_with_base_tests(worktree: Worktree) -> tuple[Work, str]:
    """A stand-in piece of work whose base commit is that copy, and the copy's tree."""
    work = worktree.work
    tree, named = worktree.snapshot(work.checkout.leftovers), weakening.gate_files(worktree)
    changes = worktree.changes(work.checkout.base_commit, tree)
    steering = {
        flag.path
        for flag in weakening.flags(worktree, tree, changes)
        if flag.kind == "check_edited"
    }
    back = {
        path: entries[0]
        for path, entries in changes.items()
        if weakening.is_test(path)
        or path in steering
        or weakening.is_check_file(path, named, entries)
    }
    with worktree.scratch_index() as git:
        git("read-tree", tree)
        set_entries(git, back, work.checkout.base_commit)
        mixed = git("write-tree")
    commit = workspace.make_commit(
        worktree.git, mixed, work.checkout.base_commit, "The base's tests\n"
    )
    folder = f"{work.checkout.worktree}-base-tests"
    return work.with_checkout(worktree=folder, base_commit=commit, branch=""), mixed


def discard(copy: Work, environment: dict[str, str]) -> None:
    Git(copy.repository, environment).maybe(
        "worktree", "remove", "--force", "--force", copy.checkout.worktree
    )
