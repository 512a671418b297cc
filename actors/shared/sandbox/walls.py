"""What a sandbox lets through, whichever backend builds it."""

import os
import sys
from dataclasses import dataclass, field
from pathlib import Path

from devplane.hookclient.engine.paths import inside
from devplane.hookclient.system import user_home
from devplane.schemas.config import Sandbox
from devplane.schemas.errors import UserError
from devplane.schemas.layout import Layout

SYSTEM: tuple[str, ...] = ("/usr", "/bin", "/sbin", "/lib", "/lib32", "/lib64", "/nix/store")
# Where Homebrew, Xcode and the installers of Python and Java put their programs.
MAC_TOOLS = (
    *("/opt/homebrew", "/Applications/Xcode.app", "/Library/Developer", "/Library/Frameworks"),
    *("/Library/Java", "/Library/Apple", "/System/Cryptexes"),
)
SYSTEM += MAC_TOOLS * (sys.platform == "darwin")
USUAL_PATH = ("/usr/local/bin", "/usr/bin", "/bin")
WORK_VARIABLES = ("DEVPLANE_WORK_ID", "DEVPLANE_PORT_BASE", "DEVPLANE_PORT_COUNT")
MAX_LINKS = 10
HOME, STATE = 0, 1  # places in the list from `private_folders`


class UnavailableError(UserError):
    """No sandbox could be had, so nothing was run."""


class InvalidError(UserError):
    """What was run, or would have been, says nothing about the tree."""


@dataclass(frozen=True)
class Mount:
    source: str
    target: str
    writable: bool = False
    is_link: bool = False  # then `source` is where a symlink at `target` leads


@dataclass
class Walls:
    directory: str
    mounts: list[Mount]  # later ones lie over earlier ones
    environment: dict[str, str] = field(repr=False)
    hidden: list[str]  # unreadable, even where they lie inside a system folder
    network: bool = False  # whether it has the host's own
    withheld: list[str] = field(default_factory=list)  # within mounts, where none can lie over them
    ports: list[int] = field(default_factory=list)  # of the host's loopback, that it may reach

    def show(self, mounts: list[Mount]) -> None:
        """Beneath the rest, and only what is neither private nor shown already."""
        self.mounts = merged(mounts, self.mounts, self.hidden)


def merged(beneath: list[Mount], above: list[Mount], hidden: list[str]) -> list[Mount]:
    def is_private(mount: Mount) -> bool:
        real = os.path.realpath(mount.source)
        return not mount.is_link and any(inside(each, real) for each in hidden)

    kept, shown = [], [*SYSTEM, *(each.target for each in above)]
    for mount in sorted(beneath, key=lambda each: len(each.target)):
        if not is_private(mount) and not any(inside(mount.target, each) for each in shown):
            kept.append(mount)
            shown.append(mount.target)
    return kept + above


def private_folders(home: Layout, *more: str) -> list[str]:
    return [os.path.realpath(each) for each in (user_home(), str(home.root), *more)]


def outside_mounts(settings: Sandbox, hidden: list[str]) -> list[Mount]:
    """From the machine's file. One that would expose a whole hidden folder is refused."""
    mounts = []
    for given in settings.mounts:
        path = os.path.normpath(os.path.expanduser(given))
        real = os.path.realpath(path)
        if not os.path.isabs(path) or not os.path.exists(real):
            raise UnavailableError(
                f"sandbox.mounts names {given}, which is not an absolute path that exists. Mend "
                "or remove it in the machine's policy.toml"
            )
        exposed = [each for each in hidden if inside(each, real)]
        if inside(real, state := hidden[STATE]):  # no part of that may show
            exposed.append(state)
        if exposed:
            raise UnavailableError(
                f"sandbox.mounts names {given}, which would expose {exposed[0]}. Name a "
                "toolchain's own folder."
            )
        mounts += [Mount(real, target) for target in dict.fromkeys([real, path])]
    return mounts


def search_path(given: str, mounts: list[Mount]) -> str:
    """The folders of the user's PATH that can be seen inside, in their order."""
    visible = [*SYSTEM, *(each.target for each in mounts)]
    kept = [
        each
        for each in given.split(":")
        if any(inside(os.path.normpath(each or "."), top) for top in visible)
        or os.path.normpath(each) in map(os.path.dirname, visible[len(SYSTEM) :])
    ]
    own = [
        f"{each.target}/bin"
        for each in mounts
        if not each.writable and Path(each.source, "bin").is_dir()
    ]
    return ":".join(dict.fromkeys([*kept, *USUAL_PATH, *own]))


def hops(path: Path) -> list[Path]:
    """The path, and each that its links lead through."""
    found = [path]
    while found[-1].is_symlink() and len(found) < MAX_LINKS:
        found.append(Path(os.path.normpath(found[-1].parent / found[-1].readlink())))
    return found
