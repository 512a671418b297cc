"""The files that a git command reaches without naming them one by one."""

from devplane.hookclient.engine import gitfolder
from devplane.hookclient.engine.history import prints_files
from devplane.hookclient.engine.paths import Resolver, inside, join, normalise
from devplane.hookclient.engine.reach import CLOSER_LOOK, Explorer
from devplane.hookclient.engine.shell.expand import UNKNOWN
from devplane.hookclient.engine.shell.options import (
    GIT_GLOBAL_VALUED,
    GIT_MESSAGES,
    GIT_VALUED,
    Arguments,
)
from devplane.hookclient.engine.sieve import EVERYTHING, Sieve, descend, shortcut, step
from devplane.hookclient.engine.touch import READ, WRITE, Touch, Tree
from devplane.hookclient.engine.wildcard import is_glob, match_name

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterator

TRACKED, CHANGED, UNTRACKED, IGNORED = "tracked", "changed", "untracked", "ignored"
WHOLE, NOTHING = ":/", ":!:/"  # as pathspecs
EXCLUDES = (":!", ":^", ":(exclude)")
# They show or change no file's contents, other than by moving between commits.
HARMLESS = frozenset(
    "status commit branch tag remote fetch pull push merge rebase cherry-pick revert bisect "
    "ls-files ls-tree ls-remote check-ignore check-attr rev-parse rev-list merge-base describe "
    "shortlog reflog show-ref for-each-ref symbolic-ref name-rev worktree init clone version help "
    "blame annotate cat-file hash-object grep submodule".split()
)
PRINTERS = ("diff", "show", "log", "whatchanged", "format-patch", "archive", "difftool")
DUMPERS = ("bundle", "fast-export", "range-diff", "pack-objects")


class Files(Tree):
    """Those of some kinds that pathspecs select, from the folder where git runs."""

    def __init__(
        self, kinds: tuple[str, ...], words: list[str], names: list[str], default: str
    ) -> None:
        """`names` are the operands, of which those before any `--` in `words` may be commits."""
        super().__init__()
        self.kinds, self.default, self.own_walk, self.skips_root = kinds, default, self._walk, True
        self.are_paths = "--" in words[:-1]
        self.specs = words[words.index("--") + 1 :] if self.are_paths else names

    def _walk(self, start: str, explorer: Explorer, wanted: Sieve) -> "Iterator[tuple[str, bool]]":
        disk = explorer.disk
        start, (top, folder) = disk.real(start), gitfolder.find(start, disk)
        specs = [e for e in self.specs if self.are_paths or _is_pathspec(e, start, disk)]
        if all(each.startswith(EXCLUDES) for each in specs):
            specs.append(self.default)
        for path in self._candidates(top, folder, explorer, wanted):
            explorer.remaining -= CLOSER_LOOK + len(specs)
            if explorer.exhausted:
                return
            hits = [each for each in specs if _selects(each, start, top, path)]
            if hits and not any(each.startswith(EXCLUDES) for each in hits):
                yield path, True

    def _candidates(
        self, top: str, folder: str, explorer: Explorer, wanted: Sieve
    ) -> "Iterator[str]":
        disk, kinds, sieve = explorer.disk, self.kinds, descend(wanted, top)
        index = gitfolder.tracked(folder, disk) if sieve else {}
        explorer.remaining -= len(index or ())
        for name in _sifted(list(index or ()), sieve) if {TRACKED, CHANGED} & {*kinds} else ():
            path = join(top, name)
            if TRACKED in kinds or gitfolder.is_changed(path, (index or {})[name], disk):
                yield path
        # Without an index to go by, any file may be tracked.
        is_unread = index is None and bool(disk.kind(join(folder, "index")))
        is_any = is_unread or (index is None and TRACKED in kinds)
        if is_any or UNTRACKED in kinds:
            tree = Tree()
            tree.skips_ignored = not is_any and IGNORED not in kinds
            for path, _ in explorer.walk(top, tree, top, wanted):
                if path[len(top.rstrip("/")) + 1 :] not in (index or ()):
                    yield path


def _sifted(names: list[str], sieve: Sieve) -> "Iterator[str]":
    folders = {"": (sieve, shortcut(sieve)[0])}
    shortcuts: dict[Sieve, set[str]] = {}
    for name in names:
        folder, _, last = name.rpartition("/")
        if folder not in folders:
            here = descend(sieve, folder)
            folders[folder] = (
                here,
                shortcuts.get(here) or shortcuts.setdefault(here, shortcut(here)[0]),
            )
        here, needles = folders[folder]
        if any(map(last.lower().__contains__, needles)) and step(here, last) is EVERYTHING:
            yield name


def _is_pathspec(word: str, start: str, disk: Resolver) -> bool:
    return word[:1] == ":" or is_glob(word) or bool(word and disk.kind(join(start, word)))


def _selects(spec: str, start: str, top: str, path: str) -> bool:
    """What cannot be read selects every file, and excludes none."""
    mark = next((each for each in EXCLUDES if spec.startswith(each)), "")
    name = spec[len(mark) :]
    if name.startswith(WHOLE):
        start, name = top, name[2:]
    if name[:1] == ":" or UNKNOWN in name or (mark and name[:1] == "/"):
        return not mark
    pattern, folded = normalise(join(start, name)), str if mark else str.lower
    if inside(folded(path), folded(pattern)):
        return True
    # The folder's own name is no pattern, and in a pathspec `*` crosses folders.
    base = start.rstrip("/") + "/" if inside(pattern, start) else ""
    below = pattern.removeprefix(base)
    return (
        is_glob(name)
        and path.startswith(base)
        and any(
            match_name(folded(each), folded(path[len(base) :])) for each in (below, below + "/*")
        )
    )


