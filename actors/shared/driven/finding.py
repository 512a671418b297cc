"""`find`, and the files that it may hand to another program."""

from fnmatch import fnmatchcase

from devplane.actors.shared.driven.effects import Effects, UnprovenError
from devplane.actors.shared.driven.places import Place
from devplane.hookclient.engine.model import clipped
from devplane.hookclient.engine.shell.expand import UNKNOWN

NOT, OR = ("!", "-not"), ("-o", "-or")
ALONE = (*NOT, *OR, *"( ) -a -and -empty -executable -prune -depth -print -print0 -ls".split())
VALUED = (
    "-name -iname -path -ipath -wholename -regex -iregex -type -maxdepth -mindepth -size -mtime "
    "-mmin -ctime -perm -newer -newermt -printf"
).split()
PRINTS = ("-print", "-print0", "-printf", "-ls")


class Find:
    def __init__(self, arguments: list[str]) -> None:
        if any(UNKNOWN in each for each in arguments):
            raise UnprovenError("has an argument that is worked out when it runs")
        starts = (at for at, each in enumerate(arguments) if each[:1] in ("-", "(", "!", ")", ","))
        first = next(starts, len(arguments))
        self.roots, self.runs = arguments[:first] or ["."], list[str]()
        self.tests: list[tuple[str, str]] = []
        rest = iter(arguments[first:])
        for word in rest:
            if word == "-exec":
                *self.runs, end = [*rest] or [""]
                if end not in (";", "+") or not self.runs or {";", "+"} & {*self.runs}:
                    raise UnprovenError("has more after its -exec")
            elif word in ALONE or word in VALUED:
                self.tests.append((word, next(rest, "") if word in VALUED else ""))
            else:
                raise UnprovenError(f"has {clipped(word)}, which is not known to be safe")

    def effects(self) -> Effects:
        return Effects(lists=self.roots + [value for test, value in self.tests if test == "-newer"])

    def found(self, place: Place) -> list[str]:
        """At least all that it finds: only the names that it asks for narrow it."""
        words = [test for test, _ in self.tests]
        if words[-1:] in (["-print"], ["-print0"]):
            words.pop()
        if {*words} & {*PRINTS}:
            raise UnprovenError("is given more than the names of files")
        branches: list[list[str]] = [[]]
        for before, (test, value) in zip(["", *words], self.tests, strict=False):
            if before in NOT and test in ("(", *NOT):
                branches = [[]]
                break
            if test in OR:
                branches.append([])
            elif test in ("-name", "-iname") and before not in NOT and not {*value} & {*"[\\"}:
                branches[-1].append(value.lower())

        def is_wanted(path: str) -> bool:
            name = path.rstrip("/").rpartition("/")[2].lower()
            return any(all(fnmatchcase(name, each) for each in names) for names in branches)

        paths = (root + rest for root in self.roots for rest in place.below(root))
        return list(filter(is_wanted, paths))
