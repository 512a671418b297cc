"""Running a gate on a fresh checkout of a commit, on the host or in a sandbox."""

import asyncio
import os
import re
import shlex
from collections.abc import Awaitable, Callable
from functools import partial
from pathlib import Path
from typing import TypeVar

from msgspec.structs import replace

from devplane.actors.shared.checks import outcomes
from devplane.actors.shared.checks.checkout import FreshCheckout
from devplane.actors.shared.checks.hearing.ears import on_the_host
from devplane.actors.shared.checks.pool import room_of
from devplane.actors.shared.checks.runner import SETUP_SECONDS, run_commands
from devplane.actors.shared.checks.sandboxed import run_sandboxed
from devplane.actors.shared.checks.stock import Stock
from devplane.actors.shared.checks.walled import Walled
from devplane.actors.shared.projects.repository import load_machine_file
from devplane.actors.shared.sandbox.network.allowed import OnRefusal
from devplane.hookclient.secrets import redact
from devplane.schemas.layout import Layout
from devplane.schemas.messages import CheckCommit, RunGate
from devplane.schemas.text import spelled
from devplane.schemas.work.checks import GateReport
from devplane.schemas.work.talk import Refusal

HOOK = "the pre-commit hook"  # as a command's name in a report
# It finds the whole change staged, and beside it in .git/hooks whatever it passes the work on to.
# One that names the person's .venv, which a sandbox hides, falls back on the PATH.
RUN_HOOK = """\
git -c core.hooksPath=/dev/null update-ref HEAD {base} && mkdir -p .git/hooks || exit
for each in {hooks}/*; do [ -e ".git/hooks/${{each##*/}}" ] || ln -sf "$each" .git/hooks; done
PATH="$PATH:$PWD/.venv/bin" GIT_EDITOR=: {hooks}/pre-commit"""
MAX_ALTERED = 200
LACKS_A_PROGRAM = re.compile(r"not found|No such file or directory|[Cc]an't find")
T = TypeVar("T")
Tell = Callable[[str], Awaitable[None]]


async def check_commit(
    request: CheckCommit, folder: Path, home: Layout, tell: Tell, on_refusal: OnRefusal
) -> GateReport:
    checkout = FreshCheckout(folder, room_of(folder, home), request)
    report = await _prepare(checkout, home, tell, on_refusal) or await _run(checkout, home)
    # The agent has the same files in its worktree, and must mend them there.
    return outcomes.relocated(report, str(checkout.tree), request.gate.directory)


async def _in_thread(action: Callable[..., T], *arguments: object) -> T:
    """A thread cannot be stopped, and the checkout must not pass to another gate beneath it."""
    running = asyncio.ensure_future(asyncio.to_thread(action, *arguments))
    try:
        return await asyncio.shield(running)
    finally:
        await asyncio.gather(running, return_exceptions=True)


async def _prepare(
    checkout: FreshCheckout, home: Layout, tell: Tell, on_refusal: OnRefusal
) -> GateReport | None:
    """The report of a setup that failed."""
    request = checkout.request
    if await _in_thread(checkout.reuse, request.commit):
        return None
    if request.setup:
        await tell(f"in a fresh checkout: {request.setup}")
    is_walled = request.is_confined and bool(request.setup)
    # The base's code is the person's, so setup may have their tools and logins. That result
    # serves for as long as the agent changes nothing that setup read.
    if is_walled and not await _in_thread(checkout.was_set_up_in_sandbox):
        is_ready = await _in_thread(checkout.reuse, request.landed)
        is_ready = is_ready or not await _set_up(checkout, request.landed, None)
        if is_ready and await _in_thread(checkout.reuse, request.commit):
            return None
    if not is_walled:
        return await _set_up(checkout, request.commit, None)
    has_hosts = bool(load_machine_file(home).sandbox.hosts)
    if not has_hosts and await _set_up_from_stock(checkout, home):
        return None
    walled = Walled(checkout)
    failure = await _set_up(
        checkout, request.commit, partial(walled.set_up, home=home, on_refusal=on_refusal)
    )
    # The hosts that are listed may not be this project's, or its registry may want a login.
    if failure and has_hosts and await _set_up_from_stock(checkout, home):
        return None
    return failure


