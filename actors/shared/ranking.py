"""The order in which rivals are preferred. Pure."""

from devplane.schemas.work.record import Work


def rounds_of(work: Work) -> int:
    return sum(not each.green for each in work.checks.attempts) + work.checks.was_challenged


def ranked(rivals: list[Work]) -> list[Work]:
    """The best first."""

    def demerit(work: Work) -> tuple[int, ...]:
        rivalry = work.group.rivalry
        crossings = rivalry.crossings.values()
        return (
            work.outcome != "landed",
            bool(rivalry.lost_to),
            not work.is_green,
            not work.checks.changed,
            work.attention != "held",
            sum(each.failed for each in crossings),
            -sum(each.passed for each in crossings),
            len(work.checks.flags),
            rounds_of(work),
            rivalry.changed_lines,
            rivalry.ids.index(work.id),
        )

    return sorted(rivals, key=demerit)
