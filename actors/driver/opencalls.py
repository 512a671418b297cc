"""The tool calls that an agent has announced and not yet finished."""

from devplane.actors.driver.calls import Json, merge

MAX_CALLS, MAX_CHARACTERS = 1_000, 50_000_000


class OpenCalls:
    """A call that has been forgotten is no longer exact, and so is never granted by a rule."""

    def __init__(self) -> None:
        self._calls: dict[str, Json] = {}
        self._sizes: dict[str, int] = {}

    def __contains__(self, key: str) -> bool:
        return key in self._calls

    def update(self, key: str, update: Json) -> Json:
        """All that is known of the call."""
        update = {name: value for name, value in update.items() if name != "rawOutput"}
        call = merge(self._calls.pop(key, {}), update)
        self._sizes.pop(key, None)
        if call.get("status") not in ("completed", "failed"):
            self._calls[key], self._sizes[key] = call, _size(call)
            if len(self._calls) > MAX_CALLS:
                self._forget(next(iter(self._calls)))
            while sum(self._sizes.values()) > MAX_CHARACTERS:
                self._forget(max(self._sizes, key=self._sizes.__getitem__))
        return call

    def commands(self) -> list[Json]:
        return [call for call in self._calls.values() if call.get("kind") == "execute"]

    def _forget(self, key: str) -> None:
        del self._calls[key], self._sizes[key]


def _size(value: object) -> int:
    total, pending = 0, [value]
    while pending:
        each = pending.pop()
        total += len(each) if isinstance(each, str) else 16
        if isinstance(each, dict):
            pending += [*each, *each.values()]
        elif isinstance(each, list):
            pending += each
    return total
