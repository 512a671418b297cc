"""The first experiment's tree: the new code, with the base's tests and settings put back."""

import posixpath
import re
from functools import cached_property
from pathlib import PurePosixPath

from devplane.actors.shared.experiments import bodies, doctests, manifests, rusttests
from devplane.actors.shared.experiments.judges import Judges
from devplane.actors.shared.experiments.sameness import means_the_same
from devplane.actors.shared.system.text import bounded
from devplane.hookclient.engine.credentials import is_credential
from devplane.schemas.text import spelled

MAX_DIFFS, MAX_DIFF, MAX_RANKED = 6, 3_000, 200
Entries = dict[str, str]  # by path; "" removes it


class Restoring:
    def __init__(self, judges: Judges) -> None:
        self.judges, self.change = judges, judges.change

    @cached_property
    def tests(self) -> Entries:
        whole, change = self.judges.tests, self.change
        inline = [
            path
            for path, sides in change.paths.items()
            if all(sides) and path not in whole and self.judges.has_tests_inside(path)
        ]
        change.load([*whole, *inline])
        back = {path: change.paths[path][0] for path in whole}
        for path in inline:
            old, text = change.old(path), change.new(path)
            if path.endswith(".rs") and (restored := rusttests.with_old_tests(old, text)) != text:
                others = [each for each in change.paths if each.endswith(".rs") and each != path]
                texts = list(change.texts(change.after, others[:MAX_RANKED]).values())
                text = text if rusttests.have_only_moved(old, text, texts) else restored
            back |= self._as_text(path, doctests.with_old_examples(path, old, text))
        return self._that_matter(back)

    @cached_property
    def settings(self) -> Entries:
        back, change = Entries(), self.change
        for path in self.judges.settings:
            if (name := posixpath.basename(path)) not in manifests.NAMES:
                back |= self._whole_setting(path)
            elif change.paths[path][1]:
                texts = change.old(path), change.new(path)
                text = manifests.with_old_checks(name, *texts, self.judges.reach.runs_task)
                back |= self._as_text(path, text)
            elif name in ("pyproject.toml", "setup.cfg"):  # the others would revive a package
                back[path] = change.paths[path][0]
        return self._that_matter(back)

    def _whole_setting(self, path: str) -> Entries:
        change, judges = self.change, self.judges
        if path in judges.reach.scripts and all(change.paths[path]):
            added = (each for each in change.paths if each not in change.before)
            stems = {PurePosixPath(each).stem for each in added if not judges.is_test(each)}
            old = change.old(path)
            if (text := manifests.with_new_sources(old, change.new(path), stems)) != old:
                return self._as_text(path, text)
        return {path: change.paths[path][0]}

    def _as_text(self, path: str, text: str) -> Entries:
        if means_the_same(path, text, new := self.change.new(path)) or text == new:
            return {}
        return {path: self.change.entry_for(text, self.change.paths[path][1])}

    def _that_matter(self, back: Entries) -> Entries:
        def is_only_laid_out_anew(path: str) -> bool:
            before, after = (each.partition(" ")[0] for each in self.change.paths[path])
            texts = self.change.old(path), self.change.new(path)
            return before == after and means_the_same(path, *texts)

        return {
            path: entry
            for path, entry in back.items()
            if not self.judges.is_in_new_project(path) and not is_only_laid_out_anew(path)
        }

    @property
    def is_needed(self) -> bool:
        """A project's first checks have no older ones to weaken."""
        back = self.tests | self.settings
        had_any = self.judges.on_base or any(path in self.change.before for path in back)
        return bool(back and had_any)

    @cached_property
    def tree(self) -> str:
        return self.change.with_entries(self.change.tree, self.tests | self.settings)

    @cached_property
    def tree_with_old_settings(self) -> str:
        return self.change.with_entries(self.change.tree, self.settings)

    def diffs(self, tests: list[str], among: Entries | None = None) -> dict[str, str]:
        """From old to new, of the files that most likely explain those tests."""
        files = {name.partition("::")[0] for name in tests}
        titles = {bodies.title_of(name) for name in tests}

        def rank(path: str) -> int:
            old, new = self.change.old(path), self.change.new(path)
            if path in files or not titles.isdisjoint(bodies.definitions(old)):
                return 0
            return 2 if bodies.has_tests(old or new) else 1

        paths = [*(self.tests | self.settings if among is None else among)][:MAX_RANKED]
        ranks = {path: rank(path) for path in paths if not is_credential(path)}
        if 0 in ranks.values() and among is None:
            ranks = {path: each for path, each in ranks.items() if path not in self.settings}
        shown = [p for p in sorted(ranks, key=ranks.__getitem__) if ranks[p] < 2] or list(ranks)
        return {spelled(path): self._diff(path, titles) for path in shown[:MAX_DIFFS]}

    def _diff(self, path: str, titles: set[str]) -> str:
        compare = "diff-tree", "-p", "-U3", "--no-textconv", self.tree, self.change.tree
        hunks = re.split(r"\n(?=@@ )", self.change.git(*compare, "--", f":(literal){path}"))[1:]
        hunks.sort(key=lambda each: ("\n-" not in each, not any(t in each for t in titles)))
        return bounded(spelled("\n".join(hunks)), MAX_DIFF) or "(not text, or empty)"
