"""Naming the exact contents of a worktree, without trusting the agent's own index."""

import contextlib
import os
import shutil
import tempfile
from collections.abc import Iterator
from functools import cached_property
from pathlib import Path

from devplane.actors.shared.git import filters, nested
from devplane.actors.shared.git.run import (
    LIST_IGNORED,
    NO_HOOKS,
    UNHOOKED,
    Git,
    GitError,
    configured,
    faithful,
    terminated,
)
from devplane.actors.shared.system.folders import is_within, outermost
from devplane.hookclient.system import read_file
from devplane.schemas.errors import UserError
from devplane.schemas.layout import Layout
from devplane.schemas.work.checks import Leftover
from devplane.schemas.work.notes import NOTE_FILES
from devplane.schemas.work.record import Work

GITLINK, SYMLINK, NO_FILE = "160000", "120000", "000000"
MAX_LOG_BYTES = 20_000_000
Changes = dict[str, tuple[str, str]]  # by path, its entry before and after


class UncommittableError(UserError):
    """The worktree holds something that no commit could reproduce."""


class Worktree:
    def __init__(self, work: Work, layout: Layout, environment: dict[str, str]) -> None:
        self.work, self.index = work, layout.work(work.id) / "index"
        # The .git file in the worktree is the agent's to rewrite, so it is not consulted.
        place = {"GIT_DIR": work.checkout.git_dir, "GIT_WORK_TREE": work.checkout.worktree}
        owner = Git(work.repository, environment)
        is_confined = work.terms.sandbox and os.path.isdir(work.repository)
        self._programs = filters.from_own_checkout(owner) if is_confined else {}
        place |= faithful(Path(work.checkout.worktree, ".git"), self._programs)
        self.git, self.layout = Git(work.checkout.worktree, environment, place), layout

    @contextlib.contextmanager
    def scratch_index(self) -> Iterator[Git]:
        """Git with a copy of the index as it was checked out."""
        with tempfile.TemporaryDirectory(dir=self.index.parent) as scratch:
            # Git trusts an entry's timestamps only if they are older than the index file's.
            index = shutil.copy2(self.index, Path(scratch, "index"))
            overrides = {**self.git.overrides, "GIT_INDEX_FILE": str(index)}
            yield Git(self.work.checkout.worktree, self.git.environment, overrides)

    def snapshot(self, leftovers: dict[str, Leftover], before_gate: bool = False) -> str:
        """The tree of every file that is not ignored, less included files and `leftovers`."""
        if not Path(self.work.checkout.worktree).is_dir():
            raise UserError(f"its worktree {self.work.checkout.worktree} has vanished")
        if (
            self.work.terms.sandbox
            and self.work.checkout.prepared
            and (planted := nested.planted(self.work, self.layout))
        ):
            raise UncommittableError(f"{planted[0]} is a git repository of its own. Remove it.")
        never = {*self.work.checkout.included, *NOTE_FILES}
        root = Path(self.work.checkout.worktree)
        with self.scratch_index() as git:
            try:
                if self.work.terms.sandbox:
                    _settle_submodules(git)
                git("add", "--all")
            except GitError as error:
                raise UncommittableError(str(error)) from None
            found, _ = _entries(git)
            is_plain = not leftovers and not self.was_staged_to()
            staged, sparse = ({}, []) if is_plain else _entries(self.git)
            # An ignored file that was added on purpose belongs to the work.
            forced = [
                path
                for path in staged.keys() - found.keys()
                if not is_within(path, never) and (root / path).is_file()
            ]
            if forced:
                git("update-index", "--add", "-z", "--stdin", stdin=terminated(forced))
            # What a sparse checkout leaves off the disk has not been deleted.
            back = {path: staged[path] for path in sparse if not os.path.lexists(root / path)}
            tops = tuple(never)
            back |= {p: "" for p in found if p.startswith(tops) and is_within(p, never)}
            # An ignored file that git was told to stop tracking leaves the commit.
            if staged and (untracked := found.keys() - staged.keys() - back.keys() - {*leftovers}):
                back |= dict.fromkeys(git.ignored_among(untracked, "--no-index"), "")
            for path, leftover in leftovers.items():
                # `git add -A` stages a submodule that lags behind a merge, which nobody means.
                is_lag = leftover.by == "merge" and leftover.after.startswith(GITLINK)
                is_meant = staged.get(path, "") == leftover.after and not is_lag
                if found.get(path, "") == leftover.after and not is_meant:
                    back[path] = leftover.before
            set_entries(git, back, self.work.checkout.base_commit)
            self._require_clean_submodules(found, back, before_gate)
            return git("write-tree")

    def is_as_verified(self) -> bool:
        place = self.work.checkout
        tip = self.git("rev-parse", f"refs/heads/{place.branch}^{{tree}}")
        return tip == self.work.checks.verified_tree == self.snapshot(place.leftovers)

    def was_staged_to(self) -> bool:
        try:
            return Path(self.work.checkout.git_dir, "index").read_bytes() != self.index.read_bytes()
        except OSError:
            return True

    def _require_clean_submodules(
        self, found: dict[str, str], back: dict[str, str], strict: bool
    ) -> None:
        for path, entry in found.items():
            folder = Path(self.work.checkout.worktree, path)
            if not entry.startswith(GITLINK) or path in back or not (folder / ".git").exists():
                continue
            if self.work.terms.sandbox and self.work.checkout.prepared:  # it may be new since
                if f"{folder}/.git" not in nested.known(self.work, self.layout):
                    raise UncommittableError(f"{folder} is a git repository of its own. Remove it.")
            declared = self.git.maybe("config", "--file", ".gitmodules", "--get-regexp", r"\.path$")
            if strict and path not in [
                line.partition(".path ")[2] for line in declared.split("\n")
            ]:
                raise UncommittableError(
                    f"{path} is a git repository of its own, so its files cannot be committed. "
                    f"Remove {path}/.git."
                )
            if self._has_changes(folder, strict):
                raise UncommittableError(
                    f"the submodule {path} has changes, which a commit of this repository cannot "
                    "hold. Commit them in the submodule, or undo them."
                )

    def _has_changes(self, submodule: Path, strict: bool) -> bool:
        """A running agent could swap its `.git` for one whose settings name programs.

        So git is told which to use. Only a `strict` look comes while the agent is held still.
        """
        status = "status", "--porcelain", "--untracked-files=" + ("normal" if strict else "no")
        if not self.work.terms.sandbox:
            return bool(Git(submodule, self.git.environment, NO_HOOKS)(*status))
        own = nested.out_of_reach(submodule, self.work)
        if not own and not strict:
            return False
        place = {"GIT_DIR": own or f"{submodule}/.git", "GIT_WORK_TREE": str(submodule)}
        git = Git(submodule, self.git.environment, place | configured(UNHOOKED | self._programs))
        known = nested.known(self.work, self.layout)
        return bool(git(*status, "--ignore-submodules=dirty")) or any(
            self._has_changes(submodule / path, strict)
            for path in _submodules(git)
            if f"{submodule}/{path}/.git" in known
        )

    def changes(self, before: str, after: str) -> Changes:
        if before == after:
            return {}
        fields = self.git.once("diff-tree", "-r", "-z", "--no-renames", before, after).split("\0")
        changes = {}
        for line, path in zip(fields[:-1:2], fields[1::2], strict=True):
            old_mode, new_mode, old, new, _ = line[1:].split()
            changes[path] = _entry(old_mode, old), _entry(new_mode, new)
        return changes

    @cached_property
    def ignored(self) -> list[str]:
        """Each ignored file or folder that is in no ignored folder, when this was first asked."""
        return outermost([each.rstrip("/") for each in self.git.listed(*LIST_IGNORED)])

    def made_here(self) -> list[tuple[str, str]]:
        """Each commit that its HEAD has been at, with git's word on how it got there."""
        log = read_file(f"{self.work.checkout.git_dir}/logs/HEAD", MAX_LOG_BYTES) or b""
        lines = (line.partition("\t") for line in os.fsdecode(log).split("\n"))
        return [(head.split()[1], how) for head, _, how in lines if " " in head]

    def tip(self) -> str:
        return self.git.resolve(f"refs/heads/{self.work.checkout.branch}")


