"""When an actor that died is started again."""

FIRST_DELAY = 0.1
LONGEST_DELAY = 15.0
HEALTHY_AFTER = 30.0
CRASHING_AFTER = 5


class Backoff:
    def __init__(self) -> None:
        self.failures = 0  # in a row, each within HEALTHY_AFTER of its start

    def delay_after(self, lifetime: float) -> float:
        self.failures = 1 if lifetime >= HEALTHY_AFTER else self.failures + 1
        return min(FIRST_DELAY * 2.0 ** min(self.failures - 1, 20), LONGEST_DELAY)

    def refuse(self) -> None:
        """The actor said why it cannot run, so quick retries would not help."""
        self.failures = max(self.failures, CRASHING_AFTER)

    def is_crashing(self, lifetime: float) -> bool:
        """`lifetime` is that of the current process, or 0 if there is none."""
        return self.failures >= CRASHING_AFTER and lifetime < HEALTHY_AFTER
