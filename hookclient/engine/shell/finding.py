"""Which files a `find` expression can select. A test of size, age or owner may go either way."""

from devplane.hookclient.engine.model import DIRECTORY, FILE, LINK
from devplane.hookclient.engine.paths import basename, inside, join
from devplane.hookclient.engine.reach import CLOSER_LOOK, Explorer
from devplane.hookclient.engine.shell.expand import UNKNOWN, Glob
from devplane.hookclient.engine.shell.wrappers import FIND_ACTIONS, FIND_OUTPUTS
from devplane.hookclient.engine.sieve import EVERYTHING, Sieve, descend, step
from devplane.hookclient.engine.touch import LOOK, WRITE, Touch, Tree, touching
from devplane.hookclient.engine.wildcard import match_name

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterator

MAX_WORDS, MAX_PATTERN = 200, 500  # a longer expression or pattern may select anything
COMPARISONS = ("-newer", "-anewer", "-cnewer", "-samefile")
PRINTERS = ("-print", "-print0", "-printf", "-ls", "-delete", *FIND_OUTPUTS)
NAME_TESTS, PATH_TESTS = ("-name", "-iname"), ("-path", "-ipath", "-wholename", "-iwholename")
SETTINGS = ("-maxdepth", "-mindepth", "-depth", "-d", "-xdev", "-mount", "-follow", "-true")
VALUED = (
    *(*NAME_TESTS, *PATH_TESTS, *COMPARISONS, *FIND_OUTPUTS, "-maxdepth", "-mindepth", "-type"),
    *("-printf", "-regex", "-iregex", "-lname", "-ilname", "-user", "-group", "-perm", "-size"),
    *("-mtime", "-atime", "-ctime", "-mmin", "-amin", "-cmin", "-newermt", "-uid", "-gid"),
)
KINDS = {FILE: "fbcps", DIRECTORY: "d", LINK: "l"}
AND, OR, NOT = "-a", "-o", "!"

Node = tuple[str, str, "list[Node]"]  # an operator or a test, its value, its operands


def touches(arguments: list[str]) -> list[Touch]:
    roots, expression = _split(arguments)
    pairs = [(arguments[at], value) for at, value in enumerate(arguments[1:])]
    found = touching(LOOK, roots + [value for test, value in pairs if test in COMPARISONS])
    found += touching(WRITE, [value for test, value in pairs if test in FIND_OUTPUTS])
    if "-delete" in arguments:
        found += [Touch(WRITE, root, Search(root, expression, False)) for root in roots]
    return found


def through_find(found: list[Touch], arguments: list[str]) -> list[Touch]:
    """Add the search itself for each operand that `find` supplies."""
    supplied = [each for each in found if not each.path.strip(UNKNOWN)]
    (roots, expression), searches = _split(arguments), []
    for access, is_deep in dict.fromkeys((each.access, bool(each.tree)) for each in supplied):
        for root in roots:
            search = Search(root, expression, is_deep)
            search.skips_root = True
            searches.append(Touch(access, root, search))
    return found + searches


def _split(arguments: list[str]) -> "tuple[list[str], Expression]":
    """The starting points, and the expression."""
    first = next((i for i, a in enumerate(arguments) if a not in ("-H", "-L", "-P", "-E")), 0)
    rest = arguments[first:]
    count = next((i for i, a in enumerate(rest) if a[:1] in ("-", "(", "!")), len(rest))
    roots = [root for root in rest[:count] if root]
    return roots or ["."], Expression(rest[count:], "-L" in arguments or "-follow" in arguments)


