"""Which files hold the rule that made a decision now. Its record says which did at the time."""

import contextlib
import os
from pathlib import Path

from devplane.actors.shared.projects.repository import (
    find_checkout,
    load_config,
    load_machine_policy,
)
from devplane.hookclient.secrets import redact
from devplane.schemas.config import CONFIG_NAME, RULE_KEYS, Policy
from devplane.schemas.errors import UserError
from devplane.schemas.layout import Layout
from devplane.schemas.records import Decision


def holding(decision: Decision, layout: Layout) -> list[dict[str, str]]:
    """A session that stands in another project is held to that one's prohibitions too."""
    there = find_checkout(Path(decision.cwd)) if os.path.isdir(decision.cwd) else None
    owners = dict.fromkeys(filter(None, [decision.project, there.owner if there else ""]))
    policies = dict[Path, Policy]()
    for owner in owners:
        with contextlib.suppress(UserError):
            policies[Path(owner, CONFIG_NAME)] = load_config(owner).policy
    with contextlib.suppress(UserError):
        policies[layout.machine_policy] = load_machine_policy(layout)
    return [
        {"file": str(path), "list": RULE_KEYS[verdict]}
        for path, policy in policies.items()
        for verdict, rules in policy.by_verdict().items()
        if any(redact(each.strip()) == decision.rule for each in rules)
    ]
