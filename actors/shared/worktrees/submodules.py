"""A worktree's submodules. Git leaves them empty, and removes their commits with the worktree."""

import shlex
from collections.abc import Iterator
from pathlib import Path

from devplane.actors.shared.git.run import NO_HOOKS, Git
from devplane.actors.shared.git.trees import GITLINK, Worktree
from devplane.schemas.work.checks import Leftover
from devplane.schemas.work.record import Checkout, Work

# Run in each submodule that the owning checkout has. One that cannot be filled stays empty.
# Its git folder goes where git would put it, so that it is removed with the worktree.
FILL_ONE = """\
unset GIT_DIR
target=$DEVPLANE_WORKTREE/$displaypath
parent=${target%/"$sm_path"}
[ -e "$parent/.git" ] || exit 0
set -- $(git -C "$parent" --literal-pathspecs ls-tree HEAD -- "$sm_path" | cut -f1)
[ "$2" = commit ] || exit 0
store=$(git -C "$parent" rev-parse --absolute-git-dir)/modules/$name || exit 0
mkdir -p "${store%/*}"
if git -c protocol.file.allow=always clone --quiet --no-checkout --origin origin \\
    --separate-git-dir "$store" . "$target" &&
    git -C "$target" checkout --quiet --detach "$3"
then
    git -C "$target" config core.worktree "$target"
    url=$(git config remote.origin.url) && git -C "$target" config remote.origin.url "$url"
else
    rm -rf "$target" "$store"
    mkdir "$target"
fi
exit 0
"""


def fill_command(work: Work) -> str:
    """Shell text for the owning checkout. It copies from there, so it needs no network."""
    return (
        f"[ ! -f .gitmodules ] || DEVPLANE_WORKTREE={shlex.quote(work.checkout.worktree)} "
        f"git submodule foreach --quiet --recursive {shlex.quote(FILL_ONE)} || true"
    )


def lagging(worktree: Worktree, place: Checkout, base: str) -> dict[str, Leftover]:
    """Those that a merge of `base` has moved, added or removed, and that are as they were before.

    Git leaves their folders alone, and a snapshot of those would undo what the base did.
    """
    moved = {
        path: sides
        for path, sides in worktree.changes(place.base_commit, base).items()
        if any(each.startswith(GITLINK) for each in sides)
    }
    if not moved:
        return {}
    others = {path: each for path, each in place.leftovers.items() if path not in moved}
    on_disk, found = worktree.git.entries(worktree.snapshot(others)), {}
    for path, (old, new) in moved.items():
        entry, earlier = on_disk.get(path, ""), place.leftovers.get(path)
        if entry != new and entry in (old, earlier and earlier.after):
            found[path] = Leftover("merge", new, entry)
    return found


def _filled(git: Git) -> Iterator[Path]:
    for line in git.maybe("ls-files", "--stage", "-z").split("\0"):
        folder = Path(git.directory, line.partition("\t")[2])
        if line.startswith(GITLINK) and not folder.is_symlink() and (folder / ".git").exists():
            yield folder
            yield from _filled(Git(folder, git.environment, NO_HOOKS))


def stranded(worktree: Git, work: Work) -> dict[str, list[str]]:
    """By submodule, the commits that neither its remote nor the owning checkout has."""
    found = {}
    for folder in _filled(worktree):
        path = str(folder.relative_to(work.checkout.worktree))
        git, owner = Git(folder, worktree.environment, NO_HOOKS), _owner(worktree, work, path)
        tips = dict.fromkeys(git.maybe("rev-parse", "HEAD", "--branches").split())
        if commits := [
            tip
            for tip in tips
            if git("rev-list", "-1", tip, "--not", "--remotes")
            and not (owner and owner.maybe("cat-file", "-t", tip))
        ]:
            found[path] = commits
    return found


def bring_home(worktree: Git, work: Work) -> list[str]:
    """Copy stranded commits to a branch in the owner's submodules. Returns those submodules."""
    reached = []
    for path, commits in stranded(worktree, work).items():
        if owner := _owner(worktree, work, path):
            source = str(Path(work.checkout.worktree, path))
            branches = [
                f"{commit}:refs/heads/{work.checkout.branch}-{commit[:8]}" for commit in commits
            ]
            owner("fetch", "--quiet", "--no-tags", "--no-recurse-submodules", source, *branches)
            reached.append(path)
    return reached


def _owner(worktree: Git, work: Work, path: str) -> Git | None:
    folder = Path(work.repository, path)
    return Git(folder, worktree.environment, NO_HOOKS) if (folder / ".git").exists() else None
