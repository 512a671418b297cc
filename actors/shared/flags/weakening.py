"""Changes that could make the checks pass without making the code right.

These are flags for a reviewer, read from paths and diff lines. They stop nothing.
"""

import json
import os
import posixpath
import re
import tomllib
from collections.abc import Callable
from pathlib import Path
from typing import Any

from devplane.actors.shared.git.trees import GITLINK, Worktree
from devplane.schemas.config import CONFIG_NAME
from devplane.schemas.work.checks import Flag

MAX_FILES_READ = 200
TEST_FILE = re.compile(
    r"(^|/)(tests?|__tests__|__snapshots__|spec|specs|testdata|e2e)/"
    r"|(^|/)(tests?|test_[^/]*|conftest)\.\w+$|[._-](test|spec)s?\.\w+$|(Test|Tests|Spec)\.\w+$"
)
TASK_FILES = {
    "make": ("Makefile", "makefile", "GNUmakefile"),
    "just": ("justfile", "Justfile"),
    "task": ("Taskfile.yml", "Taskfile.yaml"),
}
SOURCE_FILE = re.compile(
    r"\.(py|[cm]?[jt]sx?|rs|go|rb|java|kt|cs|swift|php|sh|bats|c|cc|cpp|exs?)$"
)
RUNNER_FILE = re.compile(
    r"(^|/)(conftest\.py|sitecustomize\.py|pytest\.(py|ini|toml)|unittest\.py|tox\.ini|noxfile\.py|\.?mypy\.ini|\.?ruff\.toml"
    r"|\.coveragerc|\.flake8|setup\.cfg|(GNU)?[Mm]akefile|[Jj]ustfile|Taskfile\.ya?ml|\.rspec|phpunit\.xml"
    r"|(jest|vitest|vite|playwright|eslint|karma|cypress)\.(config|conf|setup|workspace)\.\w+|biome\.jsonc?"
    r"|\.(eslint|mocha)(rc|ignore)(\.\w+)?|tsconfig[\w.-]*\.json|\.golangci\.\w+|\.?clippy\.toml|nextest\.toml)$"
    r"|^\.github/workflows/|^\.cargo/config|^\.(pre-commit-config|lintstagedrc)|^\.?lefthook"
)
SKIP = re.compile(
    r"\bmark\.(skip|skipif|xfail)\b|\b(pytest|unittest)\.(skip\w*|xfail|importorskip|expectedFailure)|@skip|SkipTest|skipTest"
    r"|\b(it|test|describe|suite)\.(skip|only|todo|fails|skipIf)\b|\b[xf](it|describe|test)\(|#\[ignore"
    r"|\b[tb]\.Skip(f|Now)?\(|@(Disabled|Ignore)\b|//\s*go:build ignore|^\s*return;?\s*$"
)
ASSERTION = re.compile(
    r"\bassert|\bexpect\(|\.raises\(|\bt\.(Error|Fatal|Fail)|\brequire\.\w+\(|\.should\b"
)
TEST_CASE = re.compile(
    r"^\s*((async )?def test|func Test|#\[(\w+::)?test|@Test\b|(it|test)(\.\w+)?\()"
)
COMMENT = re.compile(r"\s*(#(?!\[)|//|/\*|\* )")


def _tools(text: str) -> Any:
    tools = tomllib.loads(text).get("tool", {})
    return [tools.get(name) for name in ("pytest", "mypy", "ruff", "coverage", "tox", "pyright")]


def _scripts(text: str) -> Any:
    manifest = json.loads(text)
    return [manifest.get(name) for name in ("scripts", "jest", "mocha", "ava", "eslintConfig")]


def _targets(text: str) -> Any:
    manifest = tomllib.loads(text)
    return [manifest.get(name) for name in ("test", "lints", "lib")], manifest.get(
        "package", {}
    ).get("autotests")


# Manifests change for many reasons. Only these parts of them steer the checks.
MANIFESTS: dict[str, Callable[[str], Any]] = {
    "pyproject.toml": _tools,
    "package.json": _scripts,
    "Cargo.toml": _targets,
}


def is_test(path: str) -> bool:
    return bool(TEST_FILE.search(path)) and not path.endswith(".md")


