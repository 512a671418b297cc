"""A line on standard error that says what is being waited for. Without a terminal it is silent."""

import sys
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from rich.status import Status


class Spinner:
    def __init__(self) -> None:
        self._status: Status | None = None

    def show(self, text: str) -> None:
        if not sys.stderr.isatty():
            return
        from rich.console import Console  # only here: a script would pay 25 ms for it
        from rich.text import Text

        self._status = self._status or Console(stderr=True).status("")
        self._status.update(Text(text, style="dim"))
        self._status.start()

    def stop(self) -> None:
        if self._status:
            self._status.stop()
