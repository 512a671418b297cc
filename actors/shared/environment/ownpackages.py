"""Copies of the project's own packages in an included node_modules.

Yarn and pnpm install a `file:` dependency by copying it. Tests would load that copy, and pass
whatever the commit holds. So each becomes a link to its source, as npm would have made it.
"""

import json
import os
import re
import shlex
from collections.abc import Iterator
from pathlib import Path
from typing import Any, NamedTuple

from devplane.actors.shared.environment import pythonlayer
from devplane.actors.shared.git.run import NO_HOOKS, Git
from devplane.actors.shared.system import folders

MODULES, MANIFEST = "node_modules", "package.json"
KINDS = ("dependencies", "devDependencies", "optionalDependencies", "peerDependencies")
LOCAL = ("file:", "link:", "portal:", "workspace:", "./", "../", "/")
NAME = re.compile(r"(@[\w.-]+/)?\w[\w.-]*")  # some templates leave theirs empty


class Need(NamedTuple):
    name: str
    source: Path  # the folder that the name stands for
    folders: list[Path]  # in whose node_modules it is looked for; the first is its user's


def link_to_sources(repository: str, copy: str, copied: set[str]) -> None:
    """It goes by the person's manifests, from which theirs was installed, not by the commit's."""
    git, top = Git(repository, overrides=NO_HOOKS), Path(os.path.realpath(copy))
    needs = [each for each in _own(git) if NAME.fullmatch(each.name)]
    pending, copied = list(needs), set(copied)
    for name, source, looked_in in pending:  # grows as it is read
        places = (top / folder / MODULES / name for folder in looked_in)
        installed = next(filter(Path.is_dir, places), top).resolve()
        path = os.path.relpath(installed, top)
        if MODULES in path.split("/") and folders.is_within(path, copied):
            if _lend_dependencies(installed, name, top / source, top):
                copied.add(lent := str(source / MODULES))
                pending += [each for each in needs if each.folders[0] == source]
                if not git.ignored_among([f"{lent}/"]):
                    folders.remove(own := top / lent / ".gitignore")
                    own.write_text("*\n")
            folders.remove(installed)
            installed.symlink_to(os.path.relpath(top / source, installed.parent))
            _keep_runnable(installed, name, top)


def _own(git: Git) -> Iterator[Need]:
    root = Path(git.directory)
    tracked = git.listed("ls-files", "-z", "--", f":(glob)**/{MANIFEST}", "*.tgz")
    paths = (Path(each) for each in sorted(tracked, key=len) if MODULES not in each.split("/"))
    manifests = {path.parent: _read(root / path) for path in paths if path.name == MANIFEST}
    named = {str(each.get("name")): folder for folder, each in reversed(manifests.items())}
    asked = [(user, *need) for user, manifest in manifests.items() for need in _needs(manifest)]
    releases = {(user, name) for user, name, version in asked if not version.startswith(LOCAL)}
    for user, name, version in asked:
        target = os.path.relpath(root / user / version.split(":")[-1], root)
        is_by_path = Path(target) in manifests and not version.startswith("workspace:")
        source = Path(target) if is_by_path else named.get(name)
        # A committed archive is part of the commit, whatever it was made from.
        if version.startswith(LOCAL) and source and target not in tracked:
            above = [each for each in user.parents if (each, name) not in releases]
            yield Need(name, source, [user, *above])
    # Copied by hand, or packed and installed without a record.
    for name in named.keys() - {name for _, name, _ in asked}:
        is_copy = (root / MODULES / name).is_dir() and not (root / MODULES / name).is_symlink()
        if is_copy and not _is_a_release(root / MODULES, name):
            yield Need(name, named[name], [Path()])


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


def _lend_dependencies(installed: Path, name: str, source: Path, top: Path) -> bool:
    """Node looks for them from where a package really lies. pnpm keeps them beside the copy."""
    own = source / MODULES
    if os.path.lexists(own) or not source.is_dir() or not source.resolve().is_relative_to(top):
        return False
    beside = installed.parents[name.count("/")]
    if ".pnpm" in beside.parts:
        own.mkdir()
        for each in beside.iterdir():
            (own / each.name).symlink_to(os.path.relpath(each, own))
    elif (installed / MODULES).is_dir() and not (installed / MODULES).is_symlink():
        (installed / MODULES).rename(own)
    return own.is_dir()


def _keep_runnable(installed: Path, name: str, top: Path) -> None:
    """Yarn makes only its copy of a program executable, and the source must stay as committed."""
    programs = installed.parents[name.count("/")] / ".bin"
    if not programs.resolve().is_relative_to(top):
        return
    for link in list(filter(Path.is_symlink, programs.glob("*"))):
        target = Path(os.path.normpath(programs / link.readlink()))
        if target.is_relative_to(installed) and not os.access(target, os.X_OK):
            if (text := pythonlayer.script_text(target)).startswith("#!"):
                runner, path = text.splitlines()[0][2:], shlex.quote(os.readlink(link))
                link.unlink()
                link.write_bytes(os.fsencode(f'#!/bin/sh\nexec {runner} "${{0%/*}}"/{path} "$@"\n'))
                link.chmod(0o755)
