"""What no commit may hold: a merge that is not resolved, or a link to a place on this machine."""

import os
import re
from collections import defaultdict
from pathlib import Path

from devplane.actors.shared.environment.mapping import Mapping
from devplane.actors.shared.flags.weakening import is_test
from devplane.actors.shared.git.trees import GITLINK, SYMLINK, Changes, UncommittableError, Worktree
from devplane.actors.shared.system.text import some_of

# By what git keeps in its folder meanwhile.
HALTED = {"rebase-merge": "rebase", "rebase-apply": "rebase", "sequencer": "cherry-pick"}
MARKERS = re.compile(rb"^<{7} .*\n(?:.*\n)*?={7}\r?\n(?:.*\n)*?>{7} ", re.MULTILINE)
MAY_CONFLICT = re.compile(r"merge|rebase|cherry-pick|revert|pull")


def require_finished(worktree: Worktree, tree: str, changes: Changes, patch: str) -> None:
    git_dir = Path(worktree.work.checkout.git_dir)
    for name, verb in HALTED.items():
        if (git_dir / name).is_dir():
            raise UncommittableError(
                f"a {verb} is under way. End it with `git {verb} --continue`, or `--abort`."
            )
    marked = _marked(worktree, tree, changes) if "<<<<<<< " in patch else []
    if unresolved := sorted({*_unmerged(worktree), *marked}):
        raise UncommittableError(
            f"a conflict is not resolved in {some_of(unresolved)}. Resolve it, remove its markers, "
            "and run `git add` on each file."
        )
    _require_relative_links(worktree, changes)


def _unmerged(worktree: Worktree) -> list[str]:
    """Those in which git could leave no markers, so that only `git add` tells they are settled."""
    if not worktree.was_staged_to():
        return []
    sides = defaultdict[str, dict[str, str]](dict)
    for line in worktree.git.listed("ls-files", "--unmerged", "-z"):
        details, _, path = line.partition("\t")
        mode, blob, stage = details.split()
        sides[path] |= {stage: blob} if mode.startswith("100") else {}
    data = worktree.git.contents(blob for each in sides.values() for blob in each.values())
    return [
        path
        for path, each in sides.items()
        if not {"2", "3"} <= each.keys() or any(b"\0" in data[b][:8_000] for b in each.values())
    ]


def _marked(worktree: Worktree, tree: str, changes: Changes) -> list[str]:
    git, place = worktree.git, worktree.work.checkout
    asked = "-c", "core.bigFileThreshold=50m", "diff-tree", "-r", "-z", "--name-only", "-G^<{7} "
    paths = git.listed(*asked, place.base_commit, tree)
    has_merged = any(Path(place.git_dir, name).exists() for name in ("MERGE_HEAD", "MERGE_MSG"))
    if not has_merged and not any(
        MAY_CONFLICT.search(how.partition(":")[0]) for _, how in worktree.made_here()
    ):
        # A test or a document may well show markers on purpose.
        paths = [path for path in paths if not is_test(path) and not path.endswith((".md", ".rst"))]
    data = git.contents(
        e.split()[1] for p in paths for e in changes[p] if e and GITLINK not in e[:6]
    )

    def count(entry: str) -> int:
        return len(MARKERS.findall(data.get(entry.partition(" ")[2], b"")))

    return [path for path in paths if count(changes[path][1]) > count(changes[path][0])]


def _require_relative_links(worktree: Worktree, changes: Changes) -> None:
    work = worktree.work
    root, places = (
        work.checkout.worktree,
        (work.repository, str(worktree.layout.worktrees.resolve())),
    )
    links = {path: new.split()[1] for path, (_, new) in changes.items() if new.startswith(SYMLINK)}
    targets, mapping = worktree.git.contents(links.values()), Mapping(dict.fromkeys(places, "here"))
    for path, blob in links.items():
        target = os.fsdecode(targets[blob])
        leaves = os.path.normpath(os.path.join(os.path.dirname(path), target)).startswith(
            ("/", "../")
        )
        if leaves and mapping.path(os.path.join(root, os.path.dirname(path), target)).startswith(
            "here"
        ):
            raise UncommittableError(
                f"{path} is a link to {target}, which only this machine has. Make it a relative "
                "link within the project, or remove it."
            )
