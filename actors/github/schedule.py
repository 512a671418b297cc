"""When each piece of work is next looked at. Pure."""

from devplane.schemas.github import PullRequest

# The first wait and the longest, in seconds. Each look that finds nothing new waits longer.
FOLLOWING, IN_TROUBLE, RATE_LIMITED = (3.0, 60.0), (10.0, 900.0), (60.0, 3_600.0)


class Schedule:
    def __init__(self) -> None:
        self._next: dict[str, tuple[float, float, PullRequest]] = {}
        self._paused_until = 0.0  # a rate limit is the account's, so it holds for all

    def is_due(self, work_id: str, now: float) -> bool:
        return now >= max(
            self._next[work_id][0] if work_id in self._next else 0, self._paused_until
        )

    def looked(self, work_id: str, pull: PullRequest, now: float) -> None:
        limited = pull.trouble == "rate_limit"
        wait, longest = RATE_LIMITED if limited else IN_TROUBLE if pull.trouble else FOLLOWING
        if work_id in self._next:
            _, before, last = self._next[work_id]
            if last == pull or (pull.trouble and last.trouble == pull.trouble):
                wait = min(before * (2 if pull.trouble else 1.3), longest)
        self._next[work_id] = now + wait, wait, pull
        if limited:
            self._paused_until = now + wait
