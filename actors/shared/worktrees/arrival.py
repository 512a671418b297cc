"""The commit with which a piece of work arrives on its base branch."""

from collections.abc import Container

from devplane.actors.shared.branches import found, merging
from devplane.actors.shared.git.run import Git
from devplane.actors.shared.worktrees import commits, ticking
from devplane.schemas.queue import Merge
from devplane.schemas.text import spelled
from devplane.schemas.work.record import Work

MAX_CONFLICTS = 200


def build(
    git: Git, onto: str, works: list[Work], squashes: bool, ticks: Container[str]
) -> dict[str, Merge]:
    """Each on the last that merged. Nothing refers to the commits until the branch moves.

    `ticks` has the ids of the work whose task file may be changed.
    """
    merges, tree, is_signed = {}, git("rev-parse", f"{onto}^{{tree}}"), commits.signs(git)
    held = set[str]()  # the commits that work began from, and that the base is known to have
    for work in works:
        commit, start = work.checks.commit, work.checkout.base_commit
        since = "" if start in held else found.dropped_start(git, work, onto, commit)
        if not since and start not in held and merging.contains(git, onto, start):
            held.add(start)
        key, merged = f"{onto} {commit}", merging.merge(git, onto, commit, since)
        if merged.conflicts:
            merges[key] = Merge(conflicts=list(map(spelled, merged.conflicts[:MAX_CONFLICTS])))
            continue
        is_empty, result = merged.tree == tree, merged.tree
        if work.id in ticks:
            result = ticking.with_box_ticked(git, result, work)
        if result != tree:
            dropped = [*work.landing.dropped, *[since] * bool(since)]
            parents = [onto] if squashes or dropped or is_empty else [onto, commit]
            message = _merged(work) if parents[1:] else _squashed(git, [onto, *dropped], work)
            onto, tree = commits.make(git, result, parents, message, is_signed), result
        merges[key] = Merge(onto, tree)
    return merges


def _merged(work: Work) -> str:
    return commits.message_for(work, commits.MERGED.format(work.title_for_git.partition("\n")[0]))


def _squashed(git: Git, beneath: list[str], work: Work) -> str:
    """Whoever wrote the commits that it replaces keeps their credit."""
    log = "log", "--no-merges", "--ignore-missing", "--no-show-signature", "--format=%aN <%aE>"
    authors = dict.fromkeys(git(*log, work.checks.commit, "--not", *beneath, "--").splitlines())
    own = git(*git.identity(), "var", "GIT_AUTHOR_IDENT")
    credit = "".join(f"Co-authored-by: {each}\n" for each in authors if not own.startswith(each))
    return commits.message_for(work, work.title_for_git.partition("\n")[0]) + credit
