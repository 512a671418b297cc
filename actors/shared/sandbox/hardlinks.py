"""Parting a worktree's files from those outside it.

pnpm, uv and bun install by hard link to a store, so a write inside would change the person's
other projects too.
"""

import os
import shutil
import stat
import tempfile
from collections import defaultdict


def sever(top: str) -> None:
    """While nothing runs there."""
    names, links, pending = defaultdict[int, list[str]](list), dict[int, int](), [top]
    while pending:
        try:
            entries = list(os.scandir(pending.pop()))
        except (FileNotFoundError, PermissionError):  # only an agent locks one, once this has run
            continue
        for entry in entries:
            status = entry.stat(follow_symlinks=False)
            if stat.S_ISDIR(status.st_mode):
                pending.append(entry.path)
            elif stat.S_ISREG(status.st_mode) and status.st_nlink > 1:
                names[status.st_ino].append(entry.path)
                links[status.st_ino] = status.st_nlink
    for inode, paths in names.items():
        for path in paths if len(paths) < links[inode] else ():
            descriptor, copy = tempfile.mkstemp(dir=os.path.dirname(path))
            os.close(descriptor)
            os.replace(shutil.copy2(path, copy), path)
