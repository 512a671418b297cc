"""Putting one question about every opted-in project to the github actor."""

import asyncio
import sys
from collections.abc import Callable
from typing import TypeVar

import uvloop

from devplane.actors.shared.projects.github_optin import opted_in
from devplane.ops import home, output
from devplane.ops.control import client
from devplane.schemas.config import GitHub
from devplane.schemas.errors import UserError
from devplane.schemas.wire import Request

T = TypeVar("T")
LIST_SECONDS = 300


def gather(
    ask: Callable[[str, GitHub], Request[list[T]]], limit: int
) -> tuple[dict[str, list[T]], bool]:
    """What each opted-in project has, and whether any failed."""
    layout = home.layout()
    projects = opted_in(layout)
    if not projects:
        output.warn(
            "no trusted repository has a [github] table in its devplane.toml, so `gh` is not run. "
            "Add one, then run `devplane trust`."
        )
        return {}, False
    daemon = client.running(layout)
    if sys.stderr.isatty():
        output.say(
            (f"Asking GitHub about {output.count(len(projects), 'project')}…", "quiet"), err=True
        )

    async def exchange() -> list[list[T] | BaseException]:
        async with client.connected(layout, daemon) as peer:
            requests = (peer.request(ask(*each), LIST_SECONDS) for each in projects.items())
            return await asyncio.gather(*requests, return_exceptions=True)

    results = dict(zip(projects, uvloop.run(exchange()), strict=True))
    found = {project: each for project, each in results.items() if isinstance(each, list)}
    failures = [f"{project}: {each}" for project, each in results.items() if project not in found]
    if not found:
        raise UserError("\n".join(failures))
    for failure in failures:
        output.error(failure)
    for project in (project for project, each in found.items() if len(each) >= limit):
        output.warn(f"{project} may have more than these {limit:,}. Raise --limit.")
    return found, bool(failures)
