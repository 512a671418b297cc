"""The commit with which a piece of work arrives on its base branch."""

from devplane.actors.shared.branches import merging
from devplane.actors.shared.git.run import Git
from devplane.actors.shared.worktrees import commits
from devplane.schemas.queue import Merge
from devplane.schemas.text import spelled
from devplane.schemas.work.record import Work

MAX_CONFLICTS = 200


def build(git: Git, onto: str, works: list[Work], squashes: bool) -> dict[str, Merge]:
    """Each on the last that merged. Nothing refers to the commits until the branch moves."""
    merges, tree, is_signed = {}, git("rev-parse", f"{onto}^{{tree}}"), commits.signs(git)
    for work in works:
        key, merged = f"{onto} {work.checks.commit}", merging.merge(git, onto, work.checks.commit)
        if merged.conflicts:
            merges[key] = Merge(conflicts=list(map(spelled, merged.conflicts[:MAX_CONFLICTS])))
            continue
        if merged.tree != tree:
            parents = [onto] if squashes else [onto, work.checks.commit]
            message = _squashed(git, onto, work) if squashes else _merged(work)
            onto, tree = commits.make(git, merged.tree, parents, message, is_signed), merged.tree
        merges[key] = Merge(onto, tree)
    return merges


def _merged(work: Work) -> str:
    return commits.message_for(work, commits.MERGED.format(work.title.partition("\n")[0]))


def _squashed(git: Git, onto: str, work: Work) -> str:
    """Whoever wrote the commits that it replaces keeps their credit."""
    log = "log", "--no-merges", "--no-show-signature", "--format=%aN <%aE>"
    authors = dict.fromkeys(git(*log, f"{onto}..{work.checks.commit}", "--").splitlines())
    own = git(*git.identity(), "var", "GIT_AUTHOR_IDENT")
    credit = "".join(f"Co-authored-by: {each}\n" for each in authors if not own.startswith(each))
    return commits.message_for(work, work.title.partition("\n")[0]) + credit