def search(parsed: Arguments, words: list[str], names: list[str]) -> Touch:
    """What `git grep` reads."""
    kinds: tuple[str, ...] = (TRACKED,)
    if parsed.has("--untracked --no-index --recurse-submodules"):
        kinds += (
            (UNTRACKED, IGNORED) if parsed.has("--no-index --no-exclude-standard") else (UNTRACKED,)
        )
    return Touch(READ, ".", Files(kinds, words, names, "."))


def possible_touches(arguments: list[str]) -> tuple[list[Touch], list[str]]:
    """What it may reach, and the words that it is given if the subcommand is not known."""
    verb, *words = Arguments(arguments, GIT_GLOBAL_VALUED, in_order=True).operands or ["help"]
    parsed = Arguments(words, GIT_VALUED.get(verb, GIT_MESSAGES))
    names = parsed.operands
    if kinds := _dumped(verb, parsed, words):
        return [Touch(READ, ".", Files(kinds, words, [], WHOLE))], []
    if verb in HARMLESS or parsed.has("--dry-run") or (verb == "clean" and parsed.has("-n")):
        return [], []
    if parsed.has("--no-index"):
        return [], words
    if verb in PRINTERS:
        before = words[: words.index("--")] if "--" in words else words
        prints = verb not in PRINTERS[:3] or prints_files(verb, before)
        # Only a bare diff stays with what has been edited. The index does not say what is staged.
        commits = [each for each in names if each in before and each != "."]
        is_bare = verb == "diff" and not commits and not parsed.has("--cached --staged")
        kinds = (CHANGED,) if is_bare else (TRACKED,)
        return [Touch(READ, ".", Files(kinds, words, names, WHOLE))] if prints else [], []
    if verb == "stash" and names[:1] in (["show"], ["list"]):
        kept = (TRACKED, *[UNTRACKED] * parsed.has("-u --include-untracked --only-untracked"))
        prints = prints_files("log", words)
        return [Touch(READ, ".", Files(kept, [], [], WHOLE))] if prints else [], []
    if verb in ("add", "stage"):
        added = (CHANGED, UNTRACKED, *[IGNORED] * parsed.has("-f --force"))
        default = WHOLE if parsed.has("-A --all -u --update -p --patch") else NOTHING
        files = Files(added[:1] if parsed.has("-u --update") else added, words, names, default)
        return [Touch(READ, ".", files)], []
    if changes := _changes(verb, parsed, words):
        return [Touch(WRITE, ".", changes)], []
    return [], [] if verb in ("checkout", "switch", "reset", "restore", "stash", "apply") else words


def _dumped(verb: str, parsed: Arguments, words: list[str]) -> tuple[str, ...]:
    """The kinds of file that plumbing, or an option of a quiet command, would print."""
    if verb == "status" or (verb == "commit" and parsed.has("--dry-run")):
        return (TRACKED,) * parsed.has("-v --verbose")
    if verb in ("diff-tree", "diff-index", "diff-files"):
        return (TRACKED,) * prints_files("log", ["-p" if e == "-u" else e for e in words])
    is_batch = verb == "cat-file" and parsed.has("--batch --batch-command")
    return (TRACKED,) * (is_batch or verb in DUMPERS)


def _changes(verb: str, parsed: Arguments, words: list[str]) -> Files | None:
    names = parsed.operands
    is_forced = parsed.has("-f --force --discard-changes")
    unnamed = (
        WHOLE
        if parsed.has("-p --patch --pathspec-from-file") or UNKNOWN in "".join(names)
        else NOTHING
    )
    match verb:
        case "restore" if parsed.has("--worktree -W") or not parsed.has("--staged -S"):
            return Files((TRACKED,), ["--", *names], names, unnamed)
        case "checkout" if not parsed.has("-b -B") or is_forced:
            return Files((TRACKED,), words, names, WHOLE if is_forced else unnamed)
        case "rm" | "mv":
            return Files(
                (TRACKED,),
                words,
                [] if parsed.has("--cached") else names[: -(verb == "mv") or None],
                unnamed,
            )
        case "switch" if is_forced:
            return Files((TRACKED,), [], [], WHOLE)
        case "reset" if parsed.has("--hard --merge --keep"):
            return Files((TRACKED,), [], [], WHOLE)
        case "apply" if not parsed.has("--check --stat --cached") or parsed.has("--apply"):
            return Files((TRACKED, UNTRACKED, IGNORED), [], [], WHOLE)
        case "am" | "checkout-index" | "read-tree" | "filter-branch":
            return Files((TRACKED,), [], [], WHOLE)
        case "clean":
            return Files((UNTRACKED, *[IGNORED] * parsed.has("-x -X")), words, names, ".")
        case "stash" if names[:1] in ([], ["push"], ["save"]) or words[:1] == ["--"]:
            kinds = (CHANGED, *[UNTRACKED] * parsed.has("-u --include-untracked -a --all"))
            kinds += (IGNORED,) * parsed.has("-a --all")
            return Files(kinds, words, names[1:] if names[:1] == ["push"] else [], WHOLE)
    return None
