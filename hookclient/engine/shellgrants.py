"""Granting a shell command, never more widely than Claude Code would under the same rules."""

from devplane.hookclient.engine.accesses import Access
from devplane.hookclient.engine.model import (
    ALLOW,
    ANY_PROGRAM,
    NONE,
    Context,
    Part,
    Verdict,
    brief,
)
from devplane.hookclient.engine.pathrules import granting_rule
from devplane.hookclient.engine.paths import inside, normalise, parent
from devplane.hookclient.engine.protected import is_protected
from devplane.hookclient.engine.shell import plain
from devplane.hookclient.engine.shell.expand import UNKNOWN
from devplane.hookclient.engine.shell.operands import sed_only_prints
from devplane.hookclient.engine.shell.options import Arguments
from devplane.hookclient.engine.shell.readonly import is_read_only
from devplane.hookclient.engine.shell.runs import Survey
from devplane.hookclient.engine.shell.syntax import Command
from devplane.hookclient.engine.touch import MAY_WRITE, MENTION, WRITE
from devplane.hookclient.engine.wildcard import match_any

READ_ONLY = "read-only"


class ShellGrant:
    def __init__(self, survey: Survey, accesses: list[Access], context: Context) -> None:
        self.survey, self.context, self.disk = survey, context, survey.disk
        self.accesses = [each for each in accesses if each.access != MENTION]
        self.workspace = (context.workspace, self.disk.real(context.workspace))
        self.moves = [
            each for each in self.accesses if self._program(each.command) in ("cd", "pushd")
        ]
        self.leaves = any(self.disk.real(e.path) != self.disk.real(context.cwd) for e in self.moves)

    def decide(self, whole_tool_rule: str) -> Verdict:
        script, text = self.survey.script, self.survey.text.strip()
        if script.error:
            return Verdict(NONE, "", f"the command does not parse: {script.error}")
        if danger := self._danger():
            return Verdict(NONE, "", f"it {danger}, which no rule can grant")
        if whole_tool_rule:
            return Verdict(ALLOW, whole_tool_rule, "it grants every command")
        obstacle = plain.obstacle_in_script(script, self.survey.text)
        by_command: dict[Command | None, list[Access]] = {}
        for each in self.accesses:
            by_command.setdefault(each.command, []).append(each)
        commands = script.commands[: plain.MAX_GRANTABLE]
        parts = [self._part(command, by_command.get(command, [])) for command in commands]
        verdict = self._combine(
            [part for part in parts if part.text or part.verdict == NONE], obstacle
        )
        if verdict.verdict == NONE and not verdict.harmless and (exact := self._exact_rule(text)):
            if not any(self._file_rule(each)[1] for each in self.accesses):
                return Verdict(ALLOW, exact, "it is exactly this command")
        return verdict

    def _combine(self, parts: list[Part], obstacle: str) -> Verdict:
        lacking = next((part for part in parts if part.verdict == NONE), None)
        rules = list(dict.fromkeys(part.rule for part in parts if part.rule))
        if lacking:
            verdict = Verdict(NONE, "", f"{brief(lacking.text)} {lacking.note}")
        elif obstacle or len(self.moves) > 1:
            obstacle = obstacle or "more than one cd"
            verdict = Verdict(NONE, "", f"it has {obstacle}, so only an exact rule grants it")
        elif rules:
            others = f", with {', '.join(rules[1:])}" if rules[1:] else ""
            verdict = Verdict(ALLOW, rules[0], f"every part is granted or only looks{others}")
        else:
            verdict = Verdict(NONE, "", "it only looks, so it needs no rule", harmless=bool(parts))
        verdict.parts = parts
        return verdict

    def _program(self, command: Command | None) -> str:
        runs = self.survey.runs_of(command) if command else []
        return runs[-1].program if runs else ""

    def _danger(self) -> str:
        for each in self.accesses:
            if each.access != WRITE:
                continue
            spellings = self.disk.spellings(each.path)
            if any(map(is_protected, spellings)):
                return f"writes {brief(spellings[0])}, a protected path"
            if self._program(each.command) in ("rm", "rmdir") and not each.redirected:
                path = normalise(each.path.rstrip("*"))
                vital = (self.context.home, self.context.root, self.context.cwd)
                if parent(path) == "/" or any(inside(folder, path) for folder in vital):
                    return f"removes {brief(path)}"
                if UNKNOWN in path and each.tree:
                    return "removes a folder that is worked out when it runs"
        return ""

    def _part(self, command: Command, accesses: list[Access]) -> Part:
        def lacks(note: str) -> Part:
            return Part(command.source or "for", NONE, note=note)

        if obstacle := plain.obstacle_in_command(command):
            return lacks(f"has {obstacle}, so only an exact rule grants it")
        rule, note = "", READ_ONLY
        if command.words:
            rule, note = self._command_rule(command)
            if not rule and note != READ_ONLY:
                return lacks(note)
        else:
            names = [name for name, _ in command.assignments] + list(command.loop or ())[:1]
            if any(plain.steers_later_commands(str(name)) for name in names):
                return lacks("sets a variable that changes what later commands do")
        for each in accesses:
            file_rule, problem = self._file_rule(each)
            if problem:
                return lacks(problem)
            rule = rule or file_rule
        return Part(command.source, ALLOW, rule, "" if rule else note)

    def _command_rule(self, command: Command) -> tuple[str, str]:
        """The rule that grants a command, or else why none does, or READ_ONLY."""
        words = [command.words[0].literal() or "", *(word.raw for word in command.words[1:])]
        layers = [words]
        while inner := plain.strip_wrapper(layers[-1]):
            layers.append(inner)
        runs = self.survey.runs_of(command)
        if not runs or not words[0] or any(char.isspace() for char in words[0]):
            return "", "has no rule"
        argv = runs[0].argv[len(words) - len(layers[-1]) :] or runs[0].argv
        if refusal := self._needs_exact_rule(argv, command):
            return "", refusal
        assigned = [word.raw for _, word in command.assignments]
        harmless = all(plain.is_harmless_assignment(*each) for each in command.assignments)
        spaced = "".join(command.source.split()) != command.source.replace(" ", "")
        spaced = spaced or "  " in command.source
        texts = [" ".join(assigned + words)] + ([" ".join(each) for each in layers] * harmless)
        for text in dict.fromkeys(texts):
            if rule := self._pattern_rule(text, exact_too=not spaced):
                return rule, ""
        feeds = any(layer[0] in ("xargs", "nohup", "time", "builtin") for layer in layers[:-1])
        if harmless and not feeds and not (self.leaves and argv[0] == "git") and is_read_only(argv):
            if argv[0] != "cd" or len(argv) == 2:
                return "", READ_ONLY
        return "", "has no rule"

    def _needs_exact_rule(self, argv: list[str], command: Command) -> str:
        program, arguments = argv[0], argv[1:]
        if program in plain.OPEN_ENDED or (
            program == "find" and not plain.FIND_ACTIONS.isdisjoint(arguments)
        ):
            return "can run anything, so only an exact rule grants it"
        if program in ("cp", "mv") and any(each.startswith("-") for each in arguments):
            return "has options that can move its target, so no pattern grants it"
        if program == "sed" and not _sed_is_simple(Arguments(arguments, "-e")):
            return "has a script that could write or run something"
        if program == "git" and self.leaves:
            return "runs git after a cd, where another repository's hooks could run"
        if command.operator == "|" and command.upstream is None:
            return "is fed by a block"
        if command.upstream and any(each.body for each in command.upstream.redirects):
            return "is fed by a here-document"
        return ""

    def _pattern_rule(self, text: str, exact_too: bool) -> str:
        program = text.partition(" ")[0].rpartition("/")[2].lower()
        for rules in self.context.allow:
            for key in (program, ANY_PROGRAM):
                for rule, alternatives, _ in rules.commands.get(key, ()):
                    exact = len(alternatives) == len(alternatives[0]) == 1
                    if (exact_too or not exact) and match_any(alternatives, text):
                        return rule
        return ""

    def _exact_rule(self, text: str) -> str:
        groups = (group for rules in self.context.allow for group in rules.commands.values())
        return next((rule[0] for group in groups for rule in group if rule[1] == ((text,),)), "")

    def _file_rule(self, each: Access) -> tuple[str, str]:
        """The path rule that an access needs, or else why it cannot be granted."""
        writes = each.access in (WRITE, MAY_WRITE)
        if each.path == "/dev/null" or (
            each.path.endswith("/" + UNKNOWN) and not writes and not self._names_unknown(each)
        ):
            return "", ""
        shown = brief(normalise(each.path).removeprefix(self.context.root + "/"))
        if UNKNOWN in each.path or (writes and each.pattern):
            return "", "touches a file that is worked out when it runs"
        if writes and self.leaves:
            return "", "writes after a cd"
        written = each.command.source if each.command else ""
        if writes and each.redirected and ("/../" in each.path or "~" in written):
            return "", f"writes {shown} by a roundabout name"
        if each.pattern and ".." in each.pattern:
            return "", "has a glob that climbs out of its folder"
        spellings = self.disk.spellings(each.path)
        at_home = all(any(inside(path, top) for top in self.workspace) for path in spellings)
        if at_home and not (writes and each.redirected):
            return "", ""
        for tool in ("Edit",) if writes else ("Read", "Edit"):
            if rule := granting_rule(tool, spellings, self.context, self.disk):
                return rule, ""
        return "", f"{each.access} {shown}, which no {'Edit' if writes else 'Read'} rule grants"

    def _names_unknown(self, each: Access) -> bool:
        """Whether the unknown operand is in the text, rather than supplied by xargs or find."""
        return each.command is not None and any(w.literal() is None for w in each.command.words)


def _sed_is_simple(parsed: Arguments) -> bool:
    if sed_only_prints(parsed):
        return True
    if any(name not in ("-i", "-E", "-r") for name, _ in parsed.options) or not parsed.operands:
        return False
    script = parsed.operands[0]
    fields = script.replace("\\/", "").split("/")
    plain_text = script.isascii() and not any(char in script for char in "\n;{}")
    return plain_text and len(fields) == 4 and fields[0] == "s" and not fields[3].strip("gIi")
