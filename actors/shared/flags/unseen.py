"""What an agent changed that its own runs can use, but that no commit holds and no gate sees."""

import itertools
import os
import re

from devplane.actors.shared.flags.weakening import SOURCE_FILE
from devplane.actors.shared.git import ignored
from devplane.actors.shared.git.trees import Worktree
from devplane.actors.shared.plans.fingerprints import GENERATED_FOLDER
from devplane.actors.shared.system import folders
from devplane.actors.shared.system.rebuildable import holds_dependencies, is_cache, is_rebuildable
from devplane.schemas.work.checks import Flag

MAX_FLAGS, MAX_NAMED, MAX_SEEN = 50, 20, 20_000
OTHER_SOURCE = re.compile(
    r"\.(h|hpp|sql|css|ya?ml|toml|json|vue|svelte|proto|txt|cfg|ini|conf|csv)$"
)


def _is_generated(folder: str) -> bool:
    return bool(GENERATED_FOLDER.fullmatch(os.path.basename(folder))) or is_rebuildable(folder)


def flags(worktree: Worktree) -> list[Flag]:
    edited = filter(ignored.is_newer(worktree), ignored.edited_includes(worktree))
    found = [Flag("include_edited", path) for path in sorted(edited)]
    for path in sorted(itertools.islice(ignored.surely_written(worktree, _is_generated), MAX_SEEN)):
        if SOURCE_FILE.search(path) or OTHER_SOURCE.search(path):
            found.append(Flag("ignored_source", path))
    return found[:MAX_FLAGS]


def lacking(worktree: Worktree, tree: str) -> list[str]:
    """What the worktree has gained, and a fresh checkout of `tree` would not have."""
    root, is_newer = worktree.work.checkout.worktree, ignored.is_newer(worktree)
    edited = filter(is_newer, ignored.edited_includes(worktree, is_cache))
    found = [f"{path} (included, and edited)" for path in sorted(edited)[: MAX_NAMED // 4]]
    found += _briefly(sorted(itertools.islice(ignored.surely_written(worktree), MAX_SEEN)))
    own = set(worktree.work.checkout.included)
    for path in (each for each in worktree.ignored if each not in own):
        if holds_dependencies(f"{root}/{path}"):
            inner = ignored.files(root, [path], is_cache)
            found += [f"{path}/"] * any(map(is_newer, inner))
    with worktree.scratch_index() as git:
        git("read-tree", tree)
        others = git.listed("ls-files", "-z", "--others", "--exclude-standard", "--directory")
    for path in (
        each for each in others if each.endswith("/") and not is_cache(f"{root}/{each[:-1]}")
    ):
        if all(entry.is_dir() for _, entry in folders.walk(f"{root}/{path}")) and is_newer(path):
            found += [f"{path} (an empty folder)"] * (path != ".devplane/")
    return found[:MAX_NAMED]


def _briefly(paths: list[str]) -> list[str]:
    """Whole folders in place of their files, until they are few enough to read."""
    depth = max((path.count("/") for path in paths), default=0)
    while len(paths) > MAX_NAMED // 2 and depth:
        cut = (path.split("/", depth) for path in paths)
        paths = list(dict.fromkeys("/".join(p[:depth]) + "/" * (len(p) > depth) for p in cut))
        depth -= 1
    return paths
