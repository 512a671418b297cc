"""Granting a shell command, never more widely than Claude Code would under the same rules."""

from devplane.hookclient.engine.accesses import Access
from devplane.hookclient.engine.filegrants import PATH_CHECKED, FileGrants
from devplane.hookclient.engine.model import (
    ALLOW,
    ANY_PROGRAM,
    MAX_RULE,
    NONE,
    Context,
    Part,
    Verdict,
    clipped,
)
from devplane.hookclient.engine.shell import plain, prefixes
from devplane.hookclient.engine.shell.readonly import has_read_only_form, is_read_only
from devplane.hookclient.engine.shell.risky import SET_VARIABLES, runs_anything
from devplane.hookclient.engine.shell.runs import Survey
from devplane.hookclient.engine.shell.syntax import Command
from devplane.hookclient.engine.wildcard import match_any

READ_ONLY, NO_RULE = "only looks", "has no rule"
NOT_EVEN_EXACT = ("a subshell", "a background job")
WRITERS = ("rm", "rmdir", "mkdir", "touch", "mv", "cp")
ONLY_EXACT = "so only a rule for exactly this text grants it"
TOO_LONG = "and is too long for an exact rule, so split it or put it in a script"


class ShellGrant:
    def __init__(self, survey: Survey, accesses: list[Access], context: Context) -> None:
        self.survey, self.context = survey, context
        self.files = FileGrants(accesses, context, survey.disk)
        self.moves = sum(run.program in ("cd", "pushd", "popd") for run in survey.runs)
        self.path_rules: list[str] = []
        fits = len(survey.text.strip()) + len("Bash()") <= MAX_RULE
        self.only_exact = ONLY_EXACT if fits else TOO_LONG
        self.only_looks: set[Command] = set()  # those that have no rule of their own
        self.refused = False  # by something that an exact rule does not override either

    def decide(self, whole_tool_rule: str) -> Verdict:
        script, text = self.survey.script, self.survey.text
        if script.error:
            return Verdict(NONE, "", f"the command does not parse: {script.error}")
        if danger := self.files.danger():
            return Verdict(NONE, "", f"it {danger}, which no rule can grant")
        if whole_tool_rule and "a background job" in script.constructs and self._needs_no_more():
            return Verdict(NONE, "", "it has a background job, which Claude Code asks about")
        if whole_tool_rule:
            return Verdict(ALLOW, whole_tool_rule, "it grants every command")
        by_command: dict[Command | None, list[Access]] = {}
        for each in self.files.accesses:
            by_command.setdefault(each.command, []).append(each)
        parts = [self._part(command, by_command.get(command, [])) for command in script.commands]
        obstacle = plain.obstacle_in_script(script, text)
        if not obstacle and self.only_looks and (beside := plain.obstacle_to_looking(script, text)):
            self._need_rules(parts, beside)
        verdict = self._combine([p for p in parts if p.text or p.verdict == NONE], obstacle)
        self.refused = self.refused or not script.constructs.isdisjoint(NOT_EVEN_EXACT)
        if verdict.verdict == NONE and not verdict.harmless and not self.refused:
            if exact := self._exact_rule(text.strip()):
                verdict = Verdict(ALLOW, exact, "it is exactly this command")
                verdict.rules += self.path_rules
        return verdict

    def _need_rules(self, parts: list[Part], beside: str) -> None:
        """Except the `cat` of `"$(cat <<'EOF' …)"`, which is only a way to write a literal."""
        commands = self.survey.script.commands
        pieces = [piece for each in commands for word in each.words for piece in word.pieces]
        literals = [piece.commands[0] for piece in pieces if plain.is_quoted_heredoc(piece)]
        lacking = self.only_looks.difference(literals)
        for command, part in zip(commands, parts, strict=True):
            if command in lacking:
                part.verdict, part.rule = NONE, ""
                part.note = f"only looks, but beside {beside} even that needs a rule"

    def _needs_no_more(self) -> bool:
        """Claude Code turns to a grant of every command only where nothing narrower applies."""
        return not any(
            self._command_rule(command)[1] == NO_RULE
            and not any(has_read_only_form(run.program) for run in self.survey.runs_of(command))
            for command in self.survey.script.commands
            if command.words
        )

    def _combine(self, parts: list[Part], obstacle: str) -> Verdict:
        lacking = next((part for part in parts if part.verdict == NONE), None)
        rules = list(dict.fromkeys(part.rule for part in parts if part.rule))
        rules += [rule for rule in dict.fromkeys(self.path_rules) if rule not in rules]
        if self.moves > 1:
            self.refused = True
            verdict = Verdict(NONE, "", "it has more than one cd, which no rule grants")
        elif lacking:
            verdict = Verdict(NONE, "", f"{clipped(lacking.text or 'for')} {lacking.note}")
        elif obstacle:
            verdict = Verdict(NONE, "", f"it has {obstacle}, {self.only_exact}")
        elif rules:
            others = f", with {', '.join(rules[1:])}" if rules[1:] else ""
            reason = f"every part is granted or only looks{others}"
            verdict = Verdict(ALLOW, rules[0], reason if parts[1:] or others else "it matches")
            verdict.rules = rules
        else:
            looks = any(command.words for command in self.survey.script.commands)
            verdict = Verdict(NONE, "", "it only looks, so it needs no rule", harmless=looks)
        verdict.parts = parts
        return verdict

    def _part(self, command: Command, accesses: list[Access]) -> Part:
        needs = [self.files.rules_for(each) for each in accesses]
        path_rules = [rule for rules, _ in needs for rule in rules]
        self.path_rules += path_rules
        if refusal := self._refusal(command) or next((why for _, why in needs if why), ""):
            self.refused = True
        if obstacle := plain.obstacle_in_command(command):
            return Part(command.source, NONE, note=f"has {obstacle}, {self.only_exact}")
        rule, note = self._command_rule(command) if command.words else self._assignment(command)
        if refusal or not (rule or note == READ_ONLY):
            return Part(command.source, NONE, note=note if note == NO_RULE else refusal or note)
        if command.words and not rule:
            self.only_looks.add(command)
        rule = rule or "".join(path_rules[:1])
        return Part(command.source, ALLOW, rule, "" if rule else note)

    def _refusal(self, command: Command) -> str:
        for run in self.survey.runs_of(command):
            if run.program in ("cp", "mv") and any(each.startswith("-") for each in run.argv[1:]):
                return "has options that can move its target, which no pattern grants"
            writes = run.program in WRITERS and self.files.leaves
            if writes or (run.program == "sed" and self.moves and not is_read_only(run.argv)):
                return "may write after a cd, which no pattern grants"
            if run.program == "git" and (self.files.leaves or self.files.plants_git_files):
                return (
                    "runs git where another repository's hooks could run, which no pattern grants"
                )
            if run.program in ("cd", "pushd") and (
                len(run.argv) != 2 or not run.argv[1] or _is_option(run.argv[1])
            ):
                return "changes folder in a way that no pattern grants"
            if run.program in ("rm", "mv", "cp", "rmdir") and "" in run.argv:
                return "has an empty operand"
        return ""

    def _assignment(self, command: Command) -> tuple[str, str]:
        names = [command.loop[0]] if command.loop else [name for name, _ in command.assignments]
        if command.in_pipeline:
            return "", f"sets a variable in a pipeline, {self.only_exact}"
        if any(map(prefixes.steers_later_commands, names)):
            return "", f"sets a variable that changes what later commands do, {self.only_exact}"
        return "", READ_ONLY

    def _command_rule(self, command: Command) -> tuple[str, str]:
        """The rule that grants a command, or else READ_ONLY, or else why there is none."""
        words = [command.words[0].literal() or "", *(word.raw for word in command.words[1:])]
        runs = self.survey.runs_of(command)
        if not runs or not _is_plain_program(words[0]):
            return "", NO_RULE
        layers = prefixes.layers(words)
        if not _is_plain_program(layers[-1][0]):
            return "", NO_RULE
        wrappers = [layer[0] for layer in layers[:-1]]
        argv = runs[0].argv[len(words) - len(layers[-1]) :] or runs[0].argv
        dynamic = any(map(plain.is_dynamic, command.words))
        if runs_anything(argv, dynamic) or (
            "xargs" in wrappers and runs_anything(["xargs", *argv], dynamic)
        ):
            return "", f"can run more than it shows, {self.only_exact}"
        if runs[1:] and "\\\n" in command.source:
            return "", f"has a line continuation behind a wrapper, {self.only_exact}"
        if "xargs" in wrappers and argv[0] == "git" and any(" " in each for each in argv):
            return "", f"gives git a word with a space behind xargs, {self.only_exact}"
        if "xargs" in wrappers and self._feeds_checked_paths(argv):
            layers = layers[: wrappers.index("xargs") + 1]  # only a rule for xargs grants it
        if dynamic and argv[0] in PATH_CHECKED and argv[0] != "git":
            return "", f"has an argument that is worked out when it runs, {self.only_exact}"
        if command.assignments and argv[0] in SET_VARIABLES:
            return "", f"sets variables in two ways at once, {self.only_exact}"
        harmless = all(prefixes.is_harmless_assignment(*each) for each in command.assignments)
        as_written = " ".join([word.raw for _, word in command.assignments] + words)
        # An exact rule also matches the spaces between words, and nothing that xargs may add.
        exact_too = (
            not any(gap in command.source for gap in ("  ", "\t", "\\\n"))
            and "xargs" not in wrappers
        )
        fed = "".join(
            f" <<< {each.target.raw}" for each in command.redirects if each.operator == "<<<"
        )
        for text in dict.fromkeys([as_written, *(map(" ".join, layers) if harmless else ())]):
            if rule := self._pattern_rule(text + fed, exact_too, "xargs" in wrappers):
                return rule, ""
        transparent = (
            harmless and not dynamic and all(each in ("timeout", "command") for each in wrappers)
        )
        return "", READ_ONLY if transparent and is_read_only(argv) else NO_RULE

    def _feeds_checked_paths(self, argv: list[str]) -> bool:
        """Whether Claude Code would want to check the names that xargs adds, and cannot."""
        is_git = argv[0] == "git"
        if argv[0] not in PATH_CHECKED or (is_git and argv[1:2] not in ([], ["diff"], ["grep"])):
            return False
        context = self.context
        lists = context.deny + context.ask + context.vendor
        return argv[0] in (*WRITERS, "tee", "sed") or any("Read" in each.paths for each in lists)

    def _pattern_rule(self, text: str, exact_too: bool, open_ended: bool) -> str:
        """More words may follow an `open_ended` command, so only a rule's last `*` covers it."""
        program = text.partition(" ")[0].rpartition("/")[2].lower()
        for rules in self.context.allow:
            for key in (program, ANY_PROGRAM):
                for rule, alternatives, _ in rules.commands.get(key, ()):
                    exact = len(alternatives) == len(alternatives[0]) == 1
                    if open_ended and any(any(each[1:]) for each in alternatives):
                        continue
                    if (exact_too or not exact) and match_any(alternatives, text):
                        return rule
        return ""

    def _exact_rule(self, text: str) -> str:
        wanted = ((text,),)
        for rules in self.context.allow:
            for group in rules.commands.values():
                for rule in group:
                    if rule[1] == wanted:
                        return rule[0]
        return ""


def _is_option(word: str) -> bool:
    return word.startswith("-") and word != "-"


def _is_plain_program(name: str) -> bool:
    return name in ("[", "[[") or (bool(name) and all(c.isalnum() or c in "._/+-:@~" for c in name))
