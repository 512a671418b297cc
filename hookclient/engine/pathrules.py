"""Matching paths against Read and Edit rules, which follow .gitignore but ignore case."""

from devplane.hookclient.engine.model import Context, PathRule, Rules
from devplane.hookclient.engine.paths import Resolver, inside, join
from devplane.hookclient.engine.wildcard import fixed_part, match_name, match_segments

# How a rule's path begins: `//`, `~/`, `/`, or none of these.
ABSOLUTE, HOME, PROJECT, RELATIVE = "//", "~/", "/", ""


class PatternList:
    """Patterns below one folder. The last match wins, and a matched folder stays matched."""

    def __init__(self, base: str, rules: list[PathRule]) -> None:
        self.prefix = base.lower().rstrip("/") + "/"
        self.rules = rules[::-1]
        self._folders: dict[str, str] = {}

    def match(self, path: str, is_directory: bool) -> str:
        """The text of the rule that covers `path`, or ""."""
        path = path.lower()
        if not path.startswith(self.prefix):
            return self._match_base() if path + "/" == self.prefix else ""
        relative = path[len(self.prefix) :]
        names, folder = relative.split("/"), relative.rpartition("/")[0]
        if folder not in self._folders:
            found = (self.last_match(names[:depth], True) for depth in range(1, len(names)))
            self._folders[folder] = next((r[0] for r in found if r and not r[3]), "")
        if self._folders[folder]:
            return self._folders[folder]
        rule = self.last_match(names, is_directory)
        return rule[0] if rule and not rule[3] else ""

    def last_match(self, names: list[str], is_directory: bool) -> PathRule | None:
        for rule in self.rules:
            segments = rule[2]
            if rule[4] and not is_directory:
                continue
            if match_name(segments[-1], names[-1]) and match_segments(segments, names):
                return rule
        return None

    def _match_base(self) -> str:
        return next((r[0] for r in self.rules if r[2] == ("**", "*") and not r[3]), "")


def _by_anchor(rules: Rules, tool: str) -> dict[str, list[PathRule]]:
    groups: dict[str, list[PathRule]] = {}
    for rule in rules.paths.get(tool, ()):
        groups.setdefault(rule[1], []).append(rule)
    return groups


def _base(anchor: str, rules: Rules, context: Context) -> str:
    return "/" if anchor == ABSOLUTE else context.home if anchor == HOME else rules.root


class PathProhibitions:
    """The Read or Edit rules of some deny or ask lists, read as widely as they can be."""

    def __init__(self, lists: list[Rules], tool: str, context: Context, disk: Resolver) -> None:
        self.lists: list[PatternList] = []
        self._link_targets: list[tuple[str, str]] = []
        for rules in lists:
            for anchor, group in _by_anchor(rules, tool).items():
                base = _base(anchor, rules, context)
                bases = [base, context.cwd] if anchor == RELATIVE else [base]
                for each in dict.fromkeys([*bases, *map(disk.real, bases)]):
                    self.lists.append(PatternList(each, group))
                self._follow_links(disk.real(base), group, disk)

    def _follow_links(self, base: str, group: list[PathRule], disk: Resolver) -> None:
        """A rule that names a symlink also covers what the link points at."""
        for text, anchor, segments, negated, directory_only in group:
            named = _leading_names(text)
            if negated or not named:
                continue
            written = join(base, "/".join(named))
            target = disk.real(written)
            if target == written:
                continue
            rest = segments[len(named) + (segments[0] == "**") :]
            if rest:
                self.lists.append(
                    PatternList(target, [(text, anchor, rest, False, directory_only)])
                )
            else:
                self._link_targets.append((target.lower(), text))

    def patterns(self) -> list[tuple[str, tuple[str, ...]]]:
        """Pairs of a folder and a pattern below it, which cover at least what the rules do."""
        found = [(each.prefix, r[2]) for each in self.lists for r in each.rules if not r[3]]
        return found + [
            (target, () if target != "/" else ("*",)) for target, _ in self._link_targets
        ]

    def match(self, spellings: list[str], is_directory: bool) -> str:
        for path in spellings:
            for patterns in self.lists:
                if rule := patterns.match(path, is_directory):
                    return rule
            for target, rule in self._link_targets:
                if inside(path.lower(), target):
                    return rule
        return ""


def _leading_names(rule_text: str) -> list[str]:
    """The literal folders that start a rule's path, in the case in which they were written."""
    fixed = fixed_part(rule_text.strip()[5:-1].strip().removeprefix("~/"))
    return [name for name in fixed.split("/") if name not in ("", ".")]


def granting_rules(tool: str, spellings: list[str], context: Context, disk: Resolver) -> list[str]:
    """The allow rules of `tool` for a path, provided that each of its spellings has one."""
    is_directory = disk.is_directory(spellings[0])
    found = [_granting_rule(tool, path, is_directory, context, disk) for path in spellings]
    return list(dict.fromkeys(found)) if all(found) else []


def _granting_rule(
    tool: str, path: str, is_directory: bool, context: Context, disk: Resolver
) -> str:
    def under(base: str, group: list[PathRule]) -> str:
        # Patterns ignore case, but on Linux `../APP` is another folder than the project `app`.
        bases = [each for each in {base, disk.real(base)} if inside(path, each)]
        return max([PatternList(each, group).match(path, is_directory) for each in bases] or [""])

    for rules in context.allow:
        for anchor, group in _by_anchor(rules, tool).items():
            rule = under(_base(anchor, rules, context), group)
            # After a `cd`, Claude Code reads a relative grant from the new folder.
            if rule and (anchor != RELATIVE or under(context.cwd, group)):
                return rule
    return ""
