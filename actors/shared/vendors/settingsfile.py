"""Somebody else's settings file: read whole, changed in memory, and saved with care."""

from pathlib import Path
from typing import Any

from devplane.hookclient.system import read_file, write_atomically
from devplane.schemas.errors import UserError
from devplane.schemas.slips import explained

KeyPath = tuple[str | int, ...]
MAX_BYTES = 10_000_000


class SettingsFile:
    language = empty = ""

    def __init__(self, path: Path) -> None:
        self.path, self.text = path, ""
        try:
            data = read_file(str(path), MAX_BYTES) or b""
            if len(data) > MAX_BYTES:
                raise ValueError(f"it is larger than {MAX_BYTES:,} bytes")
            self.original = data.decode()
            self.text = self.original if self.original.strip("\ufeff \t\r\n") else self.empty
            self._as_read = self.text
            if not isinstance(self.value, dict):
                raise ValueError("it does not hold an object")
        except OSError as error:
            raise UserError(
                f"{path} cannot be read: {error.strerror}. Check its permissions."
            ) from None
        except (ValueError, RecursionError) as error:
            why = explained(error, self.text.removeprefix("\ufeff"))
            raise UserError(
                f"{path} is not valid {self.language} ({why}), so it was left alone. Mend it, "
                "then try again."
            ) from None

    @property
    def value(self) -> Any:
        raise NotImplementedError

    @property
    def changed(self) -> bool:
        return self.text != self._as_read

    def get(self, path: KeyPath) -> Any:
        """None if there is nothing there."""
        value = self.value
        try:
            for key in path:
                value = value[key]
        except (LookupError, TypeError):
            return None
        return value

    def has(self, path: KeyPath) -> bool:
        parent = self.get(path[:-1])
        return isinstance(parent, dict) and path[-1] in parent

    def put(self, path: KeyPath, value: object) -> None:
        """Set a key of a table that exists."""
        raise NotImplementedError

    def remove(self, path: KeyPath) -> None:
        raise NotImplementedError

    def save(self) -> None:
        """Through a symlink, keeping the file's mode, and only if nobody else has written."""
        target = self.path.resolve()
        exists = target.exists()
        if (target.read_bytes().decode() if exists else "") != self.original:
            raise UserError(
                f"{self.path} changed in the meantime, so it was left alone. Try again."
            )
        mode = target.stat().st_mode & 0o7777 if exists else 0o600
        try:
            write_atomically(str(target), self.text.encode(), mode)
        except OSError as error:
            raise UserError(
                f"{target} cannot be written: {error.strerror}. Check its permissions."
            ) from None
        self.original = self._as_read = self.text
