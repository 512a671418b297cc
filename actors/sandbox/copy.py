"""The disposable copy of a working tree, and the mounts that make it whole."""

import os
import shutil
import stat
from pathlib import Path

from devplane.actors.git import Git
from devplane.actors.sandbox.inventory import Inventory
from devplane.actors.sandbox.walls import Mount
from devplane.hookclient import secrets
from devplane.hookclient.engine.paths import inside
from devplane.hookclient.system import read_file

MAX_READ_FOR_KEYS = 200_000
NODE_CACHES = (".cache", ".vite", ".vite-temp", ".vitest-cache", ".tmp")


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


def dependencies(found: Inventory, copy: Path, place: str, scratch: Path) -> list[Mount]:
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
                    *_editable(found.root, Path(source), target, place, own),
                ]
    return mounts


def _editable(root: str, venv: Path, target: str, place: str, own: Path) -> list[Mount]:
    """An editable install points at the original, so the copy gets pointers of its own."""
    mounts = []
    for pattern in ("*.pth", "__editable__*.py", "_editable_impl_*.py"):
        for path in venv.glob(f"lib/python*/site-packages/{pattern}"):
            data = (
                read_file(str(path))
                if path.resolve().is_relative_to(venv) and not path.is_symlink()
                else None
            )
            if data and os.fsencode(root) in data:
                (own / path.name).write_bytes(data.replace(os.fsencode(root), os.fsencode(place)))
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
