"""A change against its base, with the files of both sides at hand."""

import os
import re
from collections.abc import Iterable
from functools import cached_property

from devplane.actors.shared.git.trees import GITLINK, SYMLINK, Changes, Worktree, set_entries

MAX_FILE_BYTES = 2_000_000


class Change:
    def __init__(self, worktree: Worktree, tree: str, base: str = "") -> None:
        self.worktree, self.git, self.tree = worktree, worktree.git, tree
        self.base = base or worktree.work.checkout.base_commit
        self._texts: dict[str, str] = {"": ""}  # by entry

    @cached_property
    def paths(self) -> Changes:
        return self.worktree.changes(self.base, self.tree)

    @cached_property
    def before(self) -> dict[str, str]:
        return self.git.entries(self.base)

    @cached_property
    def after(self) -> dict[str, str]:
        merged = self.before | {path: entry for path, (_, entry) in self.paths.items()}
        return {path: entry for path, entry in merged.items() if entry}

    def texts(self, side: dict[str, str], paths: Iterable[str]) -> dict[str, str]:
        """Of `before` or `after`. What is missing, very large or no plain file reads as ""."""
        entries = {path: side.get(path, "") for path in paths}
        unread = {*entries.values()} - self._texts.keys()
        blobs = {e: e.split()[1] for e in unread if not e.startswith((GITLINK, SYMLINK))}
        sizes = self.git.sizes(blobs.values())
        read = self.git.contents(blob for blob, size in sizes.items() if size <= MAX_FILE_BYTES)
        self._texts |= {e: os.fsdecode(read.get(blobs.get(e, ""), b"")) for e in unread}
        return {path: self._texts[entry] for path, entry in entries.items()}

    def old(self, path: str) -> str:
        return self.texts(self.before, [path])[path]

    def new(self, path: str) -> str:
        return self.texts(self.after, [path])[path]

    def load(self, paths: list[str]) -> None:
        """Both sides in a few calls of git, where `old` and `new` would make some for each."""
        self.texts(self.before, paths)
        self.texts(self.after, paths)

    def added_lines(self, path: str) -> str:
        had = set(self.old(path).splitlines())
        return "\n".join(line for line in self.new(path).splitlines() if line not in had)

    def mentioning(self, word: str) -> list[str]:
        """The base's files that hold this word."""
        said = self.git.maybe("grep", "-I", "-l", "-z", "-w", "-F", "-e", word, self.base, "--")
        return [each.partition(":")[2] for each in re.findall("[^\0]+", said)]

    def entry_for(self, text: str, like: str) -> str:
        blob = self.git("hash-object", "-w", "--no-filters", "--stdin", stdin=text)
        return f"{like.partition(' ')[0]} {blob}"

    def with_entries(self, tree: str, entries: dict[str, str]) -> str:
        """Another tree. An empty entry removes the path."""
        if not entries:
            return tree
        with self.worktree.scratch_index() as git:
            git("read-tree", tree)
            set_entries(git, dict(sorted(entries.items(), key=lambda e: bool(e[1]))), self.base)
            return git("write-tree")
