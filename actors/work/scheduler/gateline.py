"""Which gates may run: the first to have come, of all work and every landing queue."""


class GateLine:
    def __init__(self) -> None:
        self._tickets: list[object] = []

    def join(self, is_running: bool) -> object:
        """One that has outlived a restart is running already, and so counts before the rest."""
        self._tickets.insert(0 if is_running else len(self._tickets), ticket := object())
        return ticket

    def leave(self, ticket: object) -> None:
        self._tickets.remove(ticket)

    def may_run(self, ticket: object, limit: int) -> bool:
        return self._tickets.index(ticket) < limit
