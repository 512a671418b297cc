"""Each kind of call, and how rules apply to it. Shell commands are in `shellsubject`."""

from devplane.hookclient.engine.accesses import Access
from devplane.hookclient.engine.commandrules import Finding
from devplane.hookclient.engine.model import (
    ALLOW,
    LINK,
    NONE,
    WHOLE_TOOL,
    Call,
    Context,
    Rules,
    Verdict,
    clipped,
)
from devplane.hookclient.engine.pathrules import granting_rules
from devplane.hookclient.engine.paths import Resolver, expand_home, inside, join
from devplane.hookclient.engine.protected import is_ambiguous, is_protected
from devplane.hookclient.engine.touch import LOOK, READ, WRITE, Touch, Tree
from devplane.hookclient.engine.wildcard import fixed_part, match_stars

# tool: (the parameter that holds its path, what it does to it)
FILE_TOOLS = {
    "Read": ("file_path", READ),
    "NotebookRead": ("notebook_path", READ),
    "LSP": ("filePath", READ),
    "Grep": ("path", READ),
    "Glob": ("path", LOOK),
    "LS": ("path", LOOK),
    "Edit": ("file_path", WRITE),
    "MultiEdit": ("file_path", WRITE),
    "Write": ("file_path", WRITE),
    "NotebookEdit": ("notebook_path", WRITE),
}


def whole_tool_rule(lists: list[Rules], tool: str) -> str:
    for rules in lists:
        for text, pattern in rules.names.get(WHOLE_TOOL, ()):
            if match_stars(pattern, tool):
                return text
    return ""


class Subject:
    """A call that only its tool's name and parameters describe."""

    def __init__(self, call: Call, context: Context, disk: Resolver) -> None:
        self.call, self.context, self.disk = call, context, disk
        self.accesses: list[Access] = []

    def guarded(self) -> Verdict | None:
        """A built-in denial that does not come from the files it touches."""
        return None

    def covered(self, lists: list[Rules], denies: bool) -> Finding | None:
        """A prohibition, other than by path, that certainly covers the call."""
        tool = self.call.tool
        if rule := whole_tool_rule(lists, tool):
            return rule, f"uses {tool}", None
        for rules in lists:
            for text, rule_tool, name, pattern in rules.params:
                value = self.call.input.get(name) if rule_tool == tool else None
                if isinstance(value, str | int | float):
                    shown = str(value).lower() if isinstance(value, bool) else str(value)
                    if match_stars(pattern, shown) or match_stars(pattern, shown.strip()):
                        return text, f"sets {name} to {clipped(shown)}", None
        return None

    def possibly_covered(self, lists: list[Rules]) -> Finding | None:
        return None

    def suspected(self, lists: list[Rules]) -> Finding | None:
        """A prohibition that the call may get around, which is enough to withhold a grant."""
        return None

    def grant(self) -> Verdict:
        if rule := whole_tool_rule(self.context.allow, self.call.tool):
            return Verdict(ALLOW, rule, f"it grants {self.call.tool}")
        return Verdict(NONE, "", f"no rule covers this {self.call.tool} call")


class NamedSubject(Subject):
    """A call whose rules match one name: a subagent, a skill or a host."""

    def __init__(self, call: Call, context: Context, disk: Resolver) -> None:
        super().__init__(call, context, disk)
        self.grantable = True
        if call.tool == "Agent":
            self.name = call.text("subagent_type") or "general-purpose"
        elif call.tool == "Skill":
            self.name = call.text("skill").strip().removeprefix("/")
        else:
            from devplane.hookclient.engine.web import host_of

            self.name, self.grantable = host_of(call.text("url"))

    def _rule(self, lists: list[Rules], widely: bool) -> str:
        match = match_stars
        if self.call.tool == "WebFetch":
            from devplane.hookclient.engine.web import match_domain as match
        for rules in lists:
            for text, pattern in rules.names.get(self.call.tool, ()):
                if match(pattern, self.name) or (
                    widely and match(pattern.lower(), self.name.lower())
                ):
                    return text
        return ""

    def covered(self, lists: list[Rules], denies: bool) -> Finding | None:
        if rule := self._rule(lists, widely=True):
            return rule, f"names {clipped(self.name)}", None
        return super().covered(lists, denies)

    def possibly_covered(self, lists: list[Rules]) -> Finding | None:
        if self.call.tool == "WebFetch" and not self.name.isascii():
            for rules in lists:
                for text, _ in rules.names.get("WebFetch", ()):
                    return text, "spells its host with characters that may stand for others", None
        return None

    def grant(self) -> Verdict:
        if self.grantable and (rule := self._rule(self.context.allow, widely=False)):
            return Verdict(ALLOW, rule, f"it grants {clipped(self.name)}")
        return super().grant()


class FileSubject(Subject):
    def __init__(self, call: Call, context: Context, disk: Resolver) -> None:
        super().__init__(call, context, disk)
        parameter, access = FILE_TOOLS[call.tool]
        self.writes = access == WRITE
        self.named = bool(call.text(parameter)) or parameter == "path"
        path = expand_home(call.text(parameter).strip(), context.home) or "."
        tree = None
        if call.tool == "Grep":
            globs = call.text("glob").split()
            globs = [one for each in globs for one in ([each] if "{" in each else each.split(","))]
            tree = Tree.ripgrep(globs, call.text("type").split())
        elif call.tool == "Glob" and call.text("pattern").startswith(("/", "~")):
            path = fixed_part(expand_home(call.text("pattern"), context.home)) or "/"
        self.path = join(context.cwd, path)
        self.accesses = [Access(Touch(access, path, tree), context.cwd)]
        if call.tool == "Glob" and (folder := fixed_part(call.text("pattern").rpartition("/")[0])):
            self.accesses.append(Access(Touch(LOOK, folder), self.path))

    def covered(self, lists: list[Rules], denies: bool) -> Finding | None:
        # A file that may not be read may not be changed either.
        if denies and self.writes and (rule := whole_tool_rule(lists, "Read")):
            return rule, "changes a file that it may not read", None
        return super().covered(lists, denies)

    def grant(self) -> Verdict:
        context, spellings = self.context, self.disk.spellings(self.path)
        shown = clipped(spellings[0].removeprefix(context.root + "/"))
        roots = (context.workspace, self.disk.real(context.workspace))
        at_home = [any(inside(path, root) for root in roots) for path in spellings]
        if not self.named or "\0" in self.path:
            return Verdict(NONE, "", "the call names no file")
        if any(map(is_protected if self.writes else is_ambiguous, spellings)):
            return Verdict(NONE, "", f"{shown} is a protected path, which no rule can grant")
        if self.writes and self.disk.kind(spellings[0]) == LINK:
            return Verdict(NONE, "", f"{shown} is a symlink, which no rule can grant")
        for tool in ("Edit",) if self.writes else ("Read", "Edit"):
            if granting := granting_rules(tool, spellings, context, self.disk):
                verdict = Verdict(ALLOW, granting[0], f"it covers {shown}")
                verdict.rules = granting
                return verdict
        for rules in context.allow if all(at_home) else ():
            for text, _ in rules.names.get(self.call.tool, ()):
                return Verdict(ALLOW, text, f"it covers {shown}")
        escapes = at_home[0] and not all(at_home)
        if not escapes and (verdict := super().grant()).verdict == ALLOW:
            return verdict
        climbs = self.call.tool == "Glob" and ".." in self.call.text("pattern")
        verdict = Verdict(NONE, "", f"no rule covers {shown}")
        verdict.harmless = all(at_home) and not self.writes and not climbs
        return verdict
