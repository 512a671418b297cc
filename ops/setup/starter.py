"""A starter devplane.toml, from the repository's own manifests and Claude Code settings."""

from pathlib import Path
from typing import NamedTuple

import tomlkit

from devplane.actors.shared.projects.guesses import guess
from devplane.actors.shared.rules import lint
from devplane.ops.setup.importing import (
    Change,
    Imported,
    NoRulesError,
    import_rules,
    lacking,
    toml_list,
)
from devplane.ops.setup.starterrules import starter_rules
from devplane.schemas.config import RULE_KEYS
from devplane.schemas.errors import UserError

# Not settings.local.json: those are one person's, and this file is committed.
SETTINGS = ".claude/settings.json"
SETUP_COMMENT = "# Gates run on a fresh checkout, which has only what this installs."
TEMPLATE = """\
# Devplane reads this file and never writes it. Commit it; `devplane check` says what it will do.
{workspace}
[gates]
# {gates_comment}
check = {check}
max_feedback_rounds = 2

[policy]
# Evaluated in this order. The syntax is that of Claude Code's permission rules.
{origin}never_auto = {never_auto}
always_ask = {always_ask}
# To let agents edit without asking, add a rule such as "Edit(src/**)".
auto_allow = {auto_allow}
"""


class Starter(NamedTuple):
    text: str
    gates: list[str]
    warnings: list[str]
    changes: list[Change]  # to the rules that it took in


def starter(root: Path) -> Starter:
    checks, setup, sources, unreadable, left_out = guess(root)
    warnings = [f"{root / n} could not be read, so no gate was guessed from it" for n in unreadable]
    warnings += left_out
    imported = Imported()
    try:
        if (root / SETTINGS).exists():
            imported = import_rules(root / SETTINGS)
    except NoRulesError:
        pass
    except UserError as error:
        warnings.append(f"no rule was taken from {SETTINGS}: {error}")
    lists = _joined(imported.lists, starter_rules(root, checks)._asdict())
    setup_line = f"setup = {tomlkit.string(setup).as_string()}"
    comment = f"Guessed from {', '.join(sources)}. Work is verified only when all of these pass."
    text = TEMPLATE.format(
        workspace=f"\n[workspace]\n{SETUP_COMMENT}\n{setup_line}\n" if setup else "",
        gates_comment=comment
        if checks
        else "Add the commands that decide whether work is finished.",
        check=toml_list(checks),
        origin=f"# Each list begins with those of {SETTINGS}.\n" * any(imported.lists.values()),
        **{key: toml_list(rules) for key, rules in lists.items()},
    )
    return Starter(text, checks, warnings, imported.changes)


def _joined(theirs: dict[str, list[str]], ours: dict[str, list[str]]) -> dict[str, list[str]]:
    """All of theirs, and those of ours that neither repeat one nor are overruled by one."""
    own = {key: list(dict.fromkeys(theirs.get(key, []))) for key in ours}
    lists = {key: own[key] + rules for key, rules in lacking(ours, own).items()}
    by_verdict = {verdict: lists[key] for verdict, key in RULE_KEYS.items()}
    dead = {
        (RULE_KEYS[verdict], index)
        for verdict, index, said in lint.warnings(by_verdict)
        if "never takes effect" in said and index >= len(own[RULE_KEYS[verdict]])
    }
    return {
        key: [rule for index, rule in enumerate(rules) if (key, index) not in dead]
        for key, rules in lists.items()
    }
