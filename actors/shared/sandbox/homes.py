"""Clearing an agent's scratch home once the agent has gone."""

import contextlib
import os
from pathlib import Path

from devplane.actors.shared.sandbox import logins, rotation
from devplane.schemas import stores
from devplane.schemas.layout import Layout

FORGETFUL = "forgetful"  # beside a scratch home that is emptied whenever its agent ends
NPX_CACHE = ".npm"


def clear_after_crash(home: Layout) -> None:
    """For a driver that is starting, and so has no agent. Each died with the one before."""
    for own_home in home.root.glob("work/*/home"):
        if own_home.resolve() == home.root.resolve() / own_home.relative_to(home.root):
            clear(own_home.parent, home)


def clear(folder: Path, home: Layout) -> None:
    names = list(logins.FILES)
    with contextlib.suppress(OSError):
        (folder / "home").chmod(0o700)  # the agent may have locked it
        if (folder / FORGETFUL).exists():
            names = [name for name in os.listdir(folder / "home") if name != NPX_CACHE]
    rotation.end(folder, home)
    for name in names:
        with contextlib.suppress(OSError, RecursionError):
            stores.remove_beneath(str(folder), f"home/{name}")
