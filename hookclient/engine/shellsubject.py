"""Calls that run a command: Bash, Monitor and PowerShell."""

from devplane.hookclient.engine import commandrules
from devplane.hookclient.engine.accesses import Access, FileRules, shell_accesses
from devplane.hookclient.engine.commandrules import Finding
from devplane.hookclient.engine.guards import guard_command
from devplane.hookclient.engine.model import (
    ALLOW,
    DENY,
    NONE,
    Call,
    Context,
    Rules,
    TooComplexError,
    Verdict,
    clipped,
)
from devplane.hookclient.engine.paths import Resolver, expand_home, join
from devplane.hookclient.engine.protected import is_protected
from devplane.hookclient.engine.shell.expand import UNKNOWN
from devplane.hookclient.engine.shell.runs import MAX_COMMAND, Run, Survey
from devplane.hookclient.engine.shell.shape import INTERPRETERS
from devplane.hookclient.engine.shellgrants import ShellGrant
from devplane.hookclient.engine.subjects import Subject, whole_tool_rule
from devplane.hookclient.engine.touch import MAY_WRITE, MENTION, Touch

EVIDENT = "cat head tail wc ls cd grep rg sort uniq cut tr echo printf mkdir touch rm true".split()
EVIDENT_GIT = ("git status", "git commit", "git branch", "git rev-parse")
SWEEPERS = ("git", "patch", "tar", "gtar", "bsdtar", "unzip")  # they reach files without a name


def _strictest(verdicts: list[Verdict | None]) -> Verdict | None:
    return max(filter(None, verdicts), key=lambda each: each.verdict == DENY, default=None)


def _has_short(argument: str, letter: str) -> bool:
    return argument[:1] == "-" and argument[1:2] != "-" and letter in argument


class BashSubject(Subject):
    def __init__(self, call: Call, context: Context, disk: Resolver) -> None:
        super().__init__(call, context, disk)
        self.survey = Survey(call.text("command"), context, disk)
        self.accesses = shell_accesses(self.survey)

    def guarded(self) -> Verdict | None:
        verdicts = []
        for run in self.survey.runs:
            interprets = run.program.startswith(INTERPRETERS)
            code = " ".join(self.survey.expander.input(run.command)) if interprets else ""
            verdicts.append(guard_command(run.program.lower(), run.argv[1:], code, self.context))
        return _strictest(verdicts)

    def covered(self, lists: list[Rules], denies: bool) -> Finding | None:
        if rule := whole_tool_rule(lists, "Bash"):
            return rule, "runs a command", None
        return super().covered(lists, denies) or commandrules.covered(self.survey, lists)

    def possibly_covered(self, lists: list[Rules]) -> Finding | None:
        return commandrules.possibly_covered(self.survey, lists)

    def suspected(self, lists: list[Rules]) -> Finding | None:
        hides = any(UNKNOWN in target for _, target, _ in self.survey.redirections)
        if not any(rules.paths or rules.commands for rules in lists) or (
            not hides and all(map(self._is_evident, self.survey.runs))
        ):
            return None
        from devplane.hookclient.engine.suspicion import suspected

        return suspected(self.survey, self.accesses, lists, self.context)

    def _is_evident(self, run: Run) -> bool:
        """Whether there is so plainly nothing to suspect that the code need not be loaded."""
        program, arguments = run.program.lower(), run.argv[1:]
        if run.command.assignments or UNKNOWN in "".join(arguments):
            return False
        if program == "git" and any(e[:3] == "--v" or _has_short(e, "v") for e in arguments):
            return False  # `git status -v` prints a diff
        if program in EVIDENT or " ".join(run.argv[:2]) in EVIDENT_GIT:
            return True
        return not program.startswith((*INTERPRETERS, *SWEEPERS)) and all(
            word.replace("-", "").isalnum()
            and word not in ("fmt", "format", "fix", "--fix")
            and not self.disk.kind(join(directory, word))
            for word in arguments
            for directory in run.directories
        )

    def grant(self) -> Verdict:
        if not self.survey.text.strip():
            return Verdict(NONE, "", "the call holds no command")
        whole = whole_tool_rule(self.context.allow, self.call.tool)
        return ShellGrant(self.survey, self.accesses, self.context).decide(whole)


class PowerShellSubject(Subject):
    def __init__(self, call: Call, context: Context, disk: Resolver) -> None:
        from devplane.hookclient.engine import powershell

        super().__init__(call, context, disk)
        if len(call.text("command")) > MAX_COMMAND:
            raise TooComplexError(f"the command is longer than {MAX_COMMAND:,} characters")
        self.matches = powershell.matches
        self.commands, self.plain = powershell.commands(call.text("command"))
        for words in self.commands:
            for touch in powershell.touches(words):
                touch.path = expand_home(touch.path.replace("$HOME", "~"), context.home)[:2048]
                self.accesses.append(Access(touch, context.cwd))

    def _rule(self, lists: list[Rules], words: list[str], widely: bool) -> str:
        patterns = (rule for rules in lists for rule in rules.names.get("PowerShell", ()))
        return next((text for text, p in patterns if self.matches(p, words, widely)), "")

    def guarded(self) -> Verdict | None:
        return _strictest([guard_command(w[0], w[1:], "", self.context) for w in self.commands])

    def covered(self, lists: list[Rules], denies: bool) -> Finding | None:
        for words in self.commands:
            if rule := self._rule(lists, words, False) or self._rule(lists, words, True):
                return rule, f"runs {clipped(' '.join(words))}", None
        return super().covered(lists, denies)

    def possibly_covered(self, lists: list[Rules]) -> Finding | None:
        hiding = ("invoke-expression", "pwsh", "powershell", "powershell.exe", "cmd", "cmd.exe")
        indirect = "& $" in self.call.text("command") or "&$" in self.call.text("command")
        if indirect or any(words[0] in hiding for words in self.commands):
            for rules in lists:
                for text, _ in rules.names.get("PowerShell", ()):
                    return text, "runs text that cannot be read", None
        return None

    def suspected(self, lists: list[Rules]) -> Finding | None:
        named = [each for each in self.accesses if each.access == MENTION]
        given = [Access(Touch(MAY_WRITE, each.written), each.directory) for each in named]
        return FileRules(lists, self.context, self.disk).covered(given, True)

    def grant(self) -> Verdict:
        if any(is_protected(each.path) for each in self.accesses):
            return Verdict(NONE, "", "it names a protected path, which no rule can grant")
        rules = [self._rule(self.context.allow, words, False) for words in self.commands]
        if self.plain and rules and all(rules):
            return Verdict(ALLOW, rules[0], "every part is granted")
        return super().grant()
