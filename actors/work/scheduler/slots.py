"""How many pieces of work may run at once."""

from collections import Counter

from devplane.schemas.work.record import Work


def next_to_start(everything: list[Work]) -> Work | None:
    """The oldest queued work that has a free slot. A pipeline holds one until it rests."""
    taken = Counter(
        each.repository for each in everything if each.active and each.stage != "queued"
    )

    def has_slot(work: Work) -> bool:
        terms = work.terms
        limits = (taken.total(), terms.machine_slots), (taken[work.repository], terms.project_slots)
        return all(not limit or count < limit for count, limit in limits)

    ready = (each for each in everything if each.stage == "queued" and has_slot(each))
    return min(ready, key=lambda each: each.created_at, default=None)
