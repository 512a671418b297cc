"""Rivals side by side, as JSON."""

import re
from typing import Any

from msgspec import to_builtins

from devplane.actors.shared import ranking
from devplane.actors.shared.git.run import Git
from devplane.actors.shared.views.work import work_view
from devplane.schemas.layout import Layout
from devplane.schemas.work.record import Work


def rivals_view(rivals: list[Work], layout: Layout) -> list[dict[str, Any]]:
    """The best first."""
    return [
        work_view(work, layout)
        | {"rank": rank, "rounds": ranking.rounds_of(work), "size": _size(work)}
        | {"on_new_tests": to_builtins(work.group.rivalry.crossings)}
        for rank, work in enumerate(ranking.ranked(rivals), 1)
    ]


def _size(work: Work) -> dict[str, int]:
    span = work.checkout.base_commit, work.checks.tree or work.checkout.base_commit
    said = Git(work.repository).maybe("diff-tree", "-r", "--numstat", *span)
    counts = re.findall(r"^(\d+)\t(\d+)\t", said, re.MULTILINE)
    added, removed = (sum(int(each[side]) for each in counts) for side in (0, 1))
    return {"files": len(work.checks.changed), "added": added, "removed": removed}
