"""The git folder that a sandbox gets in place of the repository's own."""

import os
import shutil
from pathlib import Path

from devplane.actors.shared.git.run import Git
from devplane.actors.shared.sandbox.walls import Mount
from devplane.hookclient.system import read_file


def _is_own(git: Git, common: Path) -> bool:
    """Whether the history is this tree's: inside it, or in a git folder that points back at it."""
    root, folder = Path(git.directory).resolve(), Path(git("rev-parse", "--absolute-git-dir"))
    if folder.resolve().is_relative_to(root):
        return common.resolve().is_relative_to(root)
    of_worktree = os.fsdecode(read_file(str(folder / "gitdir")) or b"").strip()
    of_submodule = git.maybe("config", "--local", "core.worktree")
    back = os.path.dirname(of_worktree) or of_submodule
    return bool(back) and (folder / back).resolve() == root


def private_git(git: Git, folder: Path, objects_at: str = "") -> list[Mount]:
    """A git folder with the same history, and none of the settings, hooks or remotes."""
    head, objects = (
        git.maybe("rev-parse", "HEAD"),
        git.maybe("rev-parse", "--path-format=absolute", "--git-path", "objects"),
    )
    common = Path(objects).parent
    # A hostile .git could name any folder as its store.
    if (
        not head
        or Path(objects).is_symlink()
        or not (common / "HEAD").is_file()
        or Path(objects).name != "objects"
        or not _is_own(git, common)
    ):
        return []
    for name in ("objects/info", "refs"):
        (folder / name).mkdir(parents=True, exist_ok=True)
    wide = "[core]\nrepositoryformatversion = 1\n[extensions]\nobjectformat = sha256\n"
    files = {
        "HEAD": head,
        "objects/info/alternates": objects_at or objects,
        "config": wide * (len(head) > 40),
    }
    files["packed-refs"] = git.maybe(
        "for-each-ref", "--format=%(objectname) %(refname)", "refs/tags"
    )
    for name, text in files.items():
        (folder / name).write_bytes(os.fsencode(text + "\n" * bool(text)))
    for source in (Path(git.maybe("rev-parse", "--absolute-git-dir"), "index"), common / "shallow"):
        if source.is_file() and not source.is_symlink():
            shutil.copyfile(source, folder / source.name)
    return [Mount(objects, objects_at or objects)]
