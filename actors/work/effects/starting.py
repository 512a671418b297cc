"""The commit from which a piece of work starts, once its turn has come."""

from devplane.actors.shared.branches import merging
from devplane.actors.shared.git import base
from devplane.actors.shared.git.run import NO_HOOKS, Git
from devplane.actors.shared.system.text import some_of
from devplane.actors.shared.worktrees import commits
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
