"""Looking at what an agent left: its tree, what deserves a flag, and a reviewer's findings."""

from devplane.actors.shared.flags import bulk, leaks, undoing, unseen, weakening
from devplane.actors.shared.git.trees import UncommittableError, Worktree
from devplane.actors.shared.worktrees import commits, submodules, ticking, unfinished
from devplane.actors.work.admission import specs
from devplane.actors.work.effects import blocked, findings
from devplane.actors.work.machine import events as on
from devplane.schemas.text import spelled
from devplane.schemas.work.checks import Flag

MAX_CHANGED = 2_000


def see(worktree: Worktree) -> on.Seen:
    if worktree.work.checks.only_verifying:  # a person has taken over
        blocked.clear(worktree.work)
    why = blocked.read(worktree.work)
    try:
        if ticking.file_of(worktree.work):
            ticking.undo_agents_ticks(worktree, commits.moved_base(worktree))
        tree = worktree.snapshot(worktree.work.checkout.leftovers, before_gate=True)
        base = commits.moved_base(worktree)
        lagging = submodules.lagging(worktree, worktree.work.checkout, base)
        leftovers = worktree.work.checkout.leftovers | lagging
        work = worktree.work = worktree.work.with_checkout(base_commit=base, leftovers=leftovers)
        if lagging:
            tree = worktree.snapshot(leftovers, before_gate=True)
        changes = worktree.changes(base, tree)
        patch = leaks.patch_of(worktree, tree) if any(new for _, new in changes.values()) else ""
        unfinished.require_finished(worktree, tree, changes, patch)
    except UncommittableError as error:
        return on.Seen("", uncommittable=spelled(str(error)), blocked=why)
    flags = (
        weakening.flags(worktree, tree, changes)
        + unseen.flags(worktree)
        + leaks.flags(worktree, patch, changes)
        + bulk.flags(worktree.git, changes)
        + undoing.flags(worktree, tree)
    )
    spec, root = work.terms.spec, work.checkout.worktree
    if spec and specs.measure(root, spec, []).fingerprint != work.terms.spec_fingerprint:
        flags.append(Flag("spec_differs", spec))
    since_plan = worktree.changes(work.plan.tree, tree) if work.plan.approval else {}
    return on.Seen(
        tree,
        base,
        list(map(spelled, list(changes)[:MAX_CHANGED])),
        [Flag(each.kind, spelled(each.path)) for each in flags],
        "" if work.checks.only_verifying else findings.read(work),
        checkpoints={spelled(p): list(since_plan[p]) for p in list(since_plan)[:MAX_CHANGED]},
        blocked=why,
        lagging=lagging,
    )
