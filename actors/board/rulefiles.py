"""Which files hold the rule that made a decision. They are read now: a record has only its text."""

import contextlib
from collections.abc import Callable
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
    files: dict[Path, Callable[[], Policy]] = {}
    there = find_checkout(Path(decision.cwd)) if Path(decision.cwd or "/-").is_dir() else None
    for owner in filter(None, [decision.project, there and there.owner]):
        files[Path(owner, CONFIG_NAME)] = lambda owner=owner: load_config(owner).policy  # type: ignore[misc]
    files[layout.machine_policy] = lambda: load_machine_policy(layout)
    found = []
    for path, load in files.items():
        with contextlib.suppress(UserError):
            found += [
                {"file": str(path), "list": RULE_KEYS[verdict]}
                for verdict, rules in load().by_verdict().items()
                if decision.rule in (redact(each.strip()) for each in rules)
            ]
    return found
