"""Finding a piece of work on its base branch, however it got there."""

import functools
from collections.abc import Iterator

from devplane.actors.shared.branches import merging
from devplane.actors.shared.git.run import Git
from devplane.actors.shared.system.folders import is_within
from devplane.schemas.text import spelled
from devplane.schemas.work.record import Work

MAX_TRIED = 30  # commits that could be a squash of it
ONE_EACH = "log", "--first-parent", "--reverse", "-z", "--format=%x01%H %T %B", "--name-only"


def bases_of(work: Work) -> list[str]:
    name = work.checkout.base_branch
    return ["HEAD"] if name == "HEAD" else [f"refs/heads/{name}", f"refs/remotes/origin/{name}"]


def tips_of(git: Git, work: Work) -> list[str]:
    """The base's, and its upstream's."""
    tips = (git.resolve(f"{name}^{{commit}}") for name in bases_of(work))
    return list(dict.fromkeys(filter(None, tips)))


def dropped_start(git: Git, work: Work, tip: str, commit: str) -> str:
    """The commit that it began from, if an amend, a rebase or a reset took that off the base.

    A plain merge would bring it back, though it is in nothing that was reviewed.
    """
    start = work.checkout.base_commit
    is_kept = any(merging.contains(git, each, start) for each in (tip, *bases_of(work)[1:]))
    return "" if is_kept or not merging.contains(git, commit, start) else start


def on_base(git: Git, work: Work, commit: str) -> str:
    """The commit that brought it to the base, here or upstream. Or ""."""
    start = work.checkout.base_commit
    tips = [each for each in tips_of(git, work) if start not in (each, commit)]
    return next(filter(None, (in_history(git, start, commit, tip) for tip in tips)), "")


def touches(git: Git, start: str, tip: str, paths: list[str]) -> bool:
    """Whether the base has changed any of these files since, or a file in a folder's place."""
    theirs = {spelled(path) for *_, changed in _history(git, start, tip) for path in changed}
    return any(is_within(path, theirs) for path in paths) or any(
        map(functools.partial(is_within, tops={*paths}), theirs)
    )


def in_history(git: Git, start: str, commit: str, tip: str) -> str:
    if merging.contains(git, tip, commit):
        holders = set(git("rev-list", "--ancestry-path", f"{commit}..{tip}").split()) | {commit}
        line = git("rev-list", "--first-parent", "--reverse", f"{start}..{tip}").split()
        return next((each for each in line if each in holders), commit)
    own = set(merging.changed(git, start, commit))
    untouched, tried, since = set(own), 0, "" if merging.contains(git, tip, start) else start

    def adds_nothing(onto: str, tree: str) -> bool:
        return merging.merge(git, onto, commit, since) == (tree, [])

    for each, tree, message, paths in _history(git, start, tip) if own else ():
        untouched -= paths
        # `git merge --squash` names the commit, which counts whatever was edited or left out.
        if own & paths and f"\ncommit {commit}\n" in message:
            return each
        is_likely = not untouched and own & paths and (tried := tried + 1) <= MAX_TRIED
        if is_likely and adds_nothing(each, tree):
            return each
    # The base may have had some of its changes already.
    is_in = bool(own) and adds_nothing(tip, git("rev-parse", f"{tip}^{{tree}}"))
    return tip if is_in else ""


def _history(git: Git, start: str, tip: str) -> Iterator[tuple[str, str, str, set[str]]]:
    for block in _log(str(git.directory), start, tip):
        head, *paths = block.split("\0")
        commit, tree, message = head.split(" ", 2)
        yield commit, tree, message, {each.removeprefix("\n") for each in paths}


@functools.lru_cache(maxsize=16)
def _log(repository: str, start: str, tip: str) -> list[str]:
    """Much of the open work began at the same commit."""
    asked = *ONE_EACH, "--no-renames", "--no-show-signature", f"{start}..{tip}", "--"
    return ("\0" + Git(repository)(*asked)).split("\0\x01")[1:]