class Expression:
    def __init__(self, words: list[str], follows_links: bool) -> None:
        self.follows_links, self.size = follows_links, min(len(words), MAX_WORDS)
        self.values: dict[str, str] = {}  # by test
        self._words, self._is_unclear = words[::-1], len(words) > MAX_WORDS
        self._root = (AND, "", list[Node]()) if self._is_unclear else self._either()
        if self._is_unclear or self._words:
            self._root, self.values = (AND, "", []), {}
        self._has_action = any(test in self.values for test in (*PRINTERS, *FIND_ACTIONS))
        self._can_prune = not any(test in self.values for test in ("-depth", "-d", "-delete"))
        self._entry, self._acts, self._prunes = ("", ""), False, False

    def _either(self) -> Node:
        branches: list[list[Node]] = [[]]
        while self._words and self._words[-1] != ")":
            word = self._words.pop()
            if word in (OR, "-or"):
                branches.append([])
            elif word not in (AND, "-and"):
                branches[-1].append(self._term(word))
        return OR, "", [(AND, "", terms) for terms in branches]

    def _term(self, word: str) -> Node:
        if word in (NOT, "-not"):
            return NOT, "", [self._term(self._next())]
        if word == "(":
            inner = self._either()
            self._next()
            return inner
        # A word that the text does not show could be any operator.
        self._is_unclear = self._is_unclear or word == "," or word.startswith(UNKNOWN)
        value = self._next() if word in VALUED else ""
        while word in FIND_ACTIONS and self._words:
            value, before = self._next(), value
            if value == ";" or (before, value) == ("{}", "+"):
                break
        self.values[word] = value
        return word, value, []

    def _next(self) -> str:
        return self._words.pop() if self._words else ""

    def judge(self, shown: str, kind: str) -> tuple[bool, bool]:
        """Whether an entry may be selected, and whether it is certainly pruned."""
        self._entry, self._acts, self._prunes = (shown, kind), False, False
        holds = self._holds(self._root, True) is not False
        return self._acts if self._has_action else holds, self._prunes and self._can_prune

    def _holds(self, node: Node, is_reached: bool) -> bool | None:
        """None for either way. `is_reached` is whether `find` certainly gets this far."""
        test, value, operands = node
        if test == NOT:
            inner = self._holds(operands[0], is_reached)
            return None if inner is None else not inner
        if test in (AND, OR):
            decisive, is_open = test == OR, False
            for operand in operands:
                outcome = self._holds(operand, is_reached and not is_open)
                if outcome is decisive:
                    return decisive
                is_open = is_open or outcome is None
            return None if is_open else not decisive
        self._acts = self._acts or test in PRINTERS or test in FIND_ACTIONS
        self._prunes = self._prunes or (test == "-prune" and is_reached)
        return True if test == "-prune" or test in SETTINGS else self._fits(test, value)

    def _fits(self, test: str, value: str) -> bool | None:
        shown, kind = self._entry
        text = basename(shown.rstrip("/")) if test in NAME_TESTS else shown
        if UNKNOWN in value or len(value) > MAX_PATTERN:
            return None
        if test == "-type":
            return any(letter in value for letter in KINDS[kind])
        if test not in (*NAME_TESTS, *PATH_TESTS) or UNKNOWN in text:
            return None
        folded = str.lower if test.startswith("-i") else str
        fits = match_name(folded(value), folded(text))
        # The shell may narrow an unquoted pattern to one name before `find` sees it.
        return None if fits and isinstance(value, Glob) else fits


class Search(Tree):
    """`is_deep` says that the command also reaches whatever a selected folder holds."""

    def __init__(self, root: str, expression: Expression, is_deep: bool) -> None:
        super().__init__()
        self.root = UNKNOWN if isinstance(root, Glob) else root
        self.expression, self.is_deep, self.own_walk = expression, is_deep, self._walk

    def _walk(self, top: str, explorer: Explorer, wanted: Sieve) -> "Iterator[tuple[str, bool]]":
        expression, disk = self.expression, explorer.disk
        least, most = (expression.values.get(each, "") for each in ("-mindepth", "-maxdepth"))
        lowest = int(least[:6]) if least.isdecimal() else 0
        deepest = int(most[:6]) if most.isdecimal() else self.depth
        queue = [(top, self.root, DIRECTORY, 0, False, False, explorer.sieve_at(top, wanted))]
        for path, shown, kind, depth, linked, is_taken, sieve in queue:  # grows as it is read
            selected, pruned = is_taken, False
            explorer.remaining -= expression.size + CLOSER_LOOK * linked
            if explorer.exhausted:
                return
            if not is_taken and depth >= lowest:
                selected, pruned = expression.judge(shown, kind)
            if selected and kind != DIRECTORY:
                yield path, linked
            elif selected and (linked or step(sieve, UNKNOWN) is EVERYTHING):
                yield join(path, UNKNOWN), linked  # it meets the rules that cover the folder
            is_taken = selected and self.is_deep
            if kind != DIRECTORY or not (is_taken or (depth < deepest and not pruned)):
                continue
            # What is given a link's name follows it, even where `find` does not.
            for name, inner, rest in explorer.sifted(path, sieve, links=True):
                below, is_link = join(path, name), inner == LINK
                if is_link and expression.follows_links:
                    inner = DIRECTORY if disk.is_directory(below) else FILE
                    rest |= descend(wanted, disk.real(below))
                    if inside(disk.real(path), disk.real(below)):
                        continue  # a loop
                if name != ".git" and not (is_link and is_taken):
                    named = f"{shown.removesuffix('/')}/{name}"
                    queue.append(
                        (below, named, inner, depth + 1, linked or is_link, is_taken, rest)
                    )
