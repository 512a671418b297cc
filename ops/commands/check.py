"""`devplane check`."""

import sys
from pathlib import Path

import click
from msgspec import to_builtins

from devplane.actors.shared.projects.repository import find_checkout
from devplane.actors.shared.rules.describe import describe
from devplane.actors.shared.rules.report import Report
from devplane.ops import home, output
from devplane.schemas import config as model
from devplane.schemas.toml_reader import Problem


@click.command()
@click.argument(
    "path",
    type=click.Path(exists=True, path_type=Path),
    default=".",
    help="A repository or a file.",
)
@output.json_option
def check(path: Path, as_json: bool) -> None:
    """Show what a devplane.toml will do, and what is wrong with it. Exits 1 on an error.

    The machine's policy.toml and agents.toml are checked too.
    """
    layout, report = home.layout(), Report()
    checkout = find_checkout(path if path.is_dir() else path.parent)
    folder = Path(checkout.root) if checkout else path.absolute()
    file = folder / model.CONFIG_NAME if path.is_dir() else path.absolute()
    is_machine_file = file.resolve() in (layout.machine_policy.resolve(), layout.agents.resolve())
    config = None if is_machine_file else report.add_project(file)
    machine = report.add_machine(layout.machine_policy)
    if config and machine:
        report.compare(file, config, machine)
    report.add_agents(layout.agents)
    trusted = checkout is not None and checkout.is_trusted(str(layout.root))
    if as_json:
        output.emit(
            {
                "ok": not report.errors,
                "errors": list(map(_as_json, report.errors)),
                "warnings": list(map(_as_json, report.warnings)),
                "file": str(file) if file.exists() else None,
                "trusted": trusted,
                "config": to_builtins(config) if config else None,
            }
        )
    else:
        _show(file, config, report, trusted)
        if checkout and checkout.root != checkout.owner:
            output.say(f"This is a worktree: the file in force is the one in {checkout.owner}.")
    sys.exit(1 if report.errors else 0)


def _as_json(problem: Problem) -> dict[str, object]:
    return {"message": str(problem), "file": problem.file, "line": problem.line}


def _show(file: Path, config: model.Config | None, report: Report, trusted: bool) -> None:
    if not file.exists():
        output.say(
            f"There is no {file}, so there are no gates or rules. `devplane init` prints a starter."
        )
    elif config:
        output.say((str(file), "bold"))
        for title, rows in describe(config).items():
            output.heading(title)
            output.table([[(label, "accent"), text] for label, text in rows], indent="  ")
        if not trusted:
            output.say(
                "\nNot trusted: its prohibitions apply, but its grants and commands wait for "
                "`devplane trust`."
            )
        output.say()
    for problem in report.errors:
        output.say(("error:", "bad"), str(problem))
    for problem in report.warnings:
        output.say(("warning:", "warn"), str(problem))
    totals = (
        f"{output.count(len(report.errors), 'error')}, "
        f"{output.count(len(report.warnings), 'warning')}."
    )
    output.say((totals, "bad" if report.errors else "good"))
