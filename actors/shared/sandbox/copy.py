"""The disposable copy of a working tree."""

import os
import shutil
import stat
from pathlib import Path

from devplane.actors.shared.sandbox.inventory import Inventory
from devplane.hookclient import secrets
from devplane.hookclient.engine.paths import inside

MAX_READ_FOR_KEYS = 200_000


def holds_key(data: bytes) -> bool:
    """An embedded private key or AWS secret key makes a credential file of any other."""
    if b"PRIVATE KEY" not in data and b"secret" not in data.lower():
        return False
    found = secrets.find(data.decode("utf-8", "replace"))
    return any(rule in (secrets.PRIVATE_KEY, secrets.AWS_SECRET) for _, _, rule in found)


def make(found: Inventory, copy: Path) -> list[str]:
    """Returns every path that was withheld."""
    withheld = list(found.withheld)
    for folder in ["", *found.folders]:
        (copy / folder).mkdir()
    for path, status in found.files.items():
        source = f"{found.root}/{path}"
        if stat.S_ISLNK(status.st_mode):  # one that leads out finds nothing there
            target = os.readlink(source)
            is_own = inside(target, found.root)
            (copy / path).symlink_to(
                os.path.relpath(target, os.path.dirname(source)) if is_own else target
            )
            continue
        with open(os.open(source, os.O_RDONLY | os.O_NOFOLLOW | os.O_NONBLOCK), "rb") as original:
            start = original.read(MAX_READ_FOR_KEYS)
            if path not in found.tracked and holds_key(start):
                withheld.append(path)
                continue
            with (copy / path).open("xb") as file:
                file.write(start)
                shutil.copyfileobj(original, file)
        (copy / path).chmod(status.st_mode & 0o777 | 0o600)
        os.utime(copy / path, ns=(status.st_atime_ns, status.st_mtime_ns))
    return sorted(withheld)
