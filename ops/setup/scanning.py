"""Looking through a working tree for secrets. No value leaves this file."""

import os
import stat
from collections.abc import Iterator
from dataclasses import dataclass, replace

from devplane.actors.shared.git.run import Git
from devplane.actors.shared.sandbox import inventory
from devplane.hookclient import secrets
from devplane.hookclient.engine.credentials import is_credential
from devplane.hookclient.system import read_file
from devplane.schemas.text import decode, is_binary

MAX_FILE_BYTES, MAX_PER_FILE = 5_000_000, 100
CREDENTIAL_FILE = "credential-file"


@dataclass(frozen=True)
class Finding:
    rule: str
    path: str
    line: int | None = None
    quarantined: bool = False
    ignored: bool = False  # by git, which is where a credential file belongs


class Scan:
    """Of a folder, or of one file. Findings name their paths from `root`."""

    def __init__(self, path: str) -> None:
        self.root, self.name = (path, "") if os.path.isdir(path) else os.path.split(path)
        self.read, self.skipped = 0, list[str]()

    def findings(self) -> Iterator[Finding]:
        return self._of_file() if self.name else self._of_folder()

    def _ignored(self, paths: list[str]) -> set[str]:
        return set(Git(self.root, overrides=inventory.INERT).ignored_among(paths))

    def _of_file(self) -> Iterator[Finding]:
        """One that was asked for by name is read even if git ignores it."""
        path, is_ignored = f"{self.root}/{self.name}", self.name in self._ignored([self.name])
        if is_credential(path):
            yield Finding(CREDENTIAL_FILE, self.name, None, True, is_ignored)
        else:
            for each in self._within(self.name, os.stat(path).st_size):
                yield replace(each, ignored=is_ignored)

    def _of_folder(self) -> Iterator[Finding]:
        found = inventory.take(self.root)
        # Below a repository's root, the inventory has no git to ask.
        unknown = [] if os.path.lexists(f"{self.root}/.git") else list(found.files)
        ignored = found.ignored | self._ignored(found.withheld + unknown)
        for path in found.withheld:
            yield Finding(CREDENTIAL_FILE, path, None, True, path in ignored)
        for path, status in found.files.items():
            if is_credential(path):
                yield Finding(CREDENTIAL_FILE, path, None, True)
            elif stat.S_ISREG(status.st_mode) and path not in ignored:
                yield from self._within(path, status.st_size)
        config = f"{self.root}/.git/config"
        if os.path.realpath(config) == config and os.path.isfile(config):  # its remotes' addresses
            yield from self._within(".git/config", 0)

    def _within(self, path: str, size: int) -> Iterator[Finding]:
        try:
            data = None if size > MAX_FILE_BYTES else read_file(f"{self.root}/{path}")
        except OSError:
            data = None
        if data is None:
            self.skipped.append(path)
            return
        if is_binary(text := decode(data, "replace")):  # passed over without a warning
            return
        self.read += 1
        line, at = 1, 0
        spans = secrets.find(text)
        # A key makes a credential file of the whole, so nothing more is said of what is in it.
        keys = [each for each in spans if each[2] in (secrets.PRIVATE_KEY, secrets.AWS_SECRET)][:1]
        for start, _, rule in keys or spans[:MAX_PER_FILE]:
            line, at = line + text.count("\n", at, start), start
            yield Finding(rule, path, line, bool(keys))
