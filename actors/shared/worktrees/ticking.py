"""A task's box is Devplane's to tick, in the commit that lands it."""

import contextlib
import os
import tempfile
from pathlib import Path

from devplane.actors.shared.git.run import Git
from devplane.actors.shared.git.trees import Worktree, set_entries
from devplane.schemas.errors import UserError
from devplane.schemas.work.record import Work


def file_of(work: Work) -> str:
    """The task file, if it lies in the repository."""
    name = work.group.run.file if work.group.run and work.group.task else ""
    return "" if name.startswith("/") else name


def _read(git: Git, tree: str, path: str) -> tuple[str, bytes]:
    """Its mode and its bytes, if it is a plain file."""
    found = git.listed("ls-tree", "-z", tree, "--", f":(literal){path}") if path else []
    mode, _, blob = found[0].partition("\t")[0].split() if found else ("", "", "")
    return (mode, git.contents([blob])[blob]) if mode.startswith("100") else ("", b"")


def with_box_ticked(git: Git, tree: str, work: Work) -> str:
    mode, before = _read(git, tree, path := file_of(work))
    if not mode or not work.group.task:
        return tree
    from devplane.actors.shared.tasks.finding import ticked  # a parser that few runs need

    try:
        after = ticked(before, path, work.group.task.boxes)
    except UserError:  # it has grown past the limits
        return tree
    if after == before:
        return tree
    blob = git("hash-object", "-w", "--no-filters", "--stdin", stdin=os.fsdecode(after))
    with tempfile.TemporaryDirectory() as scratch:
        git = Git(
            git.directory, git.environment, git.overrides | {"GIT_INDEX_FILE": f"{scratch}/i"}
        )
        git("read-tree", tree)
        set_entries(git, {path: f"{mode} {blob}"}, blob)
        return git("write-tree")


def undo_agents_ticks(worktree: Worktree, base: str) -> None:
    """They would conflict with their neighbours', and could hide a task that nobody has done."""
    name, root = file_of(worktree.work), Path(worktree.work.checkout.worktree).resolve()
    if not name or not (path := root / name).is_file() or path.resolve() != path:
        return
    before, now = _read(worktree.git, base, name)[1], path.read_bytes()
    if before and before != now:
        from devplane.actors.shared.tasks.finding import unticked

        with contextlib.suppress(UserError):  # it has grown past the limits
            if (restored := unticked(before, now, name)) != now:
                path.write_bytes(restored)
