"""Running a gate's commands in order, under one time limit."""

import asyncio
import re
from collections.abc import Callable

from devplane.actors.shared.checks.failures import GateOutput
from devplane.actors.shared.checks.hearing.ears import Ears
from devplane.actors.shared.sandbox.walls import UnavailableError
from devplane.actors.shared.system import starvation
from devplane.actors.shared.system.children import KILLED, kept
from devplane.actors.shared.system.known_secrets import KnownSecrets
from devplane.broker import clock
from devplane.hookclient.secrets import redact
from devplane.schemas.errors import UserError
from devplane.schemas.messages import RunGate
from devplane.schemas.work.checks import CommandResult, GateReport

# A sandbox that fails to start also exits 1, which must not pass for the command's own failure.
STARTED = "devplane: inside the sandbox"
MAX_NOISE_LINES, SETUP_SECONDS = 20, 1_800
STARVED = f"{starvation.REASON}, so it was ended. Free some, or lower capacity.gates."

Confine = Callable[[list[str]], tuple[list[str], dict[str, str]]]


async def run_commands(
    gate: RunGate, confine: Confine | None = None, ears: Ears | None = None
) -> GateReport:
    """The report ends at the first command that fails. A timeout of zero is no limit."""
    deadline = clock.awake() + gate.timeout if gate.timeout else None
    results, keeps_going = [], gate.listening and gate.listening.keeps_going
    for command in gate.commands:
        kills = starvation.watch.kills()
        results.append(await _run_command(command, gate, deadline, confine, ears))
        if starvation.watch.kills() > kills and _was_killed(results[-1]):
            return GateReport("unavailable", results, STARVED)
        if results[-1].exit_code is None or (results[-1].exit_code and not keeps_going):
            break
    tests = ears.tests() if ears else None
    for count, result in enumerate(results, 1):
        if result.exit_code is None:
            return GateReport("timeout", results[:count], tests=tests)
        if result.exit_code:
            return GateReport("failed", results[:count], tests=tests)
    return GateReport("passed", results, tests=tests)


def _was_killed(result: CommandResult) -> bool:
    """Itself, or something that it ran."""
    says_so = re.search(r"\bKilled\b|SIGKILL|signal:? 9|\b137\b|worker .* crashed", result.output)
    return result.exit_code == KILLED or bool(result.exit_code and says_so)


async def _run_command(
    command: str, gate: RunGate, deadline: float | None, confine: Confine | None, ears: Ears | None
) -> CommandResult:
    started, output, exit_code = clock.awake(), GateOutput(), None
    line = ears.command(command) if ears else command
    argv, environment, directory = ["/bin/sh", "-c", line], gate.environment, gate.directory
    if confine:
        argv, environment = confine(
            ["/bin/sh", "-c", f'echo "{STARTED}"; exec "$@" 2>&1', "-", *argv]
        )
        directory = "/"
    try:
        async with (
            kept(argv, directory, environment, converses=False) as process,
            clock.timeout_at(deadline),
        ):
            if confine and process.stdout:
                await _await_start(process.stdout)
            while process.stdout and (data := await process.stdout.read(1 << 16)):
                output.add(ears.hear(data) if ears else data)
            exit_code = await process.wait()
    except TimeoutError:
        pass
    except OSError as error:
        raise UserError(f"{command!r} could not start in {gate.directory}: {error}") from None
    if ears:
        output.add(ears.end_command(exit_code))
    seconds, failures = round(clock.awake() - started, 3), output.failures() if exit_code else []
    hide = KnownSecrets(gate.environment, gate.directory, gate.repository).hide
    text, failures = hide(output.text()), list(map(hide, failures))
    return CommandResult(redact(command), exit_code, seconds, text, failures)


async def _await_start(stream: asyncio.StreamReader) -> None:
    noise = ""
    for _ in range(MAX_NOISE_LINES):
        line = (await stream.readline()).decode("utf-8", "replace")
        if line.strip() == STARTED:
            return
        noise += line
    raise UnavailableError(f"the sandbox did not start: {noise.strip()[-600:]}")
