"""Whether a worktree is as it was when its plan was made, and so whether an approval holds."""

import hashlib
import itertools
import os
import re
from collections.abc import Iterator
from pathlib import Path

from devplane.actors.shared.git.run import LIST_IGNORED
from devplane.actors.shared.git.trees import Worktree
from devplane.actors.shared.system.stamps import stamp
from devplane.broker import locks
from devplane.schemas.errors import UserError
from devplane.schemas.layout import Layout
from devplane.schemas.plans import Surveyed
from devplane.schemas.work.record import Work

MAX_FILES_SEEN = 20_000
GENERATED_FOLDER = re.compile(
    r"\..*|node_modules|__pycache__|venv|env|vendor|target|dist|build|out|coverage|htmlcov"
)


def survey(worktree: Worktree) -> Surveyed:
    """Its files, its branch, and the ignored files outside the usual build folders."""
    work = worktree.work
    tree = worktree.snapshot(work.checkout.leftovers)
    uncommitted = {*ignored_files(worktree), *work.checkout.included}
    stamps = [(path, stamp(f"{work.checkout.worktree}/{path}")) for path in sorted(uncommitted)]
    facts = tree, worktree.tip(), worktree.git.maybe("symbolic-ref", "HEAD"), stamps
    fingerprint = hashlib.sha256(ascii(facts).encode()).hexdigest()
    if fingerprint == work.plan.fingerprint or not work.plan.fingerprint:
        return Surveyed(tree, fingerprint)
    paths = list(worktree.changes(work.plan.tree, tree))
    shown = ", ".join(paths[:5]) + (f" and {len(paths) - 5} more" if len(paths) > 5 else "")
    return Surveyed(tree, fingerprint, shown or "its branch, or a file that git ignores")


def void_because(work: Work, home: Layout, environment: dict[str, str]) -> str:
    """Why an approval that is still on record can no longer start a run, or ""."""
    approved = work.plan.approval
    if not approved or approved.used:
        return ""
    if work.stage in ("idle", "release") and work.attention != "human_step":
        return "the work stopped before its run began"
    if not locks.is_held(home.supervisor_lock):
        return "Devplane stopped before its run began"
    try:
        seen = survey(Worktree(work, home, environment))
    except (UserError, OSError) as error:
        return str(error)
    if seen.fingerprint != approved.fingerprint:
        return f"the worktree changed ({seen.changed})"
    return ""


def without_void_approval(work: Work, home: Layout) -> Work:
    """For showing. The record keeps such an approval until the work next moves."""
    if void_because(work, home, dict(os.environ)):
        return work.with_plan(approval=None)
    return work


def ignored_files(worktree: Worktree) -> Iterator[str]:
    """Those that git ignores, outside the usual build folders."""
    return itertools.islice(_ignored(worktree), MAX_FILES_SEEN)


def _ignored(worktree: Worktree) -> Iterator[str]:
    root = worktree.work.checkout.worktree
    listing = worktree.git.listed(*LIST_IGNORED)
    folders = tuple(entry for entry in listing if entry.endswith("/"))
    for entry in listing:
        nested = any(entry != folder and entry.startswith(folder) for folder in folders)
        if nested or any(map(GENERATED_FOLDER.fullmatch, entry.split("/")[:-1])):
            continue
        if entry not in folders:
            yield entry
        for folder, inner, names in os.walk(Path(root, entry)):
            inner[:] = [name for name in inner if not GENERATED_FOLDER.fullmatch(name)]
            yield from (os.path.relpath(Path(folder, name), root) for name in names)
