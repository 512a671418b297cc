"""Mounting `node_modules` and virtual environments in a copy, since they are too large to copy."""

import os
import re
from pathlib import Path

from devplane.actors.shared.sandbox.inventory import Inventory
from devplane.actors.shared.sandbox.walls import Mount
from devplane.hookclient.system import read_file

NODE_CACHES = (".cache", ".vite", ".vite-temp", ".vitest-cache", ".tmp")


def dependency_mounts(found: Inventory, copy: Path, place: str, scratch: Path) -> list[Mount]:
    """Each dependency folder, read-only, in the copy that is seen inside as `place`."""
    mounts = []
    for number, path in enumerate(found.dependencies):
        source, own = f"{found.root}/{path}", scratch / f"dependency-{number}"
        if place == str(copy):  # the backend cannot put a folder under another path
            (copy / path).symlink_to(source)
            mounts.append(Mount(source, source))
            continue
        (copy / path).mkdir()
        own.mkdir()
        if path.endswith("node_modules"):
            mounts += _node_modules(Path(source), f"{place}/{path}", own)
        else:  # a virtual environment's scripts name it by its own path
            for target in (f"{place}/{path}", source):
                mounts += [
                    Mount(source, target),
                    *editable(found.root, Path(source), target, place, own),
                ]
    return mounts


def editable(root: str, venv: Path, target: str, place: str, own: Path) -> list[Mount]:
    """An editable install points at the original, so the copy gets pointers of its own."""
    mounts = []
    # Not where it only begins the name of a neighbour, as /src/shop does /src/shop-lib.
    original = re.compile(re.escape(os.fsencode(root)) + rb"""(?=[/'"\r\n]|\Z)""")
    for pattern in ("*.pth", "__editable__*.py", "_editable_impl_*.py"):
        for path in venv.glob(f"lib/python*/site-packages/{pattern}"):
            data = (
                read_file(str(path))
                if path.resolve().is_relative_to(venv) and not path.is_symlink()
                else None
            )
            if data and original.search(data):
                (own / path.name).write_bytes(os.fsencode(place).join(original.split(data)))
                mounts.append(Mount(str(own / path.name), f"{target}/{path.relative_to(venv)}"))
    return mounts


def _node_modules(source: Path, target: str, own: Path) -> list[Mount]:
    """Tools keep caches in it, so those folders are scratch."""
    mounts, frame = [Mount(str(source), target)], source
    if (source / "vite").exists() and not (source / ".vite-temp").is_dir():
        # Vite must write there, and a read-only folder can be given no new place to mount on.
        frame = own / "frame"
        (frame / ".real/node_modules").mkdir(parents=True)
        _link_each(source, frame, ".real/node_modules")
        for name in NODE_CACHES:
            (frame / name).mkdir()
        mounts = [Mount(str(frame), target), Mount(str(source), f"{target}/.real/node_modules")]
    for name in NODE_CACHES:
        if (frame / name).is_dir() and not (frame / name).is_symlink():
            (own / name).mkdir()
            mounts.append(Mount(str(own / name), f"{target}/{name}", writable=True))
    return mounts


def _link_each(source: Path, frame: Path, real: str) -> None:
    for each in source.iterdir():
        if each.name in (*NODE_CACHES, ".real"):
            continue
        if each.is_symlink():
            (frame / each.name).symlink_to(each.readlink())
        elif each.is_dir() and (each.name[0] == "@" or each.name == ".bin"):
            (frame / each.name).mkdir()
            _link_each(each, frame / each.name, f"../{real}/{each.name}")
        else:
            (frame / each.name).symlink_to(f"{real}/{each.name}")
