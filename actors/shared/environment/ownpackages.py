"""Copies of the project's own packages in an included node_modules.

Yarn and pnpm install a `file:` dependency by copying it. Tests would load that copy, and pass
whatever the commit holds. So each becomes a link to its source, as npm would have made it.
"""

import json
import os
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from devplane.actors.shared.git.run import NO_HOOKS, Git
from devplane.actors.shared.system import folders

MODULES, MANIFEST = "node_modules", "package.json"
KINDS = ("dependencies", "devDependencies", "optionalDependencies", "peerDependencies")
LOCAL = ("file:", "link:", "portal:", "workspace:", "./", "../", "/")


def link_to_sources(repository: str, copy: str, copied: set[str]) -> None:
    """It goes by the person's manifests, from which theirs was installed, not by the commit's."""
    git, top = Git(repository, overrides=NO_HOOKS), Path(os.path.realpath(copy))
    for user, name, source in list(_own(git)):
        places = (top / folder / MODULES / name for folder in (user, *user.parents))
        installed = next(filter(Path.is_dir, places), top).resolve()
        path = os.path.relpath(installed, top)
        if MODULES in path.split("/") and folders.is_within(path, copied):
            if git.ignored_among([f"{source}/{MODULES}/"]):
                _lend_dependencies(installed, name, top / source, top)
            folders.remove(installed)
            installed.symlink_to(os.path.relpath(top / source, installed.parent))


def _own(git: Git) -> Iterator[tuple[Path, str, Path]]:
    """Each package's folder, a name that it loads, and the folder which that stands for."""
    root = Path(git.directory)
    tracked = git.listed("ls-files", "-z", "--", f":(glob)**/{MANIFEST}", "*.tgz")
    paths = (Path(each) for each in sorted(tracked, key=len) if MODULES not in each.split("/"))
    manifests = {path.parent: _read(root / path) for path in paths if path.name == MANIFEST}
    named = {str(each.get("name")): folder for folder, each in reversed(manifests.items())}
    asked = set()
    for user, manifest in manifests.items():
        for name, version in _needs(manifest):
            asked.add(name)
            target = os.path.relpath(root / user / version.split(":")[-1], root)
            is_by_path = Path(target) in manifests and not version.startswith("workspace:")
            source = Path(target) if is_by_path else named.get(name)
            # A committed archive is part of the commit, whatever it was made from.
            if version.startswith(LOCAL) and source and target not in tracked:
                yield user, name, source
    for name in named.keys() - asked:  # copied by hand, or packed and installed without a record
        is_copy = (root / MODULES / name).is_dir() and not (root / MODULES / name).is_symlink()
        if is_copy and not _is_a_release(root / MODULES, name):
            yield Path(), name, named[name]


def _is_a_release(modules: Path, name: str) -> bool:
    """Whether another package depends on it, so that a fresh install would bring it too."""
    found = (Path(entry.path) for _, entry in folders.walk(str(modules)) if entry.name == MANIFEST)
    others = (each for each in found if not each.is_relative_to(modules / name))
    return any(name in dict(_needs(_read(each), is_installed=True)) for each in others)


def _read(manifest: Path) -> dict[str, Any]:
    try:
        content = json.loads(manifest.read_bytes())
    except (OSError, ValueError):  # a fixture may be broken on purpose
        return {}
    return content if isinstance(content, dict) else {}


def _needs(manifest: dict[str, Any], is_installed: bool = False) -> list[tuple[str, str]]:
    tables = (manifest.get(each) for each in KINDS if not (is_installed and each.startswith("dev")))
    return [(k, str(v)) for table in tables if isinstance(table, dict) for k, v in table.items()]


def _lend_dependencies(installed: Path, name: str, source: Path, top: Path) -> None:
    """Node looks for them from where a package really lies. pnpm keeps them beside the copy."""
    own = source / MODULES
    if os.path.lexists(own) or not source.is_dir() or not source.resolve().is_relative_to(top):
        return
    beside = installed.parents[name.count("/")]
    if ".pnpm" in beside.parts:
        own.mkdir()
        for each in beside.iterdir():
            (own / each.name).symlink_to(os.path.relpath(each, own))
    elif (installed / MODULES).is_dir():
        (installed / MODULES).rename(own)
