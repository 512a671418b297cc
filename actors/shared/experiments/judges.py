"""Which of the changed files judge the work, as opposed to being it."""

import posixpath
import re
from functools import cached_property

from devplane.actors.shared.experiments import bodies, manifests
from devplane.actors.shared.experiments.change import Change
from devplane.actors.shared.experiments.reach import Reach
from devplane.actors.shared.flags.weakening import SOURCE_FILE, TASK_FILES
from devplane.actors.shared.system.folders import parents
from devplane.schemas.config import CONFIG_NAME

MAX_LOOKED_UP = 50
TEST_FOLDER = re.compile(
    r"(^|/)(tests?|__tests__|specs?|e2e|test[_-]?data|(__)?(fixtures?|snapshots?|mocks)(__)?"
    r"|goldens?|expected|baselines?|test[_-]?(utils?|helpers?|support|lib|cases)|\w+[_-]tests)/"
    r"|^testing/",
    re.IGNORECASE,
)
TEST_NAME = re.compile(
    r"(^|/)conftest\.py$|_test\.go$|\.(test|spec)(-d)?\.\w+$|(Test|Tests|Spec)\.\w+$|setupTests\."
    r"|\.(snap|golden|ambr|expected|bats)$|\.(approved|verified)\.\w+$"
    r"|(^|/)test_?([Uu]tils?|[Hh]elpers?|[Ss]etup|[Dd]ata)\.\w+$"
)
# The product's own modules are sometimes called so too.
PERHAPS_A_TEST = re.compile(r"(^|/)(tests?|test[_-][^/]*)\.\w+$|[_-](test|spec)s?\.\w+$")
PROSE = re.compile(r"(^|/)(README|CHANGE|LICEN)[^/]*$|(^|/)(specs?|docs?)/.*\.(md|rst)$")
DEPENDENCIES = re.compile(
    r"(^|/)([^/]*(requirements|constraints)[^/]*\.(txt|in)|requirements/.*|go\.(mod|sum)"
    r"|[^/]*[.-]lock(\.\w+)?|\.gitignore|\.gitattributes)$"
)
# Whatever is kept here is a test's data, even a README or a lock file.
TEST_DATA = re.compile(r"(^|/)(test[_-]?data|(__)?(fixtures?|snapshots?)(__)?|goldens?|expected)/")
SETTINGS = re.compile(
    r"(^|/)(\.?pytest\.(ini|toml)|tox\.(ini|toml)|noxfile\.py|\.?mypy\.ini|\.?ruff\.toml|\.rspec"
    r"|\.coveragerc|\.flake8|\.?pylintrc|pyrightconfig\.json|phpunit\.xml|biome\.jsonc?"
    r"|(jest|vitest|vite|playwright|eslint|karma|cypress|ava|babel)\.(config|conf|setup|workspace)\.[\w.]+"
    r"|\.(eslint|mocha|nyc|c8|babel|npm|tap)(rc|ignore)(\.\w+)?|tsconfig[\w.-]*\.json"
    r"|\.(prettier|stylelint)ignore|\.(shellcheck|stylelint|oxlint)rc(\.\w+)?|\.rubocop\w*\.yml"
    r"|\.golangci\.\w+|\.?clippy\.toml|nextest\.toml|\.cargo/config[^/]*)$"
)
# What Python or Node would load in place of a tool, or before it.
SHADOWS = re.compile(
    r"^(src/)?(unittest|_?pytest|pluggy|doctest|coverage|mypy|ruff|flake8|black|pylint"
    r"|(site|user)customize)(\.pyc?$|/)|^node_modules/|\.(dist|egg)-info/entry_points\.txt$"
)
GOLDEN = re.compile("expect|golden|snapshot|baseline")
EXPECTATION = re.compile(f"{GOLDEN.pattern}|want|answer|reference|output|result|case")
EXPECTED_VALUES = re.compile(r"(^|/)(expect(ed|ations)\w*|goldens?|fixtures|cases)\.\w+$")
PROJECT_FILES = ("package.json", "pyproject.toml", "setup.py", "Cargo.toml", "go.mod")


