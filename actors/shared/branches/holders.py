"""The checkouts that have a branch, and what in them keeps it from moving."""

import os
from collections.abc import Iterator
from functools import cached_property
from pathlib import Path

from devplane.actors.shared.git.run import NO_HOOKS, Git
from devplane.actors.shared.system import folders

# By what git keeps in a checkout's own folder meanwhile.
UNDER_WAY = {
    "rebase-merge": "rebase",
    "rebase-apply": "rebase",
    "MERGE_HEAD": "merge",
    "CHERRY_PICK_HEAD": "cherry-pick",
    "REVERT_HEAD": "revert",
    "sequencer": "cherry-pick",
    "BISECT_START": "bisect",
}
# These detach HEAD, and name the branches that they will come back to or rewrite.
RETURNS_TO = {
    "rebase-merge/head-name": "rebase",
    "rebase-merge/update-refs": "rebase",
    "rebase-apply/head-name": "rebase",
    "BISECT_START": "bisect",
}
ONLY_LOOKING = NO_HOOKS | {"GIT_OPTIONAL_LOCKS": "0"}


def ref_of(branch: str) -> str:
    return branch if branch == "HEAD" else f"refs/heads/{branch}"


def _words(path: Path) -> list[str]:
    try:
        return os.fsdecode(path.read_bytes()).split()
    except (FileNotFoundError, NotADirectoryError):
        return []


class Holder:
    def __init__(self, git: Git) -> None:
        self.git, self.root = git, Path(git.directory)
        self.git_dir = Path(git("rev-parse", "--absolute-git-dir"))

    @cached_property
    def _edited(self) -> set[str]:
        asked = "status --porcelain -z --no-renames --untracked-files=no --ignore-submodules=all"
        return {line[3:] for line in self.git.listed(*asked.split())}

    @cached_property
    def _tracked(self) -> set[str]:
        return set(self.git.listed("ls-files", "-z"))

    def in_the_way(self, paths: list[str]) -> Iterator[str]:
        """The person's own files where these would be written, ignored ones included."""
        files = {*paths}
        wanted = files | {folder for path in paths for folder in folders.parents(path)}
        yield from sorted(p for p in self._edited if p in wanted or folders.is_within(p, files))
        for path in sorted(wanted - self._tracked):
            place = self.root / path
            if place.is_symlink() or not place.is_dir():
                is_replaced = any(each in self._tracked for each in folders.parents(path))
                yield from [path] * (os.path.lexists(place) and not is_replaced)
            elif path in files:  # a file takes this folder's place
                yield from self.git.listed("ls-files", "-z", "--others", f":(literal){path}/")


class Holders:
    """As they are now. Make another to look again."""

    def __init__(self, git: Git, branch: str) -> None:
        self.branch, self._ref = branch, ref_of(branch)
        self._git = Git(git.directory, git.environment, ONLY_LOOKING, git.holding)
        self.common = Path(self._git("rev-parse", "--path-format=absolute", "--git-common-dir"))

    @cached_property
    def all(self) -> list[Holder]:
        git = self._git
        if self.branch == "HEAD":
            return [Holder(git)]
        # The first is the repository's own, which git names wrongly where that is a submodule.
        main, *linked = git("worktree", "list", "--porcelain").split("\n\n")
        is_owner_main = git("rev-parse", "--absolute-git-dir") == str(self.common)
        roots = [
            str(git.directory)
            if block is main and is_owner_main
            else block.partition("\nHEAD ")[0].removeprefix("worktree ")
            for block in (main, *linked)
            if f"branch {self._ref}" in block.split("\n")
        ]
        present = (each for each in roots if os.path.exists(f"{each}/.git"))
        return [Holder(Git(each, git.environment, git.overrides, git.holding)) for each in present]

    @cached_property
    def _busy(self) -> str:
        if self.branch == "HEAD" and (now := self._git.checked_out()) != "HEAD":
            return f"the work is for a detached HEAD, and {self._git.directory} is on {now}"
        for holder in self.all:
            for name, verb in UNDER_WAY.items():
                if (holder.git_dir / name).exists():
                    return f"a {verb} is under way in {holder.root}. Finish or abort it"
        for folder in (self.common, *self.common.glob("worktrees/*")):
            for name, verb in RETURNS_TO.items():
                if {self._ref, self.branch} & {*_words(folder / name)}:
                    marker = " ".join(_words(folder / "gitdir")) or folder
                    where = os.path.dirname(marker)
                    return f"a {verb} of {self.branch} is under way in {where}. Finish or abort it"
        return ""

    def obstacle(self, paths: list[str]) -> str:
        """Why the branch cannot now take a change to these files, or ""."""
        for holder in () if self._busy else self.all:
            for path in holder.in_the_way(paths):
                return (
                    f"it would overwrite your own {path} in {holder.root}. Commit your own "
                    "changes, or move them aside"
                )
        return self._busy
