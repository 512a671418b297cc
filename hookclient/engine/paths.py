"""Path arithmetic, and symlinks resolved through the `Disk`."""

from devplane.hookclient.engine.model import DIRECTORY, LINK, Disk, TooComplexError

MAX_LINKS = 40
MAX_PATH = 4096


def join(directory: str, name: str) -> str:
    return name if name.startswith("/") else f"{directory.rstrip('/')}/{name}"


def normalise(path: str) -> str:
    """An absolute path without `.`, `..` or doubled slashes. Looks at no disk."""
    names: list[str] = []
    for name in path.split("/"):
        if name == "..":
            del names[-1:]
        elif name not in ("", "."):
            names.append(name)
    return "/" + "/".join(names)


def expand_home(path: str, home: str) -> str:
    return home + path[1:] if path == "~" or path.startswith("~/") else path


def parent(path: str) -> str:
    return path.rpartition("/")[0] or "/"


def basename(path: str) -> str:
    return path.rstrip("/").rpartition("/")[2]


def inside(path: str, directory: str) -> bool:
    """Whether `path` is `directory` or lies below it."""
    return path == directory or path.startswith(directory.rstrip("/") + "/")


class Resolver:
    """Resolves symlinks and case, asking the disk about each name once."""

    def __init__(self, disk: Disk) -> None:
        self.disk = disk
        self._kinds: dict[str, str] = {}
        self.listings: dict[str, list[tuple[str, str]]] = {}  # kept for `reach`
        self._direct: set[str] = set()  # paths with no link in them

    def kind(self, path: str) -> str:
        if path not in self._kinds:
            self._kinds[path] = self.disk.kind(path)
        return self._kinds[path]

    def is_directory(self, path: str) -> bool:
        return self.kind(self.real(path)) == DIRECTORY

    def real(self, path: str) -> str:
        """Where the kernel would end up. Names that do not exist yet are kept."""
        return self._walk(path)[-1]

    def spellings(self, path: str) -> list[str]:
        """Every name of an absolute path: as written, at each link on the way, and resolved."""
        if len(path) > MAX_PATH:
            raise TooComplexError(f"a path is longer than {MAX_PATH:,} characters")
        written = normalise(path)
        # A tool may fold `link/..` away before opening the path, where the kernel would not.
        folded = self._walk(written) if ".." in path else []
        return list(dict.fromkeys([written, *folded, *self._walk(path)]))

    def _walk(self, path: str) -> list[str]:
        resolved, _, name = path.rpartition("/")
        pending, steps = [name], list[str]()
        if resolved not in self._direct:
            resolved, pending = "", path.split("/")[::-1]
        while pending:
            name = pending.pop()
            if name == "..":
                resolved = resolved.rpartition("/")[0]
            elif name not in ("", "."):
                candidate = f"{resolved}/{name}"
                if candidate not in self._direct:
                    candidate = f"{resolved}/{self.disk.stored_name(resolved, name)}"
                if self.kind(candidate) != LINK or len(steps) >= MAX_LINKS:
                    resolved = candidate
                    if len(steps) < MAX_LINKS:
                        self._direct.add(candidate)
                    continue
                target = self.disk.link_target(candidate)
                resolved = "" if target.startswith("/") else resolved
                pending += target.split("/")[::-1]
                steps.append(normalise("/".join([resolved, *pending[::-1]])))
        return [*steps, resolved or "/"]
