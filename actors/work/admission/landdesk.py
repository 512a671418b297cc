"""What a person's wish to land needs from the disk, and what is logged of a landing."""

import getpass
import time
from pathlib import Path

from devplane.actors.shared import landable, moves
from devplane.actors.shared.branches import merging
from devplane.actors.shared.git.run import Git
from devplane.actors.shared.git.trees import is_stale, is_verified
from devplane.actors.shared.projects.datapolicy import require_action
from devplane.actors.shared.projects.repository import require_trust
from devplane.actors.shared.system.stamps import digest
from devplane.actors.work.machine import events as on
from devplane.schemas.errors import UserError
from devplane.schemas.layout import Layout
from devplane.schemas.messages import LandWork
from devplane.schemas.queue import Entry
from devplane.schemas.records import Sighting
from devplane.schemas.work.landing import Ask, Landed
from devplane.schemas.work.record import Work


def place_of(work: Work) -> tuple[str, str]:
    return work.repository, work.checkout.base_branch


def asker() -> str:
    """The daemon answers only to its own user."""
    try:
        return getpass.getuser()
    except (KeyError, OSError):
        return "a person"


def asking(work: Work, request: LandWork, home: Layout) -> on.LandingAsked:
    moves.require_as_seen(work, request.serial)
    is_named = request.means != "work land --all"
    accepted = [
        flag
        for flag in landable.grave_flags(work)
        if request.accepts_flags or (is_named and flag.kind not in landable.GRAVE_FLAGS)
    ]
    ask = Ask(request.means, asker(), time.time(), accepted, request.force)
    if work.outcome == "landed" or (landable.is_repairing(work) and not ask.is_urgent):
        return on.LandingAsked(ask, work.checkout.base_branch)
    require_trust(work.repository, home)
    require_action(work.repository, home)
    moves.require(work, "apply" if ask.is_urgent else "land")
    if is_stale(work, is_verified(work, home)):
        raise UserError(
            f"{work.id} is stale: it has changed since its checks passed. "
            f"Run `devplane work verify {work.id}`."
        )
    return on.LandingAsked(ask, target_of(work, Git(work.repository, request.environment)))


def target_of(work: Work, git: Git) -> str:
    name, start = work.checkout.base_branch, work.checkout.base_commit
    if name == "HEAD":  # with no branch to name, whatever grew from that commit does
        if merging.contains(git, "HEAD", start):
            return git.checked_out()
        raise UserError(
            f"what is checked out in {work.repository} lacks the commit that the work began from. "
            f"Switch to {start[:10]}, or to a branch that has it."
        )
    loose = Path(work.repository, ".git/refs/heads", name)
    if loose.is_file() or git.resolve(f"refs/heads/{name}"):
        return name
    raise UserError(
        f"work lands only on a branch of your own, and {name} is none. Make it with `git branch`, "
        "or choose another with `work start --base`."
    )


def is_as_looked_at(work: Work, entry: Entry) -> bool:
    urgent = work.landing.urgent
    facts = work.checks.commit, bool(urgent), bool(urgent and urgent.is_forced)
    return landable.is_queued(work) and facts == (entry.commit, entry.is_urgent, entry.is_forced)


def log_row(work: Work, landed: Landed) -> Sighting:
    ask, key = landed.ask, digest(work.id, landed.commit)[:32]
    how, forced = ask.means + " --force" * ask.is_forced, ", forced" * ask.is_forced
    return Sighting(
        id=key,
        at=landed.at,
        channel="person",
        vendor="devplane",
        session="",
        tool="land",
        subject=f"{work.id} on {work.checkout.base_branch} as {landed.commit}{forced}",
        verdict="allow",
        rule="person",
        reason=f"{ask.user} ran `{how}`; the check {landed.check_did} on tree {landed.tree}",
        call_id=key,
        cwd=work.repository,
        project=work.repository,
        work_id=work.id,
    )
