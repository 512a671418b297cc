"""What a person should know as work starts."""

from pathlib import Path

from devplane.actors.shared.branches.holders import Holders
from devplane.actors.shared.git.run import Git
from devplane.actors.shared.projects.agents import BUILT_IN, is_fetched
from devplane.actors.shared.projects.repository import (
    load_config,
    load_machine_file,
    load_machine_policy,
)
from devplane.actors.shared.system.text import counted
from devplane.actors.shared.views.plan import blind_spot
from devplane.schemas.config import DOLLARS_ALONE
from devplane.schemas.layout import Layout
from devplane.schemas.work.record import Work


def _left_behind(git: Git, branch: str) -> list[str]:
    return [
        f"{each.root} has changes that are not committed on {branch}, and they are left out"
        for each in Holders(git, branch).all
        if each.git.maybe("status", "--porcelain")
    ]


def cautions(
    item: Work, directory: Path, layout: Layout, is_chosen: bool, dispatched: bool = False
) -> list[str]:
    """`is_chosen`: whether the person named the branch that it starts from."""
    policies = load_config(item.repository).policy, load_machine_policy(layout)
    grants = [rule for each in policies for rule in each.auto_allow]
    terms, git, found = item.terms, Git(directory), []
    if not terms.gates and not dispatched:
        found.append("devplane.toml has no [gates] check, so this work will end unverified")
    if not terms.accept_edits and not any(
        rule.strip().startswith(("Edit", "Write")) for rule in grants
    ):
        found.append(
            "no rule grants edits, so each will have to ask you; --accept-edits allows them"
        )
    if git.maybe("rev-list", "-1", f"{item.checkout.first_commit}..HEAD") and not is_chosen:
        found.append(
            f"the commits that you have checked out are not all on {item.checkout.base_branch}, "
            "so the agent will not see them"
        )
    base = item.checkout.base_branch
    behind = git.maybe("rev-list", "--count", f"{item.checkout.base_commit}..{base}@{{upstream}}")
    if behind not in ("", "0"):
        count = counted(int(behind), "commit")
        found.append(f"{base} is {count} behind its upstream, and the work starts without those")
    if item.checkout.adopted:
        found += _left_behind(Git(item.repository), item.checkout.adopted)
    elif git.maybe("--no-optional-locks", "status", "--porcelain", "--untracked-files=no"):
        found.append("your uncommitted changes are not carried into the worktree")
    found += filter(None, [blind_spot(item)])
    if terms.sandbox and not load_machine_file(layout).sandbox.hosts:
        found.append(
            "the sandbox reaches only the agent's provider, so it can add no dependency. "
            "`devplane sandbox status` offers your registries"
        )
    if terms.pull_request and git.maybe(
        "rev-list", "-1", item.checkout.base_commit, "--not", "--remotes"
    ):
        found.append(
            f"{item.checkout.base_branch} has commits that are on no remote, so the pull "
            "request will wait until you push them"
        )
    for name, command in terms.agents.items():
        if name in BUILT_IN and is_fetched(command):
            found.append(f"npx downloads {name} the first time, which can be several hundred MB")
        if terms.bounds.usd and name in BUILT_IN and not BUILT_IN[name].reports_cost:
            found.append(f"{name} reports no cost, so {terms.usd_key} cannot stop it")
    if terms.bounds.usd and not (terms.bounds.max_turns or terms.bounds.max_runtime):
        found.append(DOLLARS_ALONE)
    return found
