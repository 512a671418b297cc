"""Go names the tests that pass only when it is verbose. This takes the rest of that out again."""

import re

MAX_HELD_LINES, MAX_LINE = 200, 4_000
BEGINS = re.compile(rb"=== (?:RUN|CONT|NAME|PAUSE) +(\S*)")
ENDS = re.compile(rb"\s*--- (PASS|FAIL|SKIP): (\S+)")
PACKAGE = re.compile(rb"(ok|FAIL) *\t|panic: ")


class GoQuiet:
    def __init__(self) -> None:
        self._partial, self._test = b"", b""
        self._held: dict[bytes, list[bytes]] = {}  # what each test said, until its result is known

    def filter(self, data: bytes) -> bytes:
        *lines, self._partial = (self._partial + data).split(b"\n")
        self._partial = self._partial[:MAX_LINE]
        return b"".join(kept + b"\n" for line in lines for kept in self._kept(line))

    def rest(self) -> bytes:
        return b"\n".join([*self._release(), self._partial])

    def _kept(self, line: bytes) -> list[bytes]:
        if found := BEGINS.match(line):
            self._test = found[1]
            return []
        if found := ENDS.match(line):
            self._test, said = b"", self._held.pop(found[2], [])
            return [line, *said] if found[1] == b"FAIL" else []
        if PACKAGE.match(line):
            return [*self._release(), line]
        if not self._test:
            return [line]
        held = self._held.setdefault(self._test, [])
        held.append(line)
        del held[:-MAX_HELD_LINES]
        return []

    def _release(self) -> list[bytes]:
        held, self._held, self._test = self._held, {}, b""
        return [line for lines in held.values() for line in lines]
