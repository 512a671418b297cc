"""Moving a branch by compare-and-swap, with the files of each checkout that has it.

It runs in a process of its own, which outlives the daemon and takes no signal but SIGKILL. The
files go first, then the ref, then the index. So after even that signal the ref tells which way
`settle` must go.
"""

import contextlib
import json
import os
import shutil
import signal
import subprocess
import sys
import tempfile
import time
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

from devplane.actors.shared.branches import merging
from devplane.actors.shared.branches.holders import Holder, Holders, ref_of
from devplane.actors.shared.git.base import LANDING
from devplane.actors.shared.git.run import NO_HOOKS, Git, KilledError, terminated
from devplane.actors.shared.system import folders
from devplane.broker.interpreter import PYTHON
from devplane.schemas.errors import UserError

DRAFT = "devplane-landing"  # the index to be. Our index.lock is a link to it, and so is known.
WRITING = "devplane-landing-files"  # exists from when the first file may have been written
LOCK_SECONDS, LOOK_SECONDS = 3, 0.05
FOLLOW = "-c", "submodule.recurse=false", "read-tree", "-m"


class Order(NamedTuple):
    repository: str
    branch: str
    old: str
    new: str
    what: str  # for the reflog. With none, an earlier attempt is only settled.


def carry_out(order: Order, environment: dict[str, str], lock: int) -> str:
    """Returns why the branch did not move, if that is known. `has_moved` has the last word.

    Every process of the attempt holds `lock`, so whoever gets it knows that none is left.
    """
    said = subprocess.run(
        [*PYTHON, "-m", __name__],
        input=json.dumps([order, environment, lock]).encode(),
        stdout=subprocess.PIPE,
        cwd="/",
        pass_fds=[lock],
        start_new_session=True,
    ).stdout
    if not said:
        raise InterruptedError(f"the process that moves {order.branch} was killed")
    return str(json.loads(said))


def has_moved(git: Git, branch: str, new: str) -> bool:
    """Also if the person has rewritten the branch since."""
    logged = git.maybe("rev-list", "--walk-reflogs", "--max-count=1000", ref_of(branch), "--")
    return new in logged or merging.contains(git, ref_of(branch), new)


def _move(git: Git, order: Order) -> str:
    holders, paths = Holders(git, order.branch), merging.changed(git, order.old, order.new)
    for holder in holders.all:
        _lock(holder)
    locked, holders = {each.git_dir for each in holders.all}, Holders(git, order.branch)
    if _tip(git, order) != order.old or locked != {each.git_dir for each in holders.all}:
        return ""  # the person was quicker
    if why := holders.obstacle(paths):
        return why
    drafts = [_draft(holder) for holder in holders.all]
    for draft in drafts:
        draft(*FOLLOW, "-u", "--dry-run", order.old, order.new)
    for holder, draft in zip(holders.all, drafts, strict=True):
        (holder.git_dir / WRITING).touch()
        draft(*FOLLOW, "-u", order.old, order.new)
    # From a checkout that has the branch, so that its HEAD's log has the move too.
    swap = "update-ref", "--no-deref", "--create-reflog", "-m", f"{LANDING} {order.what}"
    next((each.git for each in holders.all), git)(*swap, ref_of(order.branch), order.new, order.old)
    return ""


def _tip(git: Git, order: Order) -> str:
    return git.resolve(ref_of(order.branch))


def _has_lock(git_dir: Path) -> bool:
    return (lock := git_dir / "index.lock").is_symlink() and os.readlink(lock) == DRAFT


def _lock(holder: Holder) -> None:
    """As git does, which keeps the person from committing or switching meanwhile."""
    lock, deadline = holder.git_dir / "index.lock", time.monotonic() + LOCK_SECONDS
    while time.monotonic() < deadline:
        with contextlib.suppress(FileExistsError):
            return lock.symlink_to(DRAFT)
        time.sleep(LOOK_SECONDS)
    raise UserError(f"another git is at work in {holder.root}. If none is, remove {lock}")


def _draft(holder: Holder) -> Git:
    index = shutil.copy2(holder.git_dir / "index", holder.git_dir / DRAFT)
    git = replace(holder.git, overrides=NO_HOOKS | {"GIT_INDEX_FILE": str(index)})
    git.maybe("update-index", "-q", "--ignore-submodules", "--refresh")
    return git


