"""The second experiment: which of the base's tests no longer pass, under any name."""

from collections import Counter, defaultdict
from collections.abc import Callable, Iterable

from devplane.actors.shared.experiments import bodies
from devplane.actors.shared.experiments.bodies import Body, stem_of, title_of
from devplane.schemas.work.checks import Tests

MAX_COMPARED = 2_000
# How much of a test's body must be left, once the old test is known to pass on the new code.
WHEN_MOVED, WHEN_RENAMED = 0.5, 0.85
Groups = dict[str, list[str]]  # names, by their stem


class Sources:
    """The files of one side that hold tests."""

    def __init__(self, texts: dict[str, str]) -> None:
        self._found = defaultdict[str, list[tuple[str, Body]]](list)
        for path, text in texts.items():
            for title, each in bodies.definitions(text).items():
                self._found[title] += [(path, body) for body in each]

    def of(self, name: str) -> list[Body]:
        """Several, if the name does not tell them apart."""
        found, parts = self._found.get(title_of(name), []), stem_of(name).split("::")
        tests: list[Callable[[str, Body], bool]] = [
            lambda path, _: path == parts[0],
            lambda _, body: len(parts) > 1 and parts[-2] in body.scope,
        ]
        for fits in tests:
            found = [each for each in found if fits(*each)] or found
        return [body for _, body in found]


def _grouped(names: Iterable[str]) -> Groups:
    groups = defaultdict(list)
    for name in names:
        groups[stem_of(name)].append(name)
    return groups


class Comparison:
    def __init__(self, base: Tests, now: Tests, proven: Iterable[str] = ()) -> None:
        """`proven` has the base's tests that are known to pass on the new code."""
        self._proven, were_red = set(proven), set(base.failed) - set(base.ignored)
        self._owed = were_red - self._proven  # these must pass as they are
        expected, passed = Counter([*base.passed, *were_red - {*base.passed}]), Counter(now.passed)
        self._missing = _grouped((expected - passed).elements())
        self._added = _grouped((passed - expected).elements())
        self._unloaded = [each for each in base.red if each in base.broken]
        self._now, self._gained = now, now.count > base.count
        for stem in list(self._missing):  # the cases of a test may have other names in each run
            self._take(stem, stem, lambda name: name not in self._owed)

    def _take(self, old: str, new: str, may: Callable[[str], bool] = bool) -> None:
        heirs = self._added.get(new, [])
        for name in [each for each in self._missing[old] if may(each)][: len(heirs)]:
            self._missing[old].remove(name)
            heirs.pop()

    @property
    def lost(self) -> list[str]:
        return list(dict.fromkeys(name for names in self._missing.values() for name in names))

    @property
    def still_unloaded(self) -> list[str]:
        """What the base could not load has tests whose names nobody knows."""
        passed = self._now.passed
        return [
            each
            for each in self._unloaded
            if not any(name.startswith((f"{each}::", f"{each[:-3]}/")) for name in passed)
            and not (self._gained and not any(n.startswith(each) for n in self._now.skipped))
        ]

    def follow_renames(self, before: Sources, after: Sources) -> None:
        """Those that kept their titles first, so that no other takes their places."""
        written = {stem: after.of(stem) for stem in self._added}
        by_title = defaultdict(list)
        for stem in written:
            by_title[title_of(stem)].append(stem)
        for is_moved in (True, False):
            for stem in [each for each, names in self._missing.items() if names][:MAX_COMPARED]:
                heirs = by_title[title_of(stem)] if is_moved else list(written)[:MAX_COMPARED]
                free = {each: written[each] for each in heirs if self._added[each]}
                if old := before.of(stem):
                    self._follow(stem, old, free, WHEN_MOVED if is_moved else WHEN_RENAMED)
                else:
                    self._follow_generated(stem, free, is_moved)
        self._follow_lines(before, [body for each in written.values() for body in each])

    def _follow_lines(self, before: Sources, new: list[Body]) -> None:
        """Tests that are split or merged have left every line in those that took their place."""
        lines = {line for body in new for line in body.lines}
        for stem, names in self._missing.items():
            old = before.of(stem) if names == [stem] and stem in self._proven else []
            if old and all(body.lines and body.lines <= lines for body in old):
                names.clear()

    def _follow(
        self, stem: str, old: list[Body], heirs: dict[str, list[Body]], enough: float
    ) -> None:
        is_proven = self._proven.issuperset(self._missing[stem])
        shares = {
            heir: max(a.share_in(b, is_proven) for a in old for b in new)
            for heir, new in heirs.items()
            if new
        }
        for heir in sorted(shares, key=shares.__getitem__, reverse=True):
            if shares[heir] >= (enough if is_proven else 1):
                self._take(stem, heir)
        for heir in (each for each, new in heirs.items() if is_proven and not new):
            if heir.startswith(f"{stem} "):  # it has become a table of cases
                self._take(stem, heir)

    def _follow_generated(self, stem: str, heirs: dict[str, list[Body]], is_moved: bool) -> None:
        """A title that code puts together has no definition, so such tests are only counted."""
        for heir in (each for each, new in heirs.items() if not new):
            is_beside = "::" not in stem or heir.partition("::")[0] == stem.partition("::")[0]
            if is_moved or is_beside:
                self._take(stem, heir, lambda name: name not in self._owed)
