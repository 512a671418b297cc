"""The absolute paths that a gate's or setup's command names, and putting others in their place."""

import os
import re
import shlex
from collections.abc import Callable

REST = r"""[^\s'"`$;&|<>():]*"""


def turned(command: str, home: str, known: list[str], turn: Callable[[str], str]) -> str:
    """`known` are folders whose names may hold spaces. `turn` gives a path's stand-in, or ""."""
    tops = [*sorted(known, key=len, reverse=True), "~", "$HOME", "${HOME}"]
    start = "|".join(map(re.escape, filter(None, tops)))

    def replace(found: re.Match[str]) -> str:
        path = re.sub(r"^(~|\$HOME|\$\{HOME\})(?=/)", lambda _: home, found[0])
        # A wildcard and what follows it must stay for the shell.
        wild = re.search(r"/[^/]*[*?[{].*", path)
        folder, rest = (path[: wild.start()], wild[0]) if wild else (path, "")
        other = turn(os.path.normpath(folder)) if os.path.isabs(folder) else ""
        if not other:
            return found[0]
        quote = _open_quote(command[: found.start()])
        return f"{quote}{shlex.quote(other)}{quote}{'/' * folder.endswith('/')}{rest}"

    return re.sub(rf"(?<![\w./}})-])(?:{start}|/){REST}", replace, command)


def _open_quote(text: str) -> str:
    closed = re.sub(r"""\\.|'[^']*'|"(?:\\.|[^"\\])*"|(['"]).*""", r"\1", text, flags=re.DOTALL)
    return closed[-1:] if closed.endswith(("'", '"')) else ""
