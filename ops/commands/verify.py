"""`devplane verify`."""

import math
import shlex
import sys

import click
import uvloop
from msgspec import to_builtins
from msgspec.structs import replace

from devplane.actors.shared.checks.outcomes import is_green, summary
from devplane.actors.shared.checks.sandboxed import run_sandboxed
from devplane.hookclient.secrets import redact
from devplane.ops import home, output
from devplane.ops.verifying import choose_gate, missing_setup
from devplane.schemas.errors import UserError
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
        request, gate, setup = choose_gate(name, command)
    except UserError as error:
        report, gate, setup = GateReport("invalid", [], str(error)), Gate([], 0), ""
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
    elif outcome == "failed" and (advice := missing_setup(report, setup)):
        output.warn(advice)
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
