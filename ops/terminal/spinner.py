"""A line on standard error that says what is being waited for. Without a terminal it is silent."""

import sys
from collections.abc import Sequence
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from rich.status import Status


class Spinner:
    def __init__(self) -> None:
        self._status: Status | None = None

    def show(self, text: str, table: Sequence[str] = ()) -> None:
        """`table` has lines to show beneath it, already styled."""
        if not sys.stderr.isatty():
            return
        from rich.console import Console, Group  # only here: a script would pay 25 ms for it
        from rich.text import Text

        lines = [Text.from_ansi(each, no_wrap=True, overflow="ellipsis") for each in table]
        self._status = self._status or Console(stderr=True).status("")
        self._status.update(Group(Text(text, style="dim"), *lines) if lines else Text(text, "dim"))
        self._status.start()

    def stop(self) -> None:
        if self._status:
            self._status.stop()
