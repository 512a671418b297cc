"""One folder of the worktree, and whether the paths named from it are the agent's to touch."""

import copy
import os
import re
from collections.abc import Sequence

from devplane.actors.shared.driven.effects import Effects, OutsideError, UnprovenError
from devplane.hookclient.engine.compile import compile_policy
from devplane.hookclient.engine.decide import decide
from devplane.hookclient.engine.model import ALLOW, DIRECTORY, FILE, Call, Context, Rules, clipped
from devplane.hookclient.engine.paths import Resolver, inside, join, normalise, parent
from devplane.hookclient.engine.shell.expand import UNKNOWN
from devplane.hookclient.engine.wildcard import is_glob, match_name

MAX_FILES, MAX_ENTRIES = 2_000, 100_000
ENTRIES_PER_DECISION = 10
ANYTHING_HERE = compile_policy({ALLOW: ["Bash", "Monitor", "Edit(/**)", "Read(/**)"]})[0][ALLOW]
STREAMS = ("/dev/null", "/dev/stdin", "/dev/fd/63")


class Patience(Resolver):
    """One command's view of the disk, with a bound on the work of checking it."""

    left = MAX_ENTRIES

    def spend(self, entries: int) -> None:
        self.left -= entries
        if self.left <= 0:
            raise UnprovenError("covers too many files to check")

    def names_in(self, folder: str) -> list[str]:
        names = [name for name, _ in self.disk.entries(folder, max(self.left, 1))]
        self.spend(len(names) + 1)
        return names


class Place:
    def __init__(self, folder: str, top: str, context: Context, disk: Patience) -> None:
        self.folder, self.top, self.disk = folder, disk.real(top), disk
        self.context = copy.copy(context)
        self.context.cwd = folder
        self._lenient = copy.copy(self.context)
        self._lenient.allow = [Rules(ANYTHING_HERE, top)]

    def require_grantable(self, tool: str, /, **parameters: object) -> None:
        """What the engine keeps from the widest grant, it keeps from us too."""
        self.disk.spend(ENTRIES_PER_DECISION)
        verdict = decide(Call(tool, parameters), self._lenient)
        if verdict.verdict != ALLOW:
            raise UnprovenError(f"is held back: {verdict.reason}")

    def real(self, path: str) -> str:
        return self.disk.real(join(self.folder, path))

    def is_inside(self, path: str) -> bool:
        folded = normalise(join(self.folder, path))
        return inside(self.real(path), self.top) and inside(self.disk.real(folded), self.top)

    def is_top(self, path: str) -> bool:
        return self.real(path) == self.top

    def is_link(self, path: str) -> bool:
        return os.path.islink(join(self.folder, path.rstrip("/")))

    def is_file(self, path: str) -> bool:
        return self.disk.kind(self.real(path)) == FILE

    def check(self, effects: Effects) -> None:
        self.disk.spend(len(effects.paths))
        read = [*effects.reads, *effects.searches]
        for path in read + (self._links_below(effects.searches) if effects.follows_links else []):
            if path not in STREAMS and not self.is_inside(path):
                raise OutsideError(f"reads {clipped(path)}, which is outside the worktree")
        for path in effects.paths:
            if path not in STREAMS or path in effects.writes:
                self._require_inside(path)
        for path in {*effects.reads} - {*STREAMS}:
            self.require_grantable("Read", file_path=join(self.folder, path))
        for path in {*effects.writes}:
            if path != path.strip():  # the engine trims a tool's path, and the shell does not
                raise UnprovenError("writes a file whose name ends in a space")
            if ".." in path.split("/"):  # `mkdir -p` makes each folder on the way
                raise UnprovenError("names a file that it changes in a roundabout way")
            self.require_grantable("Write", file_path=join(self.folder, path))

    def _require_inside(self, path: str) -> None:
        if UNKNOWN in path:
            raise UnprovenError("names a file that is worked out when it runs")
        if not self.is_inside(path):
            raise UnprovenError(f"names {clipped(path)}, which is outside the worktree")

    def require_own_repository(self) -> None:
        """Git runs programs that a repository's settings name, and an agent can make one."""
        folder = self.real(".")
        while folder != self.top and inside(folder, self.top):
            if any(os.path.lexists(join(folder, name)) for name in (".git", "HEAD")):
                raise UnprovenError("runs git in another repository")
            folder = parent(folder)

    def below(self, path: str) -> list[str]:
        """What to append to a path for itself and for everything below it, following no link."""
        self._require_inside(path)
        top, found = self.real(path), [""]
        for rest in found:  # grows as it is read
            if self.disk.kind(top + rest) == DIRECTORY:
                found += [f"{rest}/{name}" for name in self.disk.names_in(top + rest)]
        return found

    def _links_below(self, paths: Sequence[str]) -> list[str]:
        """With those below each folder of the worktree that one of them leads to."""
        links, folders = list[str](), list(dict.fromkeys(map(self.real, paths)))
        for folder in filter(self.is_inside, folders):  # grows as it is read
            links += filter(self.is_link, (folder + rest for rest in self.below(folder)))
            folders += {*map(self.real, links)} - {*folders}
        return links

    def matches(self, pattern: str) -> list[str]:
        """At least what any shell puts in place of a pattern. A set stands for any character."""
        pattern = re.sub(r"(?<!\\)\[[!^]?[\w-]+\]", "?", pattern)
        segments = pattern.split("/")
        if re.search(r"(?<!\\)\[|\*\*", pattern) or any(
            each.lstrip("\\")[:1] == "." and is_glob(each) and match_name(each, "..")
            for each in segments
        ):
            raise UnprovenError("has a pattern that shells expand differently")
        found = [""]
        for segment in segments:
            found = [f"{start}{name}/" for start in found for name in self._names(start, segment)]
            if len(found) > MAX_FILES:
                raise UnprovenError(f"has a pattern for over {MAX_FILES:,} files")
        return [each[:-1] for each in found if os.path.lexists(join(self.folder, each[:-1]))]

    def _names(self, start: str, segment: str) -> list[str]:
        if not re.search(r"[*?]", re.sub(r"\\.", "", segment)):
            return [re.sub(r"\\(.)", r"\1", segment)]
        self._require_inside(start or ".")
        names, dotted = self.disk.names_in(self.real(start or ".")), segment.lstrip("\\")[:1] == "."
        return [name for name in names if (dotted or name[0] != ".") and match_name(segment, name)]
