"""The route that gives a change to review: all of it, one file, or what is new since a look."""

import asyncio
import re
from typing import Any

from aiohttp import web

from devplane.actors.board import patches
from devplane.actors.board.incoming import RefusedError, refusing, whole_number
from devplane.actors.board.reads import find_work
from devplane.actors.shared.branches import merging
from devplane.actors.shared.git.run import FALLBACK_IDENTITY, Git
from devplane.actors.shared.views import diff
from devplane.schemas.errors import UserError
from devplane.schemas.layout import Layout
from devplane.schemas.work.record import Work

HASH = r"[0-9a-f]{40}(?:[0-9a-f]{24})?"
LOOK = re.compile(f"({HASH})-({HASH})")  # the base's commit, and the work's tree on it


class Review:
    def __init__(self, layout: Layout) -> None:
        self._layout = layout

    async def diff(self, request: web.Request) -> web.Response:
        since, at = _look(request, "since"), _look(request, "at")
        context = whole_number(request, "context", 3, 0, patches.MAX_LINES)
        paths = request.query.getall("path", [])
        if not all(paths) or any("\0" in path for path in paths):
            raise RefusedError(400, "path is that of a file in the change")
        work = await find_work(self._layout, request.match_info["id"])
        with refusing(409):
            answer = await asyncio.to_thread(self._compare, work, since, at, paths, context)
        return web.json_response(answer)

    def _compare(
        self, work: Work, since: list[str], at: list[str], paths: list[str], context: int
    ) -> dict[str, Any]:
        git = Git(work.repository)
        base, tree = at or (work.checkout.base_commit, diff.tree_of(work, self._layout))
        tree = git("rev-parse", "--verify", f"{tree}^{{tree}}")
        before = _carried_onto(git, base, *since) if since else base
        patch = diff.between(work, before, tree, paths, ("--full-index", f"--unified={context}"))
        place = {"look": f"{base}-{tree}", "active": work.active}
        return patches.parse(patch, work.checks.flags) | place


def _look(request: web.Request, name: str) -> list[str]:
    if name not in request.query:
        return []
    if found := LOOK.fullmatch(request.query[name]):
        return list(found.groups())
    raise RefusedError(400, f"{name} is the `look` of an earlier answer")


def _carried_onto(git: Git, base: str, earlier_base: str, tree: str) -> str:
    """What was seen, merged with today's base, so that others' work does not pass for news."""
    if not git.resolve(f"{tree}^{{tree}}"):
        raise UserError("git no longer has what you last looked at. Read all the changes.")
    if earlier_base == base:
        return tree
    seen = git(*FALLBACK_IDENTITY, "commit-tree", tree, "-p", earlier_base, "-m", "-")
    return merging.merge(git, base, seen, since=earlier_base).tree or tree
