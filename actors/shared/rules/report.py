"""What is wrong with the configuration files, for `devplane check` and the board alike."""

from dataclasses import dataclass, field
from pathlib import Path

from devplane.actors.shared.git.base import tip_of
from devplane.actors.shared.git.run import Git
from devplane.actors.shared.projects.repository import read_bytes
from devplane.actors.shared.rules import lint
from devplane.hookclient.rulebuild import compile_document
from devplane.schemas import config as model
from devplane.schemas.toml_reader import ConfigError, Document, Problem


def _is_missing(branch: str, folder: Path) -> bool:
    """Only a repository that has commits can tell."""
    git = Git(folder)
    return (folder / ".git").exists() and not tip_of(git, branch) and bool(tip_of(git, "HEAD"))


@dataclass
class Report:
    """A file that will not load gives None. One that cannot be read raises UserError."""

    errors: list[Problem] = field(default_factory=list)
    warnings: list[Problem] = field(default_factory=list)

    def add_project(self, path: Path) -> model.Config | None:
        try:
            document = Document(read_bytes(path), str(path))
            config = document.read(model.Config)
        except ConfigError as error:
            self.errors += error.problems
            return None
        self.errors += model.work_problems(config, document)
        self._add_rules(config.policy, document)
        budget = config.budget
        if any(map(budget.usd_for, model.KINDS)) and not (budget.max_turns or budget.max_runtime):
            self.warnings.append(document.problem(("budget",), model.DOLLARS_ALONE))
        if (branch := config.project.base_branch) and _is_missing(branch, path.parent):
            text = f"there is no branch {branch!r}; mend project.base_branch, or fetch it"
            self.errors.append(document.problem(("project", "base_branch"), text))
        has_gate = config.gates.check or config.gates.named
        if config.github and config.github.pull_request and not has_gate:
            text = "github.pull_request has no effect: with no gate, no work is ever verified"
            self.warnings.append(document.problem(("github", "pull_request"), text))
        return config

    def add_machine(self, path: Path) -> model.MachinePolicy | None:
        try:
            document = Document(read_bytes(path), str(path))
            machine = document.read(model.MachinePolicy)
        except ConfigError as error:
            self.errors += error.problems
            return None
        self.errors += model.host_problems(machine.sandbox.hosts, document)
        self._add_rules(machine.policy, document)
        return machine

    def compare(self, path: Path, config: model.Config, machine: model.MachinePolicy) -> None:
        if config.privacy.export == "content" != machine.privacy.export:
            text = (
                'privacy.export = "content" has no effect, since a repository can only tighten; '
                "set it in the machine's policy.toml"
            )
            document = Document(read_bytes(path), str(path))
            self.warnings.append(document.problem(("privacy", "export"), text))

    def add_agents(self, path: Path) -> None:
        try:
            model.read_agents(read_bytes(path), str(path))
        except ConfigError as error:
            self.errors += error.problems

    def _add_rules(self, policy: model.Policy, document: Document) -> None:
        self.errors += compile_document(policy, document)[1]
        for verdict, index, text in lint.warnings(policy.by_verdict()):
            self.warnings.append(
                document.problem(("policy", model.RULE_KEYS[verdict], index), text)
            )
