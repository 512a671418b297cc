"""Bringing the base branch into a worktree, as `git merge` by hand would."""

import os
from pathlib import Path

from devplane.actors.shared.branches import found, merging
from devplane.actors.shared.checks import testnames
from devplane.actors.shared.git import base, ignored
from devplane.actors.shared.git.commons import private_ref
from devplane.actors.shared.git.run import Git, GitError, terminated
from devplane.actors.shared.git.trees import Worktree
from devplane.actors.shared.system import folders
from devplane.actors.shared.worktrees import commits, submodules
from devplane.actors.work.admission.terms import landing_terms
from devplane.actors.work.effects import inspection
from devplane.actors.work.machine import events as on
from devplane.schemas.errors import UserError
from devplane.schemas.text import spelled
from devplane.schemas.work.checks import GateReport
from devplane.schemas.work.record import Work

WRITING = "devplane-merging"  # in its git folder, with the paths that a merge is writing
MAX_OTHERS, MAX_PATHS = 20, 500
# Spelled out, since the person's git settings could change each.
MERGE = (
    "-c rerere.enabled=false merge --no-commit --no-ff --no-autostash --no-squash "
    "--no-verify-signatures --overwrite-ignore"
).split()


def bring_base_in(worktree: Worktree) -> on.BaseMerged:
    git, work = worktree.git, worktree.work
    terms, merge_head = landing_terms(work), Path(work.checkout.git_dir, "MERGE_HEAD")
    onto = merge_head.read_text().split()[0] if merge_head.exists() else ""
    _undo_half_a_merge(worktree, is_whole=bool(onto))
    if not onto or not merging.unmerged(git):  # or else this stage, or a person, has begun already
        owner = Git(work.repository, git.environment)
        if not (onto := base.tip_of(owner, work.checkout.base_branch)):
            raise UserError(f"there is no branch {work.checkout.base_branch} any more")
        _commit(worktree)
        _merge(worktree, onto, merge_head)
    dropped = found.dropped_start(git, worktree.work, onto, "HEAD")
    place, brought = work.checkout, _brought(git, onto, dropped)
    leftovers = {path: each for path, each in place.leftovers.items() if path not in brought}
    included = _still_included(work, brought)
    worktree.work = work.with_checkout(included=included)
    leftovers |= submodules.lagging(worktree, place, onto)
    conflicts, repair = merging.unmerged(git), work.landing.mending
    others = collisions(git, "HEAD", onto, conflicts, repair.report if repair else None)
    tree, before = worktree.snapshot(leftovers), git("rev-parse", "HEAD")
    conflicts = list(map(spelled, conflicts))
    return on.BaseMerged(onto, before, tree, conflicts, others, included, leftovers, terms, dropped)


def _merge(worktree: Worktree, onto: str, merge_head: Path) -> None:
    git = worktree.git
    dropped = found.dropped_start(git, worktree.work, onto, "HEAD")
    _make_way(worktree, brought := _brought(git, onto, dropped))
    (writing := merge_head.with_name(WRITING)).write_bytes(os.fsencode(terminated(brought)))
    try:
        if dropped:  # what the base has lost leaves the worktree too
            git.maybe("update-index", "-q", "--refresh")
            git.tolerating(merging.CONFLICTS, "merge-recursive", dropped, "--", "HEAD", onto)
            merge_head.write_text(f"{onto}\n")
        else:
            git.tolerating(merging.CONFLICTS, *git.identity(), *MERGE, onto)
    except GitError:  # it refused, which a git that is killed does not
        writing.unlink()
        raise
    writing.unlink()


def _undo_half_a_merge(worktree: Worktree, is_whole: bool) -> None:
    """Or the files that a killed git had removed or replaced would be committed as the work's."""
    git, work = worktree.git, worktree.work
    if (writing := Path(work.checkout.git_dir, WRITING)).exists() and not is_whole:
        tree = worktree.snapshot(work.checkout.leftovers)  # a person may have edited it since
        kept = commits.make(git, tree, ["HEAD"], "Half a merge\n")
        git("update-ref", private_ref(work.id, f"half-merged/{kept}"), kept)
        paths, tracked = os.fsdecode(writing.read_bytes()).split("\0")[:-1], git.entries("HEAD")
        for path in paths:
            if not os.path.isdir(file := Path(work.checkout.worktree, path)) or file.is_symlink():
                folders.remove_within(work.checkout.worktree, path)
        git("read-tree", "--reset", "HEAD")
        back = terminated(each for each in paths if each in tracked)
        git("checkout-index", "--force", "--index", "-z", "--stdin", stdin=back)
    writing.unlink(missing_ok=True)


def _commit(worktree: Worktree) -> None:
    """Whatever it holds, verified or not, so that no merge can lose it."""
    seen = inspection.see(worktree)
    if seen.uncommittable:
        raise UserError(f"the base cannot be merged in yet: {seen.uncommittable}")
    worktree.work = worktree.work.with_checks(tree=seen.tree, flags=seen.flags)
    commits.settle(worktree)


def _brought(git: Git, onto: str, dropped: str) -> set[str]:
    return {*merging.changed(git, dropped or git("merge-base", "HEAD", onto), onto)}


def _make_way(worktree: Worktree, brought: set[str]) -> None:
    """What setup made or `include` copied gives way to the base's own file. Nothing else does."""
    git, place = worktree.git, worktree.work.checkout
    tracked = git.entries("HEAD")
    copies = {*place.leftovers, *place.included}
    written = {*ignored.written(worktree), *ignored.edited_includes(worktree)}
    for path in sorted(written & brought - tracked.keys()):
        raise UserError(f"the base would overwrite {place.worktree}/{path}. Move that aside")
    spare = [path for path in brought if folders.is_within(path, copies)]
    for path in (each for each in spare if each not in tracked):
        folders.remove_within(place.worktree, path)
    back = terminated(each for each in spare if each in tracked)
    git("checkout-index", "--force", "--index", "-z", "--stdin", stdin=back)


def _still_included(work: Work, brought: set[str]) -> list[str]:
    """An included path is kept out of every commit, which would delete the base's new file."""
    root, above = work.checkout.worktree, {f for path in brought for f in folders.parents(path)}
    pending, included = list(work.checkout.included), []
    for path in pending:
        if path in above and os.path.isdir(f"{root}/{path}"):
            pending += [f"{path}/{name}" for name in os.listdir(f"{root}/{path}")]
        elif path not in brought:
            included.append(path)
    return included


def collisions(
    git: Git, commit: str, onto: str, conflicts: list[str], report: GateReport | None
) -> list[str]:
    """The titles of what has reached the base since: those behind the trouble, if that is known."""
    start = git("merge-base", commit, onto)
    paths = conflicts or testnames.files_named(report, merging.changed(git, start, onto))
    log = "log", "--first-parent", "--no-show-signature", f"-{MAX_OTHERS}", "--format=%s"
    specs = (f":(literal){path}" for path in paths[:MAX_PATHS])
    subjects = git(*log, f"{start}..{onto}", "--", *specs).splitlines()
    return [spelled(commits.title_in(each))[:200] for each in subjects]
