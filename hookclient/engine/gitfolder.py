"""What a repository's own files say: its index, its branch and its aliases."""

from devplane.hookclient.engine.model import DIRECTORY
from devplane.hookclient.engine.paths import Resolver, expand_home, join, parent

MAX_INCLUDES = 30
Stamp = tuple[int, int, int]  # seconds, nanoseconds and size, as the index holds them


def find(directory: str, disk: Resolver) -> tuple[str, str]:
    """The top of the checkout and its git folder. Outside one, the directory and ""."""
    top = disk.real(directory)
    while not disk.kind(join(top, ".git")):
        if top == "/":
            return disk.real(directory), ""
        top = parent(top)
    folder = disk.real(join(top, ".git"))
    if disk.kind(folder) != DIRECTORY:
        folder = disk.real(join(top, disk.disk.text(folder).removeprefix("gitdir:").strip()))
    return top, folder


def _config(folder: str, disk: Resolver) -> str:
    common = disk.disk.text(join(folder, "commondir")).strip() or "."
    return join(join(folder, common), "config")


def current_branch(directory: str, disk: Resolver) -> str:
    head = disk.disk.text(join(find(directory, disk)[1] or directory, "HEAD"))
    return head.strip().removeprefix("ref: refs/heads/")


def tracked(folder: str, disk: Resolver) -> dict[str, Stamp] | None:
    """Each file in the index. None if there is no index, or it is not whole in one file."""
    data = disk.disk.data(join(folder, "index")) if folder else b""
    version, count = int.from_bytes(data[4:8]), int.from_bytes(data[8:12])
    if data[:4] != b"DIRC" or version not in (2, 3, 4):
        return None
    is_long = "objectformat=sha256" in disk.disk.text(_config(folder, disk)).replace(" ", "")
    flags, at, name, files = 72 if is_long else 60, 12, b"", {}
    try:
        for _ in range(count):
            start, kept = at + flags + (4 if data[at + flags] & 0x40 else 2), b""
            if version == 4:  # a name says how much of the one before it to drop
                dropped = data[start] & 0x7F
                while data[start] & 0x80:
                    start += 1
                    dropped = (dropped + 1) << 7 | data[start] & 0x7F
                start, kept = start + 1, name[: len(name) - dropped]
            end = data.index(0, start)
            name, stat = kept + data[start:end], data[at + 8 : at + 40]
            stamp = int.from_bytes(stat[:4]), int.from_bytes(stat[4:8]), int.from_bytes(stat[28:])
            files[name.decode("utf-8", "surrogateescape")] = stamp
            at = end + 1 if version == 4 else at + (end - at) // 8 * 8 + 8
    except (IndexError, ValueError):
        return None
    return None if data[at : at + 4] == b"link" else files


def is_changed(path: str, stamp: Stamp, disk: Resolver) -> bool:
    changed_at, size = disk.disk.stamp(path)
    seconds, nanoseconds = divmod(changed_at, 10**9)
    return (seconds, stamp[1] and nanoseconds, size % 2**32) != stamp


def aliases(name: str, directory: str, home: str, disk: Resolver) -> list[str]:
    """Every definition of an alias, since a conditional include may or may not apply."""
    folder, found = find(directory, disk)[1], []
    files = ["/etc/gitconfig", f"{home}/.config/git/config", f"{home}/.gitconfig"]
    files += [_config(folder, disk), join(folder, "config.worktree")] if folder else []
    for path in files:  # grows as it is read
        section = ""
        for line in disk.disk.text(path).replace("\\\n", "").splitlines():
            if line.lstrip().startswith("["):
                section, _, line = line.lstrip()[1:].partition("]")
            key, _, value = line.partition("=")
            setting = ("".join(section.lower().split()[:1]), key.strip().lower())
            if setting == ("alias", name.lower()):
                found.append(_value(value))
            elif (
                setting in (("include", "path"), ("includeif", "path"))
                and len(files) < MAX_INCLUDES
            ):
                files.append(join(parent(path), expand_home(_value(value), home)))
    return found


def _value(text: str) -> str:
    kept, is_quoted, chars = [], False, iter(text)
    for char in chars:
        if char == "\\":
            escaped = next(chars, "")
            kept.append({"n": "\n", "t": "\t"}.get(escaped, escaped))
        elif char == '"':
            is_quoted = not is_quoted
        elif char in "#;" and not is_quoted:
            break
        else:
            kept.append(char)
    return "".join(kept).strip()
