"""Fetching a built-in agent on the host, since no registry need be open to its sandbox."""

import asyncio

from devplane.actors.shared.projects.agents import BUILT_IN, is_fetched
from devplane.actors.shared.system.children import kept
from devplane.actors.shared.system.output import BoundedOutput
from devplane.broker import clock
from devplane.schemas.errors import UserError

FETCH_SECONDS = 1_800


async def fetched(agent: str, argv: list[str], given: dict[str, str]) -> list[str]:
    """The same command, with the program itself in place of `npx`."""
    program = BUILT_IN[agent].program if agent in BUILT_IN else ""
    at = argv.index("--") if "--" in argv else 0
    if not is_fetched(argv) or argv[at : at + 2] != ["--", program]:
        return argv
    asking, errors = [*argv[:at], "--call", f"command -v {program}"], BoundedOutput(0, 600)
    try:
        # Not in the worktree, where an .npmrc would be the agent's.
        async with (
            kept(asking, "/", given, converses=True) as npx,
            clock.timeout_at(clock.awake() + FETCH_SECONDS),
        ):
            said, _ = await asyncio.gather(npx.stdout.read(), errors.drain(npx.stderr))
            if await npx.wait() or not said.strip():
                raise UserError(f"npx could not fetch {agent}: {errors.text()}")
    except TimeoutError:
        raise UserError(f"npx did not fetch {agent} in {FETCH_SECONDS} s") from None
    return [said.decode().strip().splitlines()[-1], *argv[at + 2 :]]
