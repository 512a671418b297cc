"""The rules of a starter devplane.toml: prohibitions for everyone, and grants by ecosystem."""

from pathlib import Path
from typing import NamedTuple

from devplane.ops.setup.ecosystems import ecosystems, grant_for_check

NEVER = ("Bash(rm -rf *)", "Bash(git push --force *)", "Read(.env)")
# Each publishes, or throws away changes that no commit holds.
ASK = (
    "git push *",
    "git reset --hard *",
    "git clean -f *",
    "git checkout -f *",
    "git switch -f *",
    "git switch --force *",
    "git switch --discard-changes *",
)
EVERYDAY = ("mkdir *", "git add *", "git commit *", "git switch -c *", "git checkout -b *")


class StarterRules(NamedTuple):
    never_auto: list[str]
    always_ask: list[str]
    auto_allow: list[str]


def starter_rules(root: Path, checks: list[str]) -> StarterRules:
    found = ecosystems(root)
    asks = [*ASK, *(each for tools in found for each in tools.asks)]
    grants = [*map(grant_for_check, checks), *(each for tools in found for each in tools.grants)]
    return StarterRules(list(NEVER), _bash(asks), _bash(_uncovered([*grants, *EVERYDAY])))


def _uncovered(patterns: list[str]) -> list[str]:
    """Less `go test ./... *`, where there is `go test *`."""
    heads = {each: each.removesuffix("*") for each in patterns if each.endswith(" *")}
    return [
        each
        for each in patterns
        if not any(f"{each} ".startswith(head) for wide, head in heads.items() if wide != each)
    ]


def _bash(patterns: list[str]) -> list[str]:
    return [f"Bash({each})" for each in dict.fromkeys(patterns)]
