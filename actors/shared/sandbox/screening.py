"""Credential files inside a dependency folder, which is mounted rather than copied."""

import contextlib
import os
from collections.abc import Iterator
from pathlib import Path

from devplane.actors.shared.sandbox.copy import MAX_READ_FOR_KEYS, holds_key
from devplane.actors.shared.sandbox.dependencies import NODE_CACHES
from devplane.actors.shared.sandbox.walls import InvalidError, Mount
from devplane.hookclient.engine.credentials import is_credential
from devplane.hookclient.engine.paths import inside
from devplane.hookclient.system import read_file

MAX_FOUND = 500  # each takes a mount


def credentials_in(folder: Path) -> list[Path]:
    """Less certificates, and the files that a Python package brought with it."""
    found = [each for each in _named(folder) if not _is_certificate(each)]
    if found:
        installed = _installed(folder)
        found = [each for each in found if str(each) not in installed]
    if len(found) > MAX_FOUND:
        raise InvalidError(
            f"{folder} holds over {MAX_FOUND} credential files, such as {found[0].name}, which is "
            "more than can be withheld. Remove them, or install it afresh."
        )
    return found


def _named(top: Path) -> Iterator[Path]:
    for folder, inner, names in os.walk(top):
        within = folder[len(str(top)) :]
        if not within and top.name == "node_modules":  # scratch folders lie over these
            inner[:] = [name for name in inner if name not in NODE_CACHES]
        secret = [name for name in inner if name[0] == "." and is_credential(name)]
        inner[:] = [name for name in inner if name not in secret]
        secret += [name for name in names if is_credential(f"{within}/{name}")]
        secret += ["pip.conf"] * (not within and "pip.conf" in names)  # it holds an index's login
        yield from (each for name in secret if not (each := Path(folder, name)).is_symlink())


def _is_certificate(path: Path) -> bool:
    with contextlib.suppress(OSError):
        return path.suffix == ".pem" and not holds_key(
            read_file(str(path), 10 * MAX_READ_FOR_KEYS) or b""
        )
    return False


def _installed(venv: Path) -> set[str]:
    paths: set[str] = set()
    for record in venv.glob("lib/python*/site-packages/*.dist-info/RECORD"):
        with contextlib.suppress(OSError):
            lines = os.fsdecode(read_file(str(record)) or b"").splitlines()
            paths.update(f"{record.parents[1]}/{line.rsplit(',', 2)[0]}" for line in lines)
    return paths


def covers(paths: list[Path], mounts: list[Mount], scratch: Path) -> list[Mount]:
    """An empty file or folder over each path, wherever these mounts show it."""
    (file := scratch / "empty-file").touch()
    (folder := scratch / "empty-folder").mkdir()
    return [
        Mount(str(folder if path.is_dir() else file), mount.target + str(path)[len(mount.source) :])
        for path in paths
        for mount in mounts
        if inside(str(path), mount.source)
    ]
