"""Which pieces of work may have an agent at work."""

from collections import Counter

from devplane.schemas.work.record import Work
from devplane.schemas.work.state import Running


def is_answered(work: Work) -> bool:
    return isinstance(work.state, Running) and work.state.awaits_slot and not work.questions


def _has_agent(work: Work) -> bool:
    return work.active and work.stage != "queued"


def next_to_start(everything: list[Work], most_alive: int) -> Work | None:
    """Work that a person has answered, and then the oldest queued work, if it has a free slot.

    A pipeline holds its slot until it rests or asks. An agent that waits for an answer still takes
    memory, so nothing new starts beside `most_alive` agents, unless the person allows more.
    """
    alive = list(filter(_has_agent, everything))
    taken = Counter(
        each.repository for each in alive if not each.questions and not is_answered(each)
    )
    of_run = Counter(each.group.run.id for each in alive if each.group.run)

    def has_slot(work: Work) -> bool:
        terms = work.terms
        limits = [
            (taken.total(), terms.machine_slots),
            (taken[work.repository], terms.project_slots),
        ]
        if work.stage == "queued" and terms.machine_slots:
            limits.append((len(alive), max(most_alive, 2 * terms.machine_slots)))
        if work.stage == "queued" and work.group.run:
            limits.append((of_run[work.group.run.id], work.group.run.jobs))
        return all(not limit or count < limit for count, limit in limits)

    free = (each for each in everything if not each.awaits_others)
    waiting = (each for each in free if each.stage == "queued" or is_answered(each))
    return min(
        filter(has_slot, waiting),
        key=lambda each: (each.stage == "queued", each.created_at),
        default=None,
    )
