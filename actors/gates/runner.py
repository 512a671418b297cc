"""Running a gate's commands in order, under one time limit."""

import asyncio
import time

from devplane.actors.children import kept
from devplane.actors.gates.failures import GateOutput
from devplane.schemas.errors import UserError
from devplane.schemas.messages import RunGate
from devplane.schemas.work import CommandResult, GateReport


async def run_gate(gate: RunGate) -> GateReport:
    """Stops at the first command that fails. A timeout of zero is no limit."""
    deadline = asyncio.get_running_loop().time() + gate.timeout if gate.timeout else None
    results = []
    for command in gate.commands:
        results.append(await _run_command(command, gate, deadline))
        if results[-1].exit_code != 0:
            return GateReport("timeout" if results[-1].exit_code is None else "failed", results)
    return GateReport("passed", results)


async def _run_command(command: str, gate: RunGate, deadline: float | None) -> CommandResult:
    started, output, exit_code = time.monotonic(), GateOutput(), None
    argv = ["/bin/sh", "-c", command]
    try:
        async with (
            kept(argv, gate.directory, gate.environment, converses=False) as process,
            asyncio.timeout_at(deadline),
        ):
            await output.drain(process.stdout)
            exit_code = await process.wait()
    except TimeoutError:
        pass
    except OSError as error:
        raise UserError(f"{command!r} could not start in {gate.directory}: {error}") from None
    return CommandResult(
        command,
        exit_code,
        round(time.monotonic() - started, 3),
        output.text(),
        output.failures() if exit_code else [],
    )
