"""How many pieces of work may run at once."""

from devplane.schemas.work import Work


def may_start(work: Work, everything: list[Work]) -> bool:
    """A pipeline holds one slot from its first step until it rests."""
    running = [each for each in everything if each.active and each.stage != "queued"]
    here = [each for each in running if each.repository == work.repository]
    limits = ((running, work.terms.machine_slots), (here, work.terms.project_slots))
    return all(not limit or len(taken) < limit for taken, limit in limits)