def _entry(mode: str, blob: str) -> str:
    return "" if mode == NO_FILE else f"{mode} {blob}"


def _entries(git: Git) -> tuple[dict[str, str], list[str]]:
    """An index's entries, and the paths that a sparse checkout has marked."""
    lines = [line.partition("\t") for line in git.listed("ls-files", "--stage", "-t", "-z")]
    entries = {path: details[2:].rpartition(" ")[0] for details, _, path in lines}
    return entries, [path for details, _, path in lines if details[0] == "S"]


def _submodules(git: Git) -> list[str]:
    return [path for path, entry in _entries(git)[0].items() if entry.startswith(GITLINK)]


def _settle_submodules(git: Git) -> None:
    """Record where each stands, so that `git add` does not run `git status` inside it."""
    if paths := _submodules(git):
        git("update-index", "--remove", "-z", "--stdin", stdin=terminated(paths))
        left = terminated(_submodules(git))
        git("update-index", "--assume-unchanged", "-z", "--stdin", stdin=left)


def set_entries(git: Git, entries: dict[str, str], any_hash: str) -> None:
    """Change the index that `git` uses. An empty entry removes the path."""
    absent = f"0 {'0' * len(any_hash)}"
    if entries:
        lines = [f"{entry or absent}\t{path}" for path, entry in entries.items()]
        git("update-index", "-z", "--index-info", stdin=terminated(lines))


def is_verified(work: Work, layout: Layout) -> bool:
    """Whether the checks passed, and neither the worktree nor the branch has changed since."""
    if (
        not work.checks.commit
        or not work.checks.verified_tree
        or work.checks.verified_tree != work.checks.tree
    ):
        return False
    if work.removed:
        return True
    try:
        return Worktree(work, layout, dict(os.environ)).is_as_verified()
    except (UserError, OSError):
        return False


def is_stale(work: Work, verified: bool | None) -> bool:
    """Whether it was verified once, and is known not to be now."""
    return (
        bool(work.checks.verified_tree and work.checks.commit)
        and verified is False
        and not work.active
    )