def gate_files(worktree: Worktree) -> set[str]:
    """Paths that the gates or the pre-commit hook name, directly or through their scripts.

    A flag stops nothing, so a mention is enough. `experiments.reach` finds what really runs.
    """
    work, named, read = worktree.work, set[str](), set[str]()
    texts = [command for gate in work.terms.gates.values() for command in gate.run]
    hooks = (Path(work.checkout.git_dir, "../../hooks"), Path(work.repository, ".husky"))
    texts += [os.fsdecode(p.read_bytes()) for each in hooks if (p := each / "pre-commit").is_file()]
    while texts and len(read) < MAX_FILES_READ:
        text = texts.pop()
        words = {posixpath.normpath(word) for word in re.findall(r"[\w@./+-]+", text)}
        modules = re.findall(r"-m +([\w.]+)", text)
        named |= words | {module.replace(".", "/") + ".py" for module in modules}
        if words & {"npm", "pnpm", "yarn", "bun"} and "package.json" not in read:
            read.add("package.json")
            texts.append(str(_part(worktree, work.checkout.base_commit, "package.json", _scripts)))
        scripts = {word for word in words if word.endswith((".sh", ".bash", ".mk"))}
        for path in scripts.union(*(TASK_FILES.get(word, ()) for word in words)) - read:
            read.add(path)
            texts.append(
                worktree.git.maybe("cat-file", "blob", f"{work.checkout.base_commit}:{path}")
            )
    return named


def _as_collected(path: str, entry: str) -> tuple[str, str, bool]:
    """What must stay the same for a runner to find a test that has moved."""
    name = posixpath.basename(path)
    return entry.partition(" ")[2], posixpath.splitext(name)[1], is_test(name)


def is_check_file(path: str, named: set[str], entries: tuple[str, str]) -> bool:
    """A file that a gate names counts if it is a program, and not the data that is checked."""
    runs = SOURCE_FILE.search(path) or any(entry.startswith("100755") for entry in entries)
    return bool(RUNNER_FILE.search(path) or (path in named and runs and entries[0]))


def flags(worktree: Worktree, tree: str, changes: dict[str, tuple[str, str]]) -> list[Flag]:
    base, named, found, to_read = worktree.work.checkout.base_commit, gate_files(worktree), [], []
    still_there = {
        _as_collected(path, after) for path, (_, after) in changes.items() if is_test(path)
    }
    for path, (before, after) in changes.items():
        name = posixpath.basename(path)
        if name == CONFIG_NAME:
            found.append(Flag("config_edited", path))
        elif is_check_file(path, named, (before, after)):
            found.append(Flag("check_edited", path))
        elif name in MANIFESTS:
            if _part(worktree, base, path, MANIFESTS[name]) != _part(
                worktree, tree, path, MANIFESTS[name]
            ):
                found.append(Flag("check_edited", path))
        elif after.startswith(GITLINK):
            found.append(Flag("submodule_moved", path))
        if is_test(path) and not after:
            if _as_collected(path, before) not in still_there:  # otherwise it only moved
                found.append(Flag("test_deleted", path))
        elif after and (is_test(path) or path.endswith(".rs")):
            to_read.append(path)
    for path in to_read[:MAX_FILES_READ]:
        diff = worktree.git(
            "diff-tree",
            "-p",
            "-U0",
            "--text",
            "--no-textconv",
            base,
            tree,
            "--",
            f":(literal){path}",
        )
        found += [Flag(kind, path) for kind in in_diff(diff)]
    return found + [Flag("tests_unread", path) for path in to_read[MAX_FILES_READ:][:1]]


def in_diff(diff: str) -> list[str]:
    lines = diff.partition("\n@@")[2].split("\n")
    added, removed = (
        [line[1:500] for line in lines if line.startswith(sign) and not COMMENT.match(line, 1)]
        for sign in "+-"
    )

    def count(pattern: re.Pattern[str], some: list[str]) -> int:
        return sum(bool(pattern.search(line)) for line in some)

    kinds = ["test_deleted"] * (count(TEST_CASE, removed) > count(TEST_CASE, added))
    kinds += ["test_skipped"] * (count(SKIP, added) > count(SKIP, removed))
    kept = {"".join(line.split()) for line in added}
    if any(ASSERTION.search(line) and "".join(line.split()) not in kept for line in removed):
        fewer = count(ASSERTION, removed) > count(ASSERTION, added)
        kinds.append("assertion_removed" if fewer else "assertion_changed")
    return kinds


def _part(worktree: Worktree, tree: str, path: str, pick: Callable[[str], Any]) -> Any:
    text = worktree.git.maybe("cat-file", "blob", f"{tree}:{path}").removeprefix("\ufeff")
    try:
        return pick(text or ("{}" if path.endswith(".json") else ""))
    except (ValueError, AttributeError, RecursionError):
        return text
