"""The secrets that a program is given, which it may print with nothing to mark them."""

import contextlib
import re
from pathlib import Path

from devplane.hookclient.engine.credentials import is_credential
from devplane.hookclient.secrets import find
from devplane.hookclient.system import read_file

SHORTEST, MAX_FILE_BYTES = 8, 200_000
MARK = "[redacted:known-value]"


class KnownSecrets:
    def __init__(self, environment: dict[str, str], directory: str = "", like: str = "") -> None:
        """From its variables, and from the `.env` files in its `directory`.

        Their names are taken from `like`, since to list a checkout makes setup seem to have.
        """
        lines = [f"{name}={value}" for name, value in environment.items()]
        names = {".env", *(each.name for each in Path(like or directory).glob(".env*"))}
        for path in (Path(directory, name) for name in names if directory):
            with contextlib.suppress(OSError):
                if is_credential(path.name) and not path.is_symlink():
                    lines.append((read_file(str(path), MAX_FILE_BYTES) or b"").decode("latin-1"))
        text = "\n".join(lines)
        values = {text[start:end] for start, end, _ in find(text)}
        # A password such as `postgres` is also a word, which must stay readable.
        self._values = [
            each
            for each in sorted(values, key=len, reverse=True)
            if len(each) >= SHORTEST and not re.fullmatch(r"[a-z_-]+|[A-Z_]+|[A-Z][a-z]+", each)
        ]

    def hide(self, text: str) -> str:
        for value in self._values:
            text = text.replace(value, MARK)
        return text