class Judges:
    def __init__(self, change: Change, commands: list[str], heard: list[str]) -> None:
        """`heard` has names of tests, which may begin with their files."""
        self.change, self._commands = change, commands
        self._heard = {name.partition("::")[0] for name in heard}

    @cached_property
    def reach(self) -> Reach:
        return Reach(self.change, self._commands)

    def is_test(self, path: str) -> bool:
        """Or a test's helper, or its data."""
        is_source = SOURCE_FILE.search(path)
        if TEST_DATA.search(path) or (not is_source and self._has_examples(path)):
            return True
        if not is_source and (PROSE.search(path) or DEPENDENCIES.search(path)):
            return False
        if TEST_FOLDER.search(path) or TEST_NAME.search(path):
            return True
        if not is_source or not (path in self._heard or PERHAPS_A_TEST.search(path)):
            return False
        text = self.change.old(path) or self.change.new(path)
        return bodies.has_tests(text) or bool(PERHAPS_A_TEST.search(path) and self._is_run(path))

    def _has_examples(self, path: str) -> bool:
        """That the gate runs, as doctest does those of a README."""
        is_named = "doctest" in self.reach.words and path in self.reach.words
        return is_named or path in self._heard

    def has_tests_inside(self, path: str) -> bool:
        """Whether this source may hold tests beside the product's code."""
        if path.endswith(".py"):
            return path in self._heard or "doctest" in self.reach.words
        return path.endswith(".rs")

    def is_for_heard_tests(self, path: str) -> bool:
        """Whether it is their code, as opposed to data or a script that anything might use."""
        if path in self._heard:
            return True
        if not SOURCE_FILE.search(path) or path in self.reach.scripts:
            return False
        kind = posixpath.splitext(path)[1]
        is_helper = any(each.endswith(kind) for each in self._heard) or "conftest" in path
        return is_helper or bodies.has_tests(self.change.old(path))

    def _is_run(self, path: str) -> bool:
        return path in self.reach.scripts or not path.endswith(".py") or "/" not in path

    @cached_property
    def on_base(self) -> list[str]:
        """The base's source files that may hold tests."""
        return self.holding_tests(self.change.before)

    def holding_tests(self, side: dict[str, str]) -> list[str]:
        patterns = TEST_FOLDER, TEST_NAME, PERHAPS_A_TEST
        return [
            path
            for path in filter(SOURCE_FILE.search, side)
            if path in self._heard or path.endswith(".rs") or any(p.search(path) for p in patterns)
        ]

    @cached_property
    def settings(self) -> list[str]:
        """The changed files that say how the checks run. Of a manifest, only a part does."""
        tasks = [name for tool in TASK_FILES.keys() & self.reach.words for name in TASK_FILES[tool]]
        return [
            path
            for path, (before, _) in self.change.paths.items()
            if SETTINGS.search(path)
            or (SHADOWS.search(path) and not before and not self._is_own_package(path))
            or posixpath.basename(path) in (*manifests.NAMES, *tasks)
            or (path in self.reach.scripts and not self.is_test(path))
        ]

    def _is_own_package(self, path: str) -> bool:
        """As in pytest's own repository."""
        package = re.match(r"(src/)?[^/]+/", path)
        return bool(package and f"{package[0]}__init__.py" in self.change.before)

    @cached_property
    def tests(self) -> list[str]:
        """The changed tests, with their helpers and their data."""
        others = [path for path in self.change.paths if path not in self.settings]
        found = [path for path in others if self.is_test(path)]
        rest = [path for path in others if path not in found]
        has_code = any(map(SOURCE_FILE.search, rest))
        data = [
            path
            for path in rest
            if path in self.change.before
            and (has_code or EXPECTATION.search(path.lower()))
            and not any(each.search(path) for each in (SOURCE_FILE, PROSE, DEPENDENCIES))
            and not path.endswith((".md", ".rst", CONFIG_NAME))
        ]
        found += [path for path in data[:MAX_LOOKED_UP] if self._only_tests_read(path)]
        tables = [
            path for path in rest if SOURCE_FILE.search(path) and EXPECTED_VALUES.search(path)
        ]
        return found + [path for path in tables[:MAX_LOOKED_UP] if self._only_tests_import(path)]

    def _only_tests_import(self, path: str) -> bool:
        stem = posixpath.basename(path).partition(".")[0]
        named = self.change.mentioning(stem) if path in self.change.before else []
        readers = [each for each in named if each != path and SOURCE_FILE.search(each)]
        return bool(readers) and all(map(self.is_test, readers))

    def _only_tests_read(self, path: str) -> bool:
        for word in reversed(path.split("/")[-2:]):  # by its name, or by its folder's
            readers = [each for each in self.change.mentioning(word) if SOURCE_FILE.search(each)]
            if not all(self.is_test(each) or each in self.reach.scripts for each in readers):
                return False
            if readers:
                return not self._is_in_products_folder(path)
        return path in self.reach.words and bool(GOLDEN.search(path.lower()))

    def _is_in_products_folder(self, path: str) -> bool:
        """The product may reach it by a name that it puts together, as with locales/en.json."""
        folder = "".join(path.split("/")[-2:-1])
        readers = filter(SOURCE_FILE.search, self.change.mentioning(folder) if folder else [])
        is_expectation = EXPECTATION.search(path.lower())
        return not is_expectation and not all(map(self.is_test, readers))

    def is_in_new_project(self, path: str) -> bool:
        """A package that the change adds to a workspace has no old checks to put back."""
        return not SHADOWS.search(path) and any(
            f"{folder}/{name}" in self.change.after and folder not in self._old_folders
            for folder in parents(path)
            for name in PROJECT_FILES
        )

    @cached_property
    def _old_folders(self) -> set[str]:
        return {folder for path in self.change.before for folder in parents(path)}
