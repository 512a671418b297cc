"""The package caches of a scratch home. The person's own are read, and never written."""

import contextlib
import os
from pathlib import Path

from devplane.actors.shared.sandbox.installations import parts
from devplane.actors.shared.sandbox.network import registries
from devplane.actors.shared.sandbox.walls import Mount, Walls

CRATES = ("registry/cache", "registry/index")


def cargo_home(given: dict[str, str]) -> Path:
    return Path(given.get("CARGO_HOME") or Path(given.get("HOME", "/"), ".cargo"))


def lend_crates(walls: Walls, tree: str, own_home: Path, sources: list[Path]) -> None:
    """Cargo keeps a project's dependencies in its home, so a new one gets a link to each.

    `sources` are cargo homes, the person's first. A scratch home that has one is left alone.
    """
    own = own_home / ".cargo"
    if not any(any(Path(tree).glob(each)) for each in ("Cargo.toml", "*/Cargo.toml")):
        return
    mounts = [each for source in sources for each in parts(source, list(CRATES))]
    walls.show(mounts)
    if os.path.lexists(own):
        return
    own.mkdir()
    (own / "config.toml").write_text(registries.cargo_settings(sources[0]))
    for mount in mounts:
        top = own.joinpath(*Path(mount.target).parts[-2:])
        for folder, _, names in os.walk(mount.source):
            (copy := top / os.path.relpath(folder, mount.source)).mkdir(parents=True, exist_ok=True)
            for name in names:
                with contextlib.suppress(FileExistsError):
                    (copy / name).symlink_to(f"{mount.target}{folder[len(mount.source) :]}/{name}")


def pnpm_store(path: str) -> dict[str, str]:
    """Left to itself, it would make one in the project, which is on another mount than home."""
    return {f"{tool}_config_store_dir": path for tool in ("npm", "pnpm")}


def stand_in_for_pnpm(walls: Walls, given: dict[str, str], store: Path, remaps: bool) -> None:
    """pnpm adds nothing to a `node_modules` unless its store is where it was. So `store` is."""
    data = given.get("XDG_DATA_HOME") or f"{given.get('HOME', '/')}/.local/share"
    theirs = f"{given.get('PNPM_HOME') or f'{data}/pnpm'}/store"
    place = theirs if remaps and os.path.isdir(theirs) else str(store)
    walls.mounts.append(Mount(str(store), place, writable=True))
    walls.environment |= pnpm_store(place)
