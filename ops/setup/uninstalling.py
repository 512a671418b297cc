"""Working out what `uninstall` removes and what it spares, and doing it."""

import contextlib
import os
from collections.abc import Callable
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path

from devplane.actors.shared.checks.pool import room_of
from devplane.actors.shared.git import ignored
from devplane.actors.shared.git.run import Git
from devplane.actors.shared.git.trees import Worktree
from devplane.actors.shared.records.database import reading
from devplane.actors.shared.sandbox import scratch
from devplane.actors.shared.system import folders
from devplane.actors.shared.vendors import connections, hooks, probes
from devplane.actors.shared.vendors.connections import Connection
from devplane.actors.shared.worktrees import kept, removal
from devplane.ops import launcher
from devplane.ops.service import files, lifecycle
from devplane.ops.setup import belongings
from devplane.ops.setup.connecting import take_out
from devplane.schemas.errors import UserError
from devplane.schemas.layout import Layout
from devplane.schemas.stores import YOURS
from devplane.schemas.work.record import Work


@dataclass
class Removal:
    steps: dict[str, Callable[[], object]] = field(default_factory=dict)
    spared: dict[str, str] = field(default_factory=dict)  # what, and why


def take_stock(layout: Layout) -> Removal:
    stock = Removal()
    for each in probes.connected(layout):
        what = f"Devplane's entries in {each.files[0]}"
        if other := _other_launcher(each, layout):
            stock.spared[what] = f"they run {other}, of another state folder"
        else:
            stock.steps[what] = partial(take_out, each, layout)
    for manager in files.present(layout):
        if why := files.NOT_OURS.get(files.state(manager)):
            stock.spared[str(manager.path)] = why
        else:
            stock.steps[str(manager.path)] = partial(lifecycle.remove, manager, layout)
    with reading(layout.database) as reader:
        for work in reader.work("NOT removed"):
            _add_work(work, layout, stock)
    for path in belongings.unrecorded_worktrees(layout):
        stock.spared[str(path)] = "no work has a record of it, so what it holds cannot be told"
    for lease in layout.checkouts.glob("*-*"):
        stock.steps[str(room_of(lease, layout))] = partial(folders.remove, room_of(lease, layout))
    for path in kept.present(layout):
        stock.spared[str(path)] = "it may hold the only copy of finished work"
    drafts = [path for path in layout.plans.glob("*/draft-*") if not layout.plans.is_symlink()]
    for store, paths in belongings.entries(layout).items():
        for path in paths:
            if store is None:
                stock.spared[str(path)] = (
                    "it is yours" if path.name in YOURS else "Devplane did not write it"
                )
            elif path == layout.launcher and not launcher.is_as_written(layout):
                stock.spared[str(path)] = "it has been edited"
            elif path == layout.connections:
                stock.steps[str(path)] = partial(_forget_connections, layout)
            elif path == layout.plans and drafts:
                stock.spared[str(path)] = f"it holds your draft {drafts[0].name}"
            elif theirs := belongings.strangers(path):
                stock.spared |= dict.fromkeys(map(str, theirs), "Devplane did not write it")
                step = partial(belongings.remove_sparing, layout, path, theirs)
                stock.steps[f"Devplane's files in {path}"] = step
            else:
                stock.steps[str(path)] = partial(layout.remove, path)
    return stock


def _other_launcher(connection: Connection, layout: Layout) -> str:
    with contextlib.suppress(UserError):  # `take_out` says why the file cannot be read
        file = hooks.hooks_file(connection.vendor, connection.files[0])
        return hooks.other_launcher(file, layout)
    return ""


def _forget_connections(layout: Layout) -> None:
    if left := [each for each in connections.load(layout) if not _other_launcher(each, layout)]:
        raise UserError(
            f"it says how to restore {left[0].files[0]}. Mend that, then uninstall again."
        )
    layout.remove(layout.connections)


def _add_work(work: Work, layout: Layout, stock: Removal) -> None:
    place, environment = (
        f"{work.checkout.worktree} and the branch {work.checkout.branch}",
        dict(os.environ),
    )
    try:
        if os.path.realpath(work.checkout.worktree) != work.checkout.worktree:
            raise UserError("it has been replaced by a symlink")
        if not work.checkout.git_dir and Path(work.checkout.worktree).exists():
            raise UserError("it was never fully made, so what it holds cannot be told")
        Git(work.repository)("rev-parse", "--git-dir")
        removal.require_nothing_to_lose(work, layout, environment)
        if work.checkout.git_dir and Path(work.checkout.worktree).is_dir():
            for theirs in ignored.written(Worktree(work, layout, environment)):
                raise UserError(f"it holds {theirs}, which git ignores and no commit has")
    except (UserError, OSError) as error:
        stock.spared[place] = str(error).removesuffix(f" {removal.FORCE}")
    else:
        # Its state goes with the store, which spares what is the person's.
        stock.steps[place] = partial(removal.remove, work, layout, environment, with_state=False)


def carry_out(stock: Removal, layout: Layout) -> list[str]:
    removed = []
    for what, step in stock.steps.items():
        try:
            step()
            removed.append(what)
        except (UserError, OSError) as error:
            stock.spared[what] = str(error)
    for each in scratch.leftovers():
        scratch.discard(each)
    for folder in (layout.rooms, layout.kept, layout.worktrees, layout.root):
        with contextlib.suppress(OSError):  # only if it is empty
            folder.rmdir()
    return removed