def _settle(git: Git, order: Order) -> None:
    """Leave each checkout wholly before the move or wholly after it, and unlocked."""
    holders, tip = Holders(git, order.branch), _tip(git, order)
    folders_of_git = [holders.common, *holders.common.glob("worktrees/*")]
    try:
        for holder in (each for each in holders.all if (each.git_dir / WRITING).exists()):
            (holder.git_dir / f"{DRAFT}.lock").unlink(missing_ok=True)
            if tip != order.new:
                _put_back(holder, order)
            elif not _has_lock(holder.git_dir):  # the person removed it, and may have staged more
                _lock(holder)
                _draft(holder)(*FOLLOW, "-i", order.old, order.new)
            if tip == order.new and (holder.git_dir / DRAFT).exists():
                os.rename(holder.git_dir / DRAFT, holder.git_dir / "index")
    except KilledError:
        folders_of_git = []  # the marks stay, so that the next attempt goes on from here
        raise
    finally:
        for git_dir in folders_of_git:
            is_ours = _has_lock(git_dir)
            if is_ours or git_dir in {each.git_dir for each in holders.all}:
                _clear(git_dir, is_ours)


def _clear(git_dir: Path, has_lock: bool) -> None:
    for name in (WRITING, f"{DRAFT}.lock", DRAFT, *["index.lock"] * has_lock):
        (git_dir / name).unlink(missing_ok=True)


def _put_back(holder: Holder, order: Order) -> None:
    """Only the files that are as the move left them. Any other, a person has edited since."""
    git, paths = holder.git, merging.changed(holder.git, order.old, order.new)
    now, new = git.entries("HEAD"), git.entries(order.new)
    with tempfile.TemporaryDirectory() as scratch:
        own = replace(git, overrides=NO_HOOKS | {"GIT_INDEX_FILE": f"{scratch}/index"})
        present = [
            p for p in paths if (holder.root / p).is_file() or (holder.root / p).is_symlink()
        ]
        own("update-index", "--add", "-z", "--stdin", stdin=terminated(present))
        found = own.entries(own("write-tree"))

    def is_ours(path: str) -> bool:
        if path not in found:
            return True
        blobs = [each.get(path, " ").split(" ")[1] for each in (found, new)]
        data = git.contents(filter(None, blobs))
        return blobs[1] in data and data[blobs[1]].startswith(data[blobs[0]])  # whole, or cut short

    ours = [path for path in paths if found.get(path) != now.get(path) and is_ours(path)]
    for path in (each for each in ours if each in found):
        folders.remove_within(holder.root, path)
    for folder in sorted({f for path in ours for f in folders.parents(path)}, reverse=True):
        with contextlib.suppress(OSError):
            os.rmdir(holder.root / folder)
    git.maybe("checkout-index", "-z", "--stdin", stdin=terminated(p for p in ours if p in now))


def _clear_dead_ref_locks(git: Git, order: Order) -> None:
    """A git that lives holds these for a moment only."""
    holders = Holders(git, order.branch)
    locks = [each.git_dir / "HEAD.lock" for each in holders.all]
    locks.append(holders.common / f"{ref_of(order.branch)}.lock")
    deadline = time.monotonic() + LOCK_SECONDS
    while (locks := list(filter(Path.exists, locks))) and time.monotonic() < deadline:
        time.sleep(LOOK_SECONDS)
    for lock in locks:
        if lock.read_text().strip() in ("", order.new):
            lock.unlink()


def _run(order: Order, git: Git) -> str:
    try:
        try:
            if order.what:
                return _move(git, order)
            _clear_dead_ref_locks(git, order)
            return ""
        finally:
            _settle(git, order)
    except KilledError:
        sys.exit(1)  # with no answer, so that the attempt is settled as one that was cut short
    except (UserError, OSError) as error:
        return str(error)


if __name__ == "__main__":
    signal.pthread_sigmask(signal.SIG_BLOCK, {signal.SIGTERM, signal.SIGINT, signal.SIGHUP})
    fields, variables, held = json.load(sys.stdin)
    if not os.fork():  # so that it is nobody's child
        print(json.dumps(_run(Order(*fields), Git(fields[0], variables, NO_HOOKS, (held,)))))
