"""`devplane verify`."""

import math
import shlex
import sys
from pathlib import Path

import click
import uvloop
from msgspec import to_builtins
from msgspec.structs import replace

from devplane.actors.shared.checks.gates import gates_of
from devplane.actors.shared.checks.outcomes import is_green, summary
from devplane.actors.shared.checks.sandboxed import run_sandboxed
from devplane.actors.shared.projects.repository import find_checkout, load_config, require_trust
from devplane.hookclient.secrets import redact
from devplane.ops import home, output
from devplane.ops.control import client
from devplane.schemas.config import Config
from devplane.schemas.errors import UserError
from devplane.schemas.messages import RunGate
from devplane.schemas.work.checks import GateReport
from devplane.schemas.work.terms import Gate

TONES = {"passed": "good", "failed": "bad", "timeout": "bad"}


class WithCommand(click.Command):
    """Click forgets where `--` stood, and here that tells a command from the name of a gate."""

    allow_extra_args = True

    def parse_args(self, ctx: click.Context, args: list[str]) -> list[str]:
        at = args.index("--") if "--" in args else len(args)
        rest = super().parse_args(ctx, args[:at])
        if rest and not ctx.resilient_parsing:
            ctx.fail(f"a command comes after --, as in: devplane verify -- {shlex.join(args[:at])}")
        ctx.params["command"] = args[at + 1 :] if "--" in args else None
        return rest


def _choose(name: str, command: list[str] | None) -> tuple[RunGate, Gate]:
    here, checkout = Path.cwd().resolve(), find_checkout(Path.cwd())
    root, owner = (checkout.root, checkout.owner) if checkout else (str(here), str(here))
    if command is None:
        try:
            require_trust(here, home.layout())
        except UserError as error:
            raise UserError(
                f"{error}\nOr say yourself what to run: devplane verify -- COMMAND"
            ) from None
        config, here = load_config(owner), Path(root)
        if (name or "check") not in (gates := gates_of(config.gates)):
            raise UserError(
                f"there is no gate {name or 'check'}. devplane.toml has: "
                f"{', '.join(gates) or 'none'}. "
                "To run something else: devplane verify -- COMMAND"
            )
        gate = gates[name or "check"]
        if root != owner:
            output.say((f"The gate is the one in {owner}/devplane.toml", "quiet"), err=True)
    else:
        try:
            config = load_config(owner)
        except UserError:
            config = Config()
            output.warn("devplane.toml will not load, so its gates.withhold does not apply")
        gate = Gate(
            [command[0] if len(command) == 1 else shlex.join(command)], Config().gates.timeout
        )
    request = RunGate(
        work_id="",
        directory=root,
        commands=gate.run,
        timeout=gate.timeout,
        environment=client.shell_environment(),
        sandbox=True,
        repository=owner,
        withhold=config.gates.withhold,
        subfolder="/".join(here.relative_to(root).parts),
    )
    return request, gate


@click.command(cls=WithCommand)
@click.argument(
    "name",
    metavar="[GATE | -- COMMAND]",
    default="",
    help="A gate of devplane.toml, or a command of your own.",
)
@click.option("--timeout", type=click.FloatRange(0), metavar="SECONDS", help="0 is no limit.")
@output.json_option
def verify(name: str, timeout: float | None, as_json: bool, command: list[str] | None) -> None:
    """Run a gate, by default `check`, in a sandbox on a copy of this working tree.

    It has no network, none of your environment and none of your home, and needs no daemon. In a
    repository that you have not trusted, give the command yourself. Exits 1 unless it passed.
    """
    if timeout is not None and not math.isfinite(timeout):
        raise click.UsageError("--timeout takes a number of seconds")
    if command is not None and (name or not "".join(command).strip()):
        raise click.UsageError("give the name of a gate, or -- and a command")
    try:
        request, gate = _choose(name, command)
    except UserError as error:
        report, gate = GateReport("invalid", [], str(error)), Gate([], 0)
    else:
        output.say(
            (f"Checking a copy of {request.directory}: {redact(' && '.join(gate.run))}", "quiet"),
            err=True,
        )
        request = request if timeout is None else replace(request, timeout=timeout)
        report = uvloop.run(run_sandboxed(request, home.layout()))
    outcome = report.outcome if report.detail else "passed" if is_green(gate, report) else "failed"
    if as_json:
        facts = {"ok": outcome == "passed", "outcome": outcome, "expect": gate.expect}
        output.emit(to_builtins(report) | facts | {"timed_out": report.outcome == "timeout"})
    else:
        _show(report, outcome, gate)
    if report.detail:
        output.error(report.detail)
    sys.exit(int(outcome != "passed"))


def _show(report: GateReport, outcome: str, gate: Gate) -> None:
    for each in report.results:
        ending = "ran out of time" if each.exit_code is None else f"exit {each.exit_code}"
        output.say(("$ " + each.command, "bold"), (f"({ending}, {each.seconds:.1f} s)", "quiet"))
        if each.output:
            output.say("  " + each.output.replace("\n", "\n  "))
    if report.withheld:
        output.say(("withheld:", "warn"), ", ".join(report.withheld).replace("\n", " "))
    notes = [f"in {report.backend}"] * bool(report.backend)
    if gate.expect == "fail":
        why = summary(report, must_fail=True) if outcome == "failed" else "as it must, it fails"
        notes += [f"({why})"] * (not report.detail)
    output.say((outcome, TONES.get(outcome, "warn")), *notes)