async def _set_up_from_stock(checkout: FreshCheckout, home: Layout) -> bool:
    """In the sandbox, with the packages that the base's setup fetches on the host."""
    stock = await _in_thread(Stock, checkout)
    if not stock.manifests:
        return False
    if not stock.is_current():
        await _in_thread(checkout.begin_anew, checkout.request.landed)
        run = await _in_thread(_setup_run, checkout)
        filling = replace(run, environment=await _in_thread(stock.begin, run.environment))
        if (await run_commands(filling)).outcome != "passed":
            return False
        if downloads := await _in_thread(stock.downloads):
            await run_commands(replace(run, commands=downloads))
        await _in_thread(stock.finish)
    walled = partial(Walled(checkout, stock).set_up, home=home, on_refusal=_unheard)
    return not await _set_up(checkout, checkout.request.commit, walled)


async def _unheard(_: Refusal) -> None:
    """An attempt that fails is not the one that is reported."""


def _setup_run(checkout: FreshCheckout) -> RunGate:
    return replace(
        checkout.request.gate,
        directory=str(checkout.tree),
        commands=checkout.surroundings.commands([checkout.request.setup or ""]),
        timeout=SETUP_SECONDS,
        environment=checkout.surroundings.variables(),
    )


async def _set_up(
    checkout: FreshCheckout, commit: str, walled: Callable[[RunGate], Awaitable[GateReport]] | None
) -> GateReport | None:
    await _in_thread(checkout.begin_anew, commit)
    if checkout.request.setup:
        report = await (walled or run_commands)(await _in_thread(_setup_run, checkout))
        if report.outcome != "passed":
            return replace(report, blocked_by="setup")
    await _in_thread(checkout.settle, walled is not None)
    return None


def _is_hooked(checkout: FreshCheckout) -> bool:
    return (hook := checkout.hooks / "pre-commit").is_file() and os.access(hook, os.X_OK)


async def _run(checkout: FreshCheckout, home: Layout) -> GateReport:
    request, gate = checkout.request, checkout.request.gate
    commands = await _in_thread(checkout.surroundings.commands, gate.commands)
    walled = Walled(checkout) if gate.sandbox else None
    has_hook = request.runs_hook and await _in_thread(_is_hooked, checkout)
    if has_hook:
        # Last, so that nothing it makes helps the gate.
        commands.append(RUN_HOOK.format(base=request.base, hooks=shlex.quote(str(checkout.hooks))))
    environment = await _in_thread(checkout.surroundings.variables)
    run = replace(gate, directory=str(checkout.tree), commands=commands, environment=environment)
    if walled:
        walled.shows_hooks = has_hook
        report = await run_sandboxed(replace(run, git_dir=""), home, walled)
        altered, tree = walled.alterations
    else:
        report = await _on_the_host(run)
        altered, tree = await _in_thread(
            lambda: checkout.alterations(checkout.tree, checkout.touched())
        )
    as_written = (redact(each) for each in [*gate.commands, HOOK])
    results = [replace(each, command=next(as_written)) for each in report.results]
    report = replace(report, results=results)
    if report.outcome in ("passed", "failed"):
        report = replace(
            report, altered=list(map(spelled, altered[:MAX_ALTERED])), altered_tree=tree
        )
    return _of_hook(report) if has_hook and len(report.results) == len(commands) else report


async def _on_the_host(run: RunGate) -> GateReport:
    if not run.listening:
        return await run_commands(run)
    with on_the_host(run.listening, Path(run.directory)) as ears:
        environment = await _in_thread(ears.variables, run.environment, run.commands)
        return await run_commands(replace(run, environment=environment), ears=ears)


def _of_hook(report: GateReport) -> GateReport:
    last = report.results[-1]
    if report.outcome == "passed":
        return report
    if report.backend and not report.detail and LACKS_A_PROGRAM.search(last.output):
        detail = (
            f"{HOOK} lacks something in the sandbox ({last.output.strip()[-200:]}). Add what it "
            "needs to sandbox.mounts in the machine's policy.toml."
        )
        return replace(report, outcome="unavailable", detail=detail)
    return replace(report, blocked_by="pre-commit")
