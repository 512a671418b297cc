"""Making a worktree, and giving it what git leaves out."""

import os
import shlex
import shutil
from pathlib import Path

from devplane.actors.shared.environment import copying, includes
from devplane.actors.shared.environment.variables import Surroundings
from devplane.actors.shared.git import ignored
from devplane.actors.shared.git.run import THOROUGH, Git
from devplane.actors.shared.git.trees import Worktree
from devplane.actors.shared.system import folders
from devplane.actors.shared.worktrees import submodules
from devplane.schemas.layout import Layout
from devplane.schemas.work.checks import Leftover
from devplane.schemas.work.record import Work

# By hand, since git refuses to remove a worktree that it was killed while making.
THROW_AWAY = """\
common=$(git rev-parse --path-format=absolute --git-common-dir) || exit
for left in {path} "$common"/worktrees/*-{id} "$common"/refs/heads/{branch}.lock; do
    [ ! -e "$left" ] || command -p rm -rf "$left" || exit
done
"""
# git-crypt looks for its key in the worktree's own git folder, so that must come before the files.
CHECK_OUT = """\
key=$common/git-crypt
if [ -d "$key" ]; then
    {add} --no-checkout {path} {commit} &&
    ln -s "$key" "$(git -C {path} rev-parse --absolute-git-dir)" &&
    {git} -C {path} checkout --quiet --force
else
    {add} {path} {commit}
fi || exit
"""


def throw_away_command(work: Work) -> str:
    """Shell text that removes what an attempt at a worktree left, before any agent was there."""
    names = {"path": work.checkout.worktree, "id": work.id, "branch": work.checkout.branch}
    return THROW_AWAY.format_map({key: shlex.quote(each) for key, each in names.items()})


def checkout_command(work: Work) -> str:
    """Shell text for the gate actor, since git may run the repository's hooks and filters."""
    place = work.checkout
    git = "git " + " ".join(f"-c {key}={value}" for key, value in THOROUGH.items())
    add = f"{git} worktree add --quiet --force --no-track -B {shlex.quote(place.branch)}"
    text = CHECK_OUT.format(
        git=git, add=add, path=shlex.quote(place.worktree), commit=place.first_commit
    )
    return throw_away_command(work) + text + submodules.fill_command(work)


def adopt(work: Work, layout: Layout) -> str:
    """Note the new worktree's private git folder, and keep a copy of its index."""
    marker = Path(work.checkout.worktree, ".git")  # no agent has been here yet
    link = os.fsdecode(marker.read_bytes()).removeprefix("gitdir: ").removesuffix("\n")
    git_dir = Path(work.checkout.worktree, link).resolve()
    layout.remove(layout.work(work.id) / "index")
    layout.make_folder(layout.work(work.id))
    shutil.copy2(git_dir / "index", layout.work(work.id) / "index")
    return str(git_dir)


def copy_included(worktree: Worktree) -> list[str]:
    """With the person's ignored instructions to agents. Returns all that has been included."""
    work, root = worktree.work, worktree.work.checkout.worktree
    edited = set(filter(ignored.is_newer(worktree), ignored.edited_includes(worktree)))
    stay = [
        path for path in work.checkout.included if any(folders.is_within(e, {path}) for e in edited)
    ]
    for path in set(work.checkout.included) - set(stay):  # the person may have mended their own
        folders.remove_within(root, path)
    return copy_missing(worktree, stay)


def copy_missing(worktree: Worktree, present: list[str]) -> list[str]:
    work = worktree.work
    owner = Git(work.repository, worktree.git.environment)
    paths = includes.chosen(owner, work.terms.include) + includes.instructions(owner)
    copied = copying.bring(folders.outermost(paths), work.repository, work.checkout.worktree)
    return folders.outermost(present + copied)


def own_folder(work: Work) -> Path:
    """For its Python layer. Beside the worktree, since agents may not read Devplane's state."""
    return Path(f"{work.checkout.worktree}-env")


def surroundings(work: Work, given: dict[str, str]) -> Surroundings:
    return Surroundings(given, work.repository, work.checkout.worktree, own_folder(work))


def edited_since_setup_failed(worktree: Worktree) -> set[str]:
    """These are a person's, and must not pass for what the next try of setup makes."""
    place = worktree.work.checkout
    if not place.setup_report:
        return set()
    changes = worktree.changes(place.first_commit, worktree.snapshot(place.leftovers))
    return {*changes, *ignored.written(worktree)}


def setups_leavings(worktree: Worktree, but: set[str]) -> dict[str, Leftover]:
    changes = worktree.changes(worktree.work.checkout.first_commit, worktree.snapshot({}))
    return {path: Leftover("setup", *sides) for path, sides in changes.items() if path not in but}
