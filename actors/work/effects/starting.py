"""The commit from which a piece of work starts, once its turn has come."""

from devplane.actors.shared.branches import merging
from devplane.actors.shared.git import base
from devplane.actors.shared.git.run import NO_HOOKS, Git, terminated
from devplane.actors.shared.git.trees import Worktree
from devplane.actors.shared.system.text import some_of
from devplane.actors.shared.worktrees import commits, workspace
from devplane.schemas.errors import UserError
from devplane.schemas.work.record import Work


def at_its_start(work: Work, environment: dict[str, str]) -> Work:
    """The base as it is now, since it may have waited long, with the work that it comes after."""
    place, git = work.checkout, Git(work.repository, environment, NO_HOOKS)
    if place.adopted:
        return work
    start = place.base_branch != "HEAD" and base.tip_of(git, place.base_branch)
    start, stack = start or place.base_commit, work.group.stack
    if stack:
        start = _stacked(git, work, git("merge-base", "--independent", start, *stack).split())
    return work.with_checkout(base_commit=start)


def landed_part(work: Work, environment: dict[str, str]) -> str:
    """The newest commit beneath it with only the person's code, which alone may run on the host."""
    place, git = work.checkout, Git(work.repository, environment, NO_HOOKS)
    if not work.group.stack:
        return place.base_commit
    tip = "HEAD" if place.base_branch == "HEAD" else base.tip_of(git, place.base_branch)
    return git("merge-base", place.base_commit, tip or "HEAD")


def for_the_host(work: Work, environment: dict[str, str]) -> Work:
    """The work as its worktree is checked out and set up. `catch_up` brings the rest."""
    if not work.terms.sandbox:
        return work
    return work.with_checkout(base_commit=landed_part(work, environment), adopted_commit="")


def catch_up(worktree: Worktree) -> None:
    git, wanted = worktree.git, worktree.work.checkout.first_commit
    if (present := git("rev-parse", "HEAD")) == wanted:
        return
    if paths := terminated(worktree.changes(present, wanted)):
        listed = "--pathspec-from-file=-", "--pathspec-file-nul"
        git("--literal-pathspecs", "restore", "-s", wanted, "-SW", *listed, stdin=paths)
    git("reset", "--quiet", "--soft", wanted)
    workspace.adopt(worktree.work, worktree.layout)


def _stacked(git: Git, work: Work, heads: list[str]) -> str:
    start, labels = heads[0], some_of([each.label for each in work.group.needs])
    for head in heads[1:]:
        if (merged := merging.merge(git, start, head)).conflicts:
            raise UserError(
                f"it comes after {labels}, and with {work.checkout.base_branch} those conflict in "
                f"{some_of(merged.conflicts)}. `devplane work land --all` has that repaired; then "
                f"run `devplane work retry {work.id}`"
            )
        message = f"Merge {labels}, to build on\n"
        start = commits.make(git, merged.tree, [start, head], message, commits.signs(git))
    return start
