"""A Claude Code settings file as a [policy] table."""

from dataclasses import dataclass, field
from pathlib import Path

import tomlkit

from devplane.actors.shared.projects.repository import find_checkout, read_bytes
from devplane.actors.shared.vendors.jsonfile import JsonFile
from devplane.hookclient.engine.compile import UnworkableRuleError, add_rule, split_rule
from devplane.hookclient.engine.model import ALLOW
from devplane.hookclient.situation import claude_folder
from devplane.hookclient.system import user_home
from devplane.schemas.config import RULE_KEYS
from devplane.schemas.errors import UserError
from devplane.schemas.text import is_text
from devplane.schemas.toml_reader import ConfigError, Document


class NoRulesError(UserError):
    pass


@dataclass(frozen=True)
class Change:
    """`now` is None for a rule that was left out."""

    rule: str
    now: str | None
    why: str


@dataclass
class Imported:
    lists: dict[str, list[str]] = field(default_factory=dict)
    changes: list[Change] = field(default_factory=list)

    def toml(self) -> str:
        return "[policy]\n" + "".join(
            f"{key} = {toml_list(rules)}\n" for key, rules in self.lists.items()
        )


def toml_list(values: list[str]) -> str:
    array = tomlkit.array()
    array.extend(values)
    return array.multiline(len(array.as_string()) > 70).as_string()


def lacking(wanted: dict[str, list[str]], present: dict[str, list[str]]) -> dict[str, list[str]]:
    """The wanted rules that their list does not have, in either spelling of a prefix."""

    def plain(rule: str) -> str:
        is_prefix = rule.startswith("Bash(") and rule.endswith(":*)") and rule.count("*") == 1
        return f"{rule[:-3]} *)" if is_prefix else rule

    known = {key: set(map(plain, present.get(key, []))) for key in wanted}
    return {key: [e for e in rules if plain(e) not in known[key]] for key, rules in wanted.items()}


def policy_in(file: Path) -> dict[str, list[str]] | None:
    """The rules of a devplane.toml, or None if it has no [policy] table to be read."""
    try:
        table = Document(read_bytes(file), str(file)).table.get("policy")
    except ConfigError:
        return None
    if not isinstance(table, dict):
        return None
    lists = {key: table.get(key) for key in RULE_KEYS.values()}
    return {key: list(map(str, rules)) for key, rules in lists.items() if isinstance(rules, list)}


def import_rules(path: Path) -> Imported:
    settings = JsonFile(path, comments=True).value
    permissions = settings.get("permissions", settings)
    if not isinstance(permissions, dict) or not permissions.keys() & RULE_KEYS.keys():
        raise NoRulesError(
            f"{path} has no permissions.allow, permissions.ask or permissions.deny to import. "
            "Name a Claude Code settings file, such as .claude/settings.json."
        )
    imported, anchor = Imported(), _anchor(path)
    for verdict, key in RULE_KEYS.items():
        rules = permissions.get(verdict) or []
        if not isinstance(rules, list):
            raise UserError(f"permissions.{verdict} in {path} must be a list of rules.")
        changes = [_convert(rule, verdict == ALLOW, anchor) for rule in rules]
        imported.changes += [each for each in changes if each.now != each.rule]
        unchanged = [each.now for each in changes if each.now == each.rule]
        kept = imported.lists[key] = []
        for each in changes:
            if each.now and (each.now == each.rule or each.now not in [*kept, *unchanged]):
                kept.append(each.now)
    for name in ("additionalDirectories", "defaultMode"):
        if permissions.get(name):
            imported.changes.append(Change(name, None, "it is a Claude Code setting, not a rule"))
    return imported


def _anchor(path: Path) -> str:
    """How a devplane.toml spells the folder at which this file's `/` paths start."""
    folder = path.absolute().parent
    if folder.resolve() == Path(claude_folder()).resolve() or folder == Path(
        user_home(), ".claude"
    ):
        inside_home = folder.is_relative_to(user_home())
        return _escaped(f"~/{folder.relative_to(user_home())}" if inside_home else f"/{folder}")
    project = folder.parent.resolve()  # .claude itself may be a link into another repository
    checkout = find_checkout(project) if folder.name == ".claude" else None
    below = project.relative_to(checkout.root).parts if checkout else ()
    return _escaped("".join(f"/{name}" for name in below))


def _escaped(path: str) -> str:
    return "".join("\\" + char if char in "*?[]\\" else char for char in path)


def _convert(rule: object, grants: bool, anchor: str) -> Change:
    if not isinstance(rule, str) or "\0" in rule or not is_text(rule):
        return Change(ascii(rule), None, "it is not text")
    now, why = rule, ""
    for _ in range(3):  # one spelling can hide another mistake
        try:
            add_rule(({}, [], {}, {}), now, grants)
            break
        except UnworkableRuleError as error:
            # Claude Code ignored it, so mending a grant would allow what was never allowed.
            if grants or not error.better:
                return Change(rule, None, str(error))
            now, why = error.better, why or str(error).partition("; write ")[0]
    else:
        return Change(rule, None, why)
    tool, inner = split_rule(now)
    if anchor and tool in ("Read", "Edit") and inner and inner[0] == "/" and inner[:2] != "//":
        now, why = f"{tool}({anchor}{inner})", f"in that file, a leading / means {anchor}/"
    return Change(rule, now, why)
