"""What an agent changed that a gate can use but that no commit will hold."""

import os
import re
from pathlib import Path

from devplane.actors.shared.flags.weakening import SOURCE_FILE
from devplane.actors.shared.git.trees import Worktree
from devplane.actors.shared.plans.fingerprints import ignored_files
from devplane.schemas.work.checks import Flag
from devplane.schemas.work.record import Work

MAX_FLAGS = 50
OTHER_SOURCE = re.compile(
    r"\.(h|hpp|sql|css|ya?ml|toml|json|vue|svelte|proto|txt|cfg|ini|conf|csv)$"
)
BY_PRODUCT = re.compile(
    r"\.(py[co]|[oa]|obj|so|dylib|class|log|out|tmp|swp|pid|cache|tsbuildinfo)$|\.egg-info/"
    r"|(^|/)\.(coverage|DS_Store|\w*cache)[^/]*$"
)


def _marker(worktree: Worktree) -> Path:
    return worktree.index.with_name("handed-over")


def hand_over(worktree: Worktree) -> None:
    """Setup or a gate has ended: what is written from now on is the agent's."""
    worktree.layout.write(_marker(worktree), b"", durable=False)


def edited_includes(work: Work) -> list[str]:
    def differs(copy: Path, original: Path) -> bool:
        return copy.is_file() and not (
            original.is_file() and copy.read_bytes() == original.read_bytes()
        )

    return [
        p
        for p in work.checkout.included
        if differs(Path(work.checkout.worktree, p), Path(work.repository, p))
    ]


def _handed_over_at(worktree: Worktree) -> int:
    marker = _marker(worktree)
    return marker.stat().st_mtime_ns if marker.exists() else 0


def _record(worktree: Worktree) -> Path:
    return worktree.index.with_name("ignored-files")


def written(worktree: Worktree) -> list[str]:
    """The ignored files that the agent or a person wrote, rather than setup or a gate."""
    work, since, record = worktree.work, _handed_over_at(worktree), _record(worktree)
    known = set(os.fsdecode(record.read_bytes()).split("\0")) if record.exists() else set()
    known |= {flag.path for flag in work.checks.flags if flag.kind == "ignored_source"}

    def is_theirs(path: str) -> bool:
        file = Path(work.checkout.worktree, path)
        return file.is_file() and (path in known or file.stat().st_ctime_ns > since)

    return [
        path
        for path in ignored_files(worktree)
        if (_is_source(path) or not BY_PRODUCT.search(path))
        and path not in work.checkout.included
        and is_theirs(path)
    ]


def _is_source(path: str) -> bool:
    return bool(SOURCE_FILE.search(path) or OTHER_SOURCE.search(path))


def flags(worktree: Worktree) -> list[Flag]:
    work, theirs = worktree.work, written(worktree)
    if theirs:  # after the next gate, their times no longer tell who wrote them
        worktree.layout.write(_record(worktree), os.fsencode("\0".join(theirs)))
    since, known = _handed_over_at(worktree), set(work.checks.flags)
    found = [
        flag
        for flag in (Flag("include_edited", path) for path in edited_includes(work))
        if flag in known or Path(work.checkout.worktree, flag.path).stat().st_ctime_ns > since
    ]
    found += [Flag("ignored_source", path) for path in theirs if _is_source(path)]
    return found[:MAX_FLAGS]
