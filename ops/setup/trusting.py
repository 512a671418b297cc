"""Writing the list of trusted repositories. The hook reads it in `hookclient.checkouts`."""

import json
import os
import time

from devplane.broker import locks
from devplane.hookclient.checkouts import TRUST_NAME, trusted_folders
from devplane.schemas.errors import UserError
from devplane.schemas.layout import Layout


def set_trust(home: Layout, owner: str, trusted: bool) -> None:
    lock = locks.acquire(home.root / "run/trust.lock", patience=10)
    if lock is None:
        raise UserError("another `devplane trust` is stuck. End it, then try again.")
    try:
        path, folders = home.root / TRUST_NAME, trusted_folders(str(home.root))
        if not folders and path.exists() and b"/" in path.read_bytes():
            path.replace(path.with_suffix(".damaged"))  # it names folders, yet cannot be read
        folders.pop(owner, None)
        if trusted:
            folders[owner] = {"at": time.time()}
        content = {"version": 1, "repositories": folders}
        home.write(path, json.dumps(content, indent=2).encode())
    finally:
        os.close(lock)
