"""A repair that gets its way by throwing out what had landed."""

from devplane.actors.shared.git.trees import Worktree
from devplane.schemas.text import spelled
from devplane.schemas.work.checks import Flag

MAX_FLAGS = 20


def flags(worktree: Worktree, tree: str) -> list[Flag]:
    """Mending a clash may bring one old file back. It never brings them all back."""
    work, landing = worktree.work, worktree.work.landing
    for repair in filter(None, [*landing.repairs, landing.mending]):
        if repair.onto and not worktree.git.maybe(
            "rev-list", "-1", f"{work.checkout.base_commit}..{repair.onto}"
        ):
            brought = worktree.changes(repair.before, repair.merged_tree)
            clean = [path for path in brought if spelled(path) not in repair.conflicts]
            if clean and worktree.changes(repair.before, tree).keys().isdisjoint(clean):
                return [Flag("base_undone", path) for path in clean[:MAX_FLAGS]]
    return []
