"""The file that lets agents in a checkout only look."""

import json
from pathlib import Path

from devplane.actors.shared.sandbox.inventory import inert_git
from devplane.hookclient import planlock
from devplane.hookclient.engine.credentials import is_credential
from devplane.schemas.layout import Layout

MAX_COMMITS = 2_000


def _credentials_in_git(root: str) -> tuple[list[str], list[str]]:
    """The credential files in the index and in recent commits, and the ids of their objects."""
    git, paths, ids = inert_git(root), set[str](), set[str]()
    staged = [each.partition("\t")[::2] for each in git.maybe("ls-files", "-sz").split("\0")]
    options = "--all --reflog --raw -z -t --root --no-abbrev --no-renames --no-show-signature"
    fields = git.maybe("log", *options.split(), "--format=", f"-{MAX_COMMITS}").split("\0")
    for details, path in [*staged, *zip(fields[::2], fields[1::2], strict=False)]:
        is_folder = "040000" in details[:15]
        # A package may be named `credentials`, and a folder's files are listed by themselves.
        if is_credential(f"{path}/-" if is_folder else path):
            paths.update([path] * (not is_folder))
            ids.update(each[:12] for each in details.split() if len(each) >= 40 and each.strip("0"))
    return sorted(paths), sorted(ids)


def engage(root: str, inspect: list[str], home: Layout, **more: object) -> None:
    paths, ids = _credentials_in_git(root)
    content = {"root": root, "inspect": inspect, "credentials": paths, "credential_ids": ids} | more
    home.write(Path(planlock.path_of(root, str(home.root))), json.dumps(content).encode())


def release(root: str, home: Layout) -> None:
    """Whatever stands in the file's place goes too, since it would refuse every call."""
    path = Path(planlock.path_of(root, str(home.root)))
    home.remove(path if path.parent.is_dir() else path.parent)
