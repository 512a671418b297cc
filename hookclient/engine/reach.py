"""A bounded look at the disk: the files that a glob or a recursive command really reaches."""

from devplane.hookclient.engine.model import DIRECTORY, FILE, LINK, PathRule
from devplane.hookclient.engine.pathrules import PatternList
from devplane.hookclient.engine.paths import Resolver, join, parent
from devplane.hookclient.engine.sieve import EVERYTHING, Sieve, descend, shortcut, step
from devplane.hookclient.engine.touch import Tree
from devplane.hookclient.engine.wildcard import is_glob, match_name

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterator

MAX_ENTRIES = 1_000_000
CLOSER_LOOK = 20  # what a folder, or a name that the sieve passes, counts as


def ignore_patterns(lines: list[str]) -> list[PathRule]:
    """Lines of a .gitignore, or search filters in the same syntax."""
    rules = []
    for line in lines:
        pattern = line.strip().lower().removeprefix("!").removeprefix("./")
        if not pattern.strip("/") or pattern.startswith("#"):
            continue
        segments = [name for name in pattern.split("/") if name]
        if segments[-1] == "**":
            segments.append("*")
        if "/" not in pattern.rstrip("/"):
            segments.insert(0, "**")
        rules.append((line, "", tuple(segments), line.startswith("!"), pattern.endswith("/")))
    return rules


class Explorer:
    """Looks at MAX_ENTRIES names, nearest first, and says when that was too few."""

    def __init__(self, disk: Resolver) -> None:
        self.disk = disk
        self.remaining = MAX_ENTRIES
        self._shortcuts: dict[Sieve, tuple[set[str], Sieve]] = {}

    @property
    def exhausted(self) -> bool:
        return self.remaining <= 0

    def entries(self, directory: str) -> list[tuple[str, str]]:
        if self.exhausted:
            return []
        listings = self.disk.listings
        if directory not in listings:
            listings[directory] = self.disk.disk.entries(directory, MAX_ENTRIES)
        self.remaining -= len(listings[directory]) + CLOSER_LOOK
        return listings[directory]

    def sifted(self, directory: str, sieve: Sieve, links: bool) -> list[tuple[str, str, Sieve]]:
        """The entries that may match or hold a match. With `links`, any folder may hold one."""
        if sieve not in self._shortcuts:
            self._shortcuts[sieve] = shortcut(sieve)
        needles, floating = self._shortcuts[sieve]
        entries = self.entries(directory) if sieve or links else []
        names = "/".join([name for name, _ in entries]).lower()
        present = [each for each in needles if each in names]
        found = []
        for name, kind in entries if present else [each for each in entries if each[1] != FILE]:
            after = floating
            if present and any(map(name.lower().__contains__, present)):
                after = step(sieve, name)
                self.remaining -= len(sieve) + CLOSER_LOOK * (after is EVERYTHING)
                if self.exhausted:
                    break
            if after is EVERYTHING or (kind != FILE and (after or links)):
                found.append((name, kind, after))
        return sorted(found)

    def glob(self, directory: str, pattern: str) -> list[str]:
        """The existing paths that the shell would put in place of `pattern`."""
        found = ["/" if pattern.startswith("/") else directory]
        for segment in filter(None, pattern.split("/")):
            if not is_glob(segment):
                found = [join(path, segment) for path in found]
                continue
            dotted = segment.startswith((".", "\\."))
            found = [
                join(path, name)
                for path in found
                for name, _ in self.entries(path)
                if (dotted or not name.startswith(".")) and match_name(segment, name)
            ]
        self.remaining -= len(found) * CLOSER_LOOK
        return [path for path in sorted(found) if not self.exhausted and self.disk.kind(path)]

    def walk(self, top: str, tree: Tree, start: str, wanted: Sieve) -> "Iterator[tuple[str, bool]]":
        """The files below `top` that `wanted` passes, each with whether a symlink led to it.

        `start` is where the search runs, which is where ripgrep anchors a glob such as `src/*.py`.
        """
        if tree.own_walk:
            yield from tree.own_walk(top, self, wanted)
            return
        anchored = [each for each in tree.include if "/" in each.removeprefix("**/").rstrip("/")]
        includes = [PatternList(top, ignore_patterns(tree.include))] if tree.include else []
        includes += [PatternList(start, ignore_patterns(anchored))] if anchored else []
        exclude = PatternList(top, ignore_patterns(tree.exclude))
        above = self._ignores_above(top) if tree.skips_ignored else []
        queue, followed = [(top, 1, above, False, self.sieve_at(top, wanted))], set()
        for directory, depth, ignores, linked, sieve in queue:  # grows as it is read
            entries = (
                self.sifted(directory, sieve, tree.follows_links) if depth <= tree.depth else []
            )
            if entries and tree.skips_ignored:
                ignores = self._ignores_in(directory) + ignores
                self.remaining -= len(entries) * sum(len(each.rules) for each in ignores) // 4
            for name, kind, below in entries:
                path = join(directory, name)
                if name == ".git" or (kind == LINK and not tree.follows_links) or self.exhausted:
                    continue
                is_directory = kind == DIRECTORY or (kind == LINK and self.disk.is_directory(path))
                is_asked = bool(includes) and any(e.match(path, is_directory) for e in includes)
                # ripgrep searches what a glob asks for even if it is hidden or ignored.
                skipped = (tree.skips_hidden and name[0] == ".") or _ignored(
                    ignores, path, is_directory
                )
                rule = tree.exclude and exclude.match(path, is_directory)
                if (rule and _has_same_case(rule, path)) or (skipped and not is_asked):
                    continue
                if not is_directory:
                    is_spared = any(match_name(each, name) for each in tree.exclude_files)
                    if not is_spared and (is_asked or not includes):
                        yield path, linked or kind == LINK
                    continue
                if kind == LINK:
                    below |= descend(wanted, self.disk.real(path))
                    if (self.disk.real(path), below) in followed:
                        continue
                    followed.add((self.disk.real(path), below))
                queue.append((path, depth + 1, ignores, linked or kind == LINK, below))

    def sieve_at(self, path: str, wanted: Sieve) -> Sieve:
        return frozenset().union(*[descend(wanted, each) for each in self.disk.spellings(path)])

    def _ignores_in(self, directory: str) -> list[PatternList]:
        listed = self.disk.listings.get(directory)
        return [
            PatternList(directory, ignore_patterns(self._lines(join(directory, name))))
            for name in (".rgignore", ".ignore", ".gitignore")
            if listed is None or (name, FILE) in listed
        ]

    def _lines(self, path: str) -> list[str]:
        return self.disk.disk.text(path).splitlines()

    def _ignores_above(self, directory: str) -> list[PatternList]:
        ignores: list[PatternList] = []
        while not self.disk.kind(join(directory, ".git")):
            if directory == "/":
                return []
            directory = parent(directory)
            ignores += self._ignores_in(directory)
        private = self._lines(join(directory, ".git/info/exclude"))
        return [*ignores, PatternList(directory, ignore_patterns(private))]


def _has_same_case(pattern: str, path: str) -> bool:
    """Patterns are matched in any case, which is too generous for a search's exclusions."""
    segments = [each for each in pattern.split("/") if each not in ("", ".")]
    return all(any(match_name(each, name) for name in path.split("/")) for each in segments)


def _ignored(ignores: list[PatternList], path: str, is_directory: bool) -> bool:
    for patterns in ignores:  # nearest first
        names = path.lower()[len(patterns.prefix) :].split("/")
        if rule := patterns.last_match(names, is_directory):
            return not rule[3]
    return False
