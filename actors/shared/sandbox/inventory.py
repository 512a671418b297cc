"""What is in a working tree that may be hostile. None of its programs or git settings is run."""

import hashlib
import os
import stat
from dataclasses import dataclass, field

from devplane.actors.shared.git.run import LIST_IGNORED, NO_HOOKS, Git
from devplane.actors.shared.sandbox.walls import InvalidError
from devplane.actors.shared.system.rebuildable import is_cache
from devplane.hookclient.engine.credentials import is_credential
from devplane.hookclient.engine.pathrules import PatternList
from devplane.hookclient.engine.reach import ignore_patterns

MAX_FILES, MAX_BYTES, MAX_DEPTH = 200_000, 4_000_000_000, 100
INERT = NO_HOOKS | {
    "GIT_NO_LAZY_FETCH": "1",
    "GIT_ALLOW_PROTOCOL": "none",
    "GIT_OPTIONAL_LOCKS": "0",
}


def inert_git(root: str, git_dir: str = "") -> Git:
    """Only for commands that read no file's contents, since those may run a filter."""
    place = {"GIT_DIR": git_dir or f"{root}/.git", "GIT_WORK_TREE": root}
    return Git(root, dict(os.environ), INERT | place)


@dataclass
class Inventory:
    root: str
    git: Git
    tracked: set[str]
    files: dict[str, os.stat_result] = field(default_factory=dict)  # symlinks too
    folders: list[str] = field(default_factory=list)
    ignored: set[str] = field(default_factory=set)  # those of `files` that git ignores
    dependencies: list[str] = field(default_factory=list)
    withheld: list[str] = field(default_factory=list)
    fingerprint: str = ""


def take(root: str, git_dir: str = "", withhold: list[str] | None = None) -> Inventory:
    """`withhold` holds further patterns, as in .gitignore. They can only add."""
    git = inert_git(root, git_dir)
    listing = git.maybe("ls-files", "-z", "--recurse-submodules") or git.maybe("ls-files", "-z")
    found = Inventory(root, git, set(listing.split("\0")))
    ignored = set(git.maybe(*LIST_IGNORED).split("\0"))
    holders = {path[:at] for path in found.tracked for at, char in enumerate(path) if char == "/"}
    extra, digest, size = PatternList(root, ignore_patterns(withhold or [])), hashlib.sha256(), 0
    pending = [("", False)]
    while pending:
        folder, is_ignored = pending.pop()
        for name in sorted(os.listdir(f"{root}/{folder}")):
            path, status = folder + name, os.lstat(f"{root}/{folder}{name}")
            is_folder = stat.S_ISDIR(status.st_mode)
            hides = is_ignored or path + "/" * is_folder in ignored
            is_own = path in (holders if is_folder else found.tracked)
            is_venv = is_folder and os.path.isfile(f"{root}/{path}/pyvenv.cfg")
            if name == ".git" or (is_folder and hides and is_cache(f"{root}/{path}")):
                continue
            is_listed = bool(withhold and extra.match(f"{root}/{path}", is_folder))
            # A build may keep links of its own under that name, among what it will make again.
            is_installed = name == "node_modules" and (
                not is_ignored or os.path.isfile(f"{root}/{folder}package.json")
            )
            if is_folder and not (is_own or is_listed) and (is_installed or is_venv):
                found.dependencies.append(path)
                continue
            is_secret = not is_own and is_credential(path) and not (is_folder and name[0] != ".")
            is_withheld = is_secret or is_listed
            if not is_folder and (is_withheld or not hides):
                times = status.st_mtime_ns, status.st_ctime_ns
                digest.update(ascii((path, status.st_mode, status.st_size, *times)).encode())
            if is_withheld:
                found.withheld.append(path + "/" * is_folder)
            elif is_folder:
                found.folders.append(path)
                pending.append((f"{path}/", hides))
            elif stat.S_ISREG(status.st_mode) or stat.S_ISLNK(status.st_mode):
                found.files[path], size = status, size + status.st_size
                found.ignored.update([path] * hides)
            if (
                len(found.files) + len(found.folders) > MAX_FILES
                or size > MAX_BYTES
                or path.count("/") > MAX_DEPTH
            ):
                raise InvalidError(
                    f"{root} has over {MAX_FILES:,} files, {MAX_BYTES // 10**9} GB or {MAX_DEPTH} "
                    "levels. List what the checks do not need in gates.withhold."
                )
    found.fingerprint = digest.hexdigest()
    return found
