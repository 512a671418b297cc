"""Picking out the lines that say what failed, from output of any length."""

import re

from devplane.actors.shared.system.output import TERMINAL_CODES, BoundedOutput
from devplane.hookclient.secrets import redact

MAX_LINES, MAX_LINE = 60, 400
MAX_HELD = 4_000  # of a line, since half of a secret would not look like one
FAILURE = re.compile(
    "|".join(
        [
            r"(FAILED|ERROR) \S|E {3}|_{3,} .* _{3,}$|\S+\.py:\d+: \w*(Error|Exception)",  # pytest
            r"(FAIL|ERROR): \w|\w*(Error|Exception): ",  # unittest, and any traceback's last line
            r"\s*(FAIL\s|[●✕×❯] )|\s*(Expected|Received)\b.*:|\s*Tests:? .*failed",  # noqa: RUF001  # jest, vitest
            r".*\berror TS\d+:",  # tsc
            r"error(\[E\d+\])?: |\s+--> \S+:\d+|test .* FAILED$|thread '.*panicked at",  # cargo
            r"assertion .*failed|\s+(left|right): ",
            r"\s*--- FAIL: |panic: |\s*\S+\.go:\d+(:\d+)?: ",  # go
        ]
    )
)
# Most output holds none of these, and is passed over without being split into lines.
HINT = re.compile(
    rb"FAIL|ERROR|rror|Exception|E {3}|___|panic|\.go:|-->|fail|xpected|eceived|left:|\xe2|\xc3\x97"
)


class GateOutput(BoundedOutput):
    def __init__(self) -> None:
        super().__init__()
        self._failures: dict[str, None] = {}
        self._partial = b""

    def add(self, data: bytes) -> None:
        super().add(data)
        whole, _, partial = (self._partial + data).rpartition(b"\n")
        self._partial = partial[:MAX_HELD]
        if len(self._failures) < MAX_LINES and HINT.search(whole):
            for line in TERMINAL_CODES.sub("", whole.decode("utf-8", "replace")).splitlines():
                if FAILURE.match(line[:MAX_LINE]):
                    self._failures[line[:MAX_HELD].rstrip()] = None

    def failures(self) -> list[str]:
        if self._partial:
            self.add(b"\n")
        # Together, since a key's body is known only by the line before it.
        lines = redact("\n".join(list(self._failures)[:MAX_LINES])).splitlines()
        return list(dict.fromkeys(line[:MAX_LINE].rstrip() for line in lines))
