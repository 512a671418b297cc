"""What `devplane verify` is to run, and where."""

import shlex
from pathlib import Path
from typing import NamedTuple

from devplane.actors.shared.checks.gates import gates_of
from devplane.actors.shared.checks.outcomes import NOTHING_TO_RUN
from devplane.actors.shared.projects.repository import find_checkout, load_config, require_trust
from devplane.hookclient.secrets import redact
from devplane.ops import home, output
from devplane.ops.control import client
from devplane.schemas.config import Config
from devplane.schemas.errors import UserError
from devplane.schemas.messages import RunGate
from devplane.schemas.work.checks import GateReport
from devplane.schemas.work.terms import Gate


class Choice(NamedTuple):
    request: RunGate
    gate: Gate
    setup: str  # what work would run before this gate, and `verify` does not


def choose_gate(name: str, command: list[str] | None) -> Choice:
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
    return Choice(request, gate, (config.workspace.setup or "") if command is None else "")


def missing_setup(report: GateReport, setup: str) -> str:
    """`init` may name a tool that only `setup` installs, so the person has never had it."""
    if not (setup and report.results and NOTHING_TO_RUN.search(report.results[-1].output)):
        return ""
    return (
        "`verify` uses what you have installed, and does not run workspace.setup as work does. "
        f"If that installs what is missing, run it here first: {redact(setup)}"
    )
