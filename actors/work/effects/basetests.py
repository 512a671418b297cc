"""A commit of the change, with the base branch's tests and check files put back."""

from devplane.actors.shared.flags import weakening
from devplane.actors.shared.git.commons import private_ref
from devplane.actors.shared.git.trees import Worktree, set_entries
from devplane.actors.shared.worktrees import commits


def commit_with_base_tests(worktree: Worktree) -> tuple[str, str]:
    """That commit, and its tree."""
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
    commit = commits.make(worktree.git, mixed, [work.checkout.base_commit], "The base's tests\n")
    worktree.git("update-ref", private_ref(work.id, "base-tests"), commit)
    return commit, mixed
