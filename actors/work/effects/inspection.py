"""Looking at what an agent left: its tree, what deserves a flag, and a reviewer's findings."""

from devplane.actors.shared.flags import leaks, unseen, weakening
from devplane.actors.shared.git.trees import UncommittableError, Worktree
from devplane.actors.shared.worktrees import workspace
from devplane.actors.work.admission import specs
from devplane.actors.work.effects import findings
from devplane.actors.work.machine import events as on
from devplane.schemas.work.checks import Flag

MAX_CHANGED = 2_000


def see(worktree: Worktree) -> on.Seen:
    work = worktree.work
    try:
        leftovers = workspace.undo_gate(worktree, work.checkout.leftovers)
        tree = worktree.snapshot(leftovers, before_gate=True)
    except UncommittableError as error:
        return on.Seen("", uncommittable=str(error))
    changes = worktree.changes(work.checkout.base_commit, tree)
    flags = (
        weakening.flags(worktree, tree, changes)
        + unseen.flags(worktree)
        + leaks.flags(worktree, tree, changes)
    )
    spec = work.terms.spec
    if (
        spec
        and specs.measure(work.checkout.worktree, spec, []).fingerprint
        != work.terms.spec_fingerprint
    ):
        flags.append(Flag("spec_differs", spec))
    reported = "" if work.checks.only_verifying else findings.read(work)
    since_plan = worktree.changes(work.plan.tree, tree) if work.plan.approval else {}
    checkpoints = {path: list(since_plan[path]) for path in list(since_plan)[:MAX_CHANGED]}
    return on.Seen(
        tree, leftovers, list(changes)[:MAX_CHANGED], flags, reported, checkpoints=checkpoints
    )
