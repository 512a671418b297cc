"""Holding work at rest against its base: whether a person has merged it, or it now conflicts."""

import os
import time

from devplane.actors.shared.branches import found, merging
from devplane.actors.shared.git.run import NO_HOOKS, Git
from devplane.actors.shared.git.trees import is_stale, is_verified
from devplane.actors.shared.worktrees import removal
from devplane.actors.shared.worktrees.arrival import MAX_CONFLICTS
from devplane.actors.work.machine import events as on
from devplane.schemas.layout import Layout
from devplane.schemas.text import spelled
from devplane.schemas.work.landing import Ask, Landed
from devplane.schemas.work.record import Work

Tips = dict[tuple[str, str], list[str]]


def vanished(work: Work) -> on.Vanished:
    git, commit = Git(work.repository), work.checks.commit
    if not commit or not os.path.isdir(work.repository):
        return on.Vanished(False)
    return on.Vanished(removal.is_merged(git, work, commit), removal.landed_as(git, work, commit))


def compare(work: Work, tips: Tips, home: Layout) -> on.Event:
    """`tips` remembers where each base is, for the rest of one sweep."""
    git, commit = Git(work.repository, overrides=NO_HOOKS), work.checks.commit
    place, start = (work.repository, work.checkout.base_branch), work.checkout.base_commit
    if place not in tips:
        tips[place] = found.tips_of(git, work)
    near = [t for t in tips[place] if commit and found.touches(git, start, t, work.checks.changed)]
    # Its pull request tells of its own merge. And an agent that moved the base must be seen to.
    may_end = (work.reviewable or work.phase == "done") and not (work.pull or work.checkout.meddled)
    for tip in near if may_end else ():
        where = found.in_history(git, start, commit, tip)
        if where and not is_stale(work, is_verified(work, home)):
            return on.Arrived(Landed(commit, where, Ask("by hand"), time.time()))
    conflicts = []
    if near and near[0] == tips[place][0]:
        since = found.dropped_start(git, work, near[0], commit)
        conflicts = merging.merge(git, near[0], commit, since).conflicts
    return on.Compared(commit, list(map(spelled, conflicts[:MAX_CONFLICTS])))
