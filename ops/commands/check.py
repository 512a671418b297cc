"""`devplane check`."""

import sys
from dataclasses import asdict, dataclass, field
from pathlib import Path

import click

from devplane.actors.advice import lint
from devplane.actors.advice.describe import describe, not_enforced
from devplane.actors.projects import find_checkout, read_bytes
from devplane.hookclient.checkouts import trusted_folders
from devplane.hookclient.rulebuild import compile_document
from devplane.ops import home, output
from devplane.schemas import config as model
from devplane.schemas.toml_reader import ConfigError, Document, Problem


@dataclass
class Report:
    errors: list[Problem] = field(default_factory=list)
    warnings: list[Problem] = field(default_factory=list)

    def add_policy(self, policy: model.Policy, document: Document) -> None:
        self.errors += compile_document(policy, document)[1]
        for verdict, index, text in lint.warnings(policy.by_verdict()):
            self.warnings.append(
                document.problem(("policy", model.RULE_KEYS[verdict], index), text)
            )

    def add_project(self, path: Path) -> model.Config | None:
        try:
            document = Document(read_bytes(path), str(path))
            config = document.read(model.Config)
        except ConfigError as error:
            self.errors += error.problems
            return None
        self.errors += model.work_problems(config, document)
        self.add_policy(config.policy, document)
        budget = config.budget
        if any(map(budget.usd_for, model.KINDS)) and not (budget.max_turns or budget.max_runtime):
            text = (
                "a budget in dollars alone binds only agents that report a cost; add max_turns "
                "or max_runtime"
            )
            self.warnings.append(document.problem(("budget",), text))
        for setting in not_enforced(config):
            text = f"{'.'.join(setting)} has no effect: with no gate, no work is ever verified"
            self.warnings.append(document.problem(setting, text))
        return config

    def add_machine(self, policy: Path, agents: Path) -> None:
        try:
            document = Document(read_bytes(policy), str(policy))
            self.add_policy(document.read(model.MachinePolicy).policy, document)
        except ConfigError as error:
            self.errors += error.problems
        try:
            model.read_agents(read_bytes(agents), str(agents))
        except ConfigError as error:
            self.errors += error.problems


@click.command()
@click.argument("path", type=click.Path(exists=True, path_type=Path), default=".")
@output.json_option
def check(path: Path, as_json: bool) -> None:
    """Show what a devplane.toml will do, and what is wrong with it. Exits 1 on an error.

    PATH is a repository or a file. The machine's policy.toml and agents.toml are checked too.
    """
    layout, report = home.layout(), Report()
    checkout = find_checkout(path if path.is_dir() else path.parent)
    folder = Path(checkout.root) if checkout else path.absolute()
    file = folder / model.CONFIG_NAME if path.is_dir() else path.absolute()
    is_machine_file = file.resolve() in (layout.machine_policy.resolve(), layout.agents.resolve())
    config = None if is_machine_file else report.add_project(file)
    report.add_machine(layout.machine_policy, layout.agents)
    trusted = (
        checkout is not None
        and checkout.genuine
        and checkout.owner in trusted_folders(str(layout.root))
    )
    if as_json:
        output.emit(
            {
                "ok": not report.errors,
                "errors": list(map(_as_json, report.errors)),
                "warnings": list(map(_as_json, report.warnings)),
                "file": str(file) if file.exists() else None,
                "trusted": trusted,
                "config": asdict(config) if config else None,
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
