"""The few system calls that the hook needs, made through `posix` because `os` is slow to load."""

import posix
import sys

from devplane.hookclient.engine.model import DIRECTORY, FILE, LINK, Disk
from devplane.hookclient.engine.paths import expand_home, join, normalise

TYPE_MASK, DIRECTORY_BITS, LINK_BITS, REGULAR_BITS = 0o170000, 0o040000, 0o120000, 0o100000
# Where names are matched in any case: all of macOS, and Windows drives under WSL.
FOLDS_CASE = "/" if sys.platform == "darwin" else "/mnt/"


def getenv(name: str) -> str:
    value: bytes = posix.environ.get(name.encode(), b"")
    return value.decode("utf-8", "surrogateescape")


def user_home() -> str:
    if home := getenv("HOME"):
        return normalise(home)
    import pwd

    return pwd.getpwuid(posix.getuid()).pw_dir


def folder_from_environment(name: str, default: str) -> str:
    path = expand_home(getenv(name) or default, user_home())
    return normalise(path if path.startswith("/") else join(posix.getcwd(), path))


def state_folder() -> str:
    return folder_from_environment("DEVPLANE_HOME", "~/.devplane")


def read_all(descriptor: int, limit: int) -> bytes:
    """Up to a little over `limit` bytes, so that the caller can tell when there was more."""
    chunks, size = [], 0
    while size <= limit and (chunk := posix.read(descriptor, 1 << 16)):
        chunks.append(chunk)
        size += len(chunk)
    return b"".join(chunks)


def read_file(path: str, limit: int = 1 << 24) -> bytes | None:
    """None if there is no such file. Raises OSError if there is one that cannot be read."""
    try:
        # Without O_NONBLOCK, a named pipe in the file's place would hang the hook.
        descriptor = posix.open(path, posix.O_RDONLY | posix.O_NONBLOCK | posix.O_CLOEXEC)
    except (FileNotFoundError, NotADirectoryError):
        return None
    try:
        status = posix.fstat(descriptor)
        if status.st_mode & TYPE_MASK != REGULAR_BITS:
            raise OSError(0, "it is not a regular file", path)
        return posix.read(descriptor, min(status.st_size, limit) + 1)
    finally:
        posix.close(descriptor)


def write_all(descriptor: int, data: bytes) -> None:
    while data:
        data = data[posix.write(descriptor, data) :]


def make_folder(path: str) -> None:
    """Make `path`, and any missing parent, readable by the user alone."""
    try:
        posix.mkdir(path, 0o700)
    except FileExistsError:
        pass
    except FileNotFoundError:
        make_folder(path.rpartition("/")[0])
        make_folder(path)


def keep(state: str, path: str, data: bytes, durable: bool = False) -> None:
    """Write a file in the state folder. This is off the path of an ordinary decision."""
    from devplane.schemas import stores

    stores.write(state, path, data, durable=durable)


def write_atomically(path: str, data: bytes, mode: int = 0o600, durable: bool = True) -> None:
    """Write a file elsewhere, such as a vendor's settings."""
    from devplane.schemas import stores

    folder, _, name = path.rpartition("/")
    make_folder(folder)
    stores.write_beneath(folder, name, data, mode, durable)


class RealDisk(Disk):
    def kind(self, path: str) -> str:
        try:
            bits = posix.lstat(path).st_mode & TYPE_MASK
        except (OSError, ValueError):
            return ""
        return DIRECTORY if bits == DIRECTORY_BITS else LINK if bits == LINK_BITS else FILE

    def link_target(self, path: str) -> str:
        try:
            return posix.readlink(path)
        except (OSError, ValueError):
            return ""

    def entries(self, directory: str, limit: int) -> list[tuple[str, str]]:
        try:
            with posix.scandir(directory) as listing:
                return [
                    (each.name, LINK if each.is_symlink() else DIRECTORY if each.is_dir() else FILE)
                    for _, each in zip(range(limit), listing, strict=False)
                ]
        except (OSError, ValueError):
            return []

    def text(self, path: str) -> str:
        try:
            return (read_file(path, 1 << 16) or b"").decode("utf-8", "surrogateescape")
        except (OSError, ValueError):
            return ""

    def data(self, path: str) -> bytes:
        try:
            return read_file(path, 1 << 30) or b""
        except (OSError, ValueError):
            return b""

    def stamp(self, path: str) -> tuple[int, int]:
        try:
            status = posix.lstat(path)
        except (OSError, ValueError):
            return 0, 0
        return status.st_mtime_ns, status.st_size

    def stored_name(self, directory: str, name: str) -> str:
        if not f"{directory}/".startswith(FOLDS_CASE):
            return name
        try:
            wanted, names = posix.lstat(f"{directory}/{name}"), posix.listdir(directory or "/")
            # By identity, so that the file system decides what counts as the same name.
            for each in (
                () if name in names else sorted(names, key=lambda n: n.lower() != name.lower())
            ):
                if posix.lstat(f"{directory}/{each}")[1:3] == wanted[1:3]:
                    return each
        except (OSError, ValueError):
            pass
        return name
