"""Whether every part of a shell command is granted, or is known to stay inside the worktree."""

import re
from collections.abc import Iterator

from devplane.actors.shared.driven.effects import Effects, OutsideError, UnprovenError
from devplane.actors.shared.driven.finding import Find
from devplane.actors.shared.driven.granted import by_rule, require_arguments_inside
from devplane.actors.shared.driven.options import Options
from devplane.actors.shared.driven.places import Patience, Place
from devplane.actors.shared.driven.programs import checked_effects, unwrapped
from devplane.actors.shared.driven.words import Variables, readings
from devplane.hookclient.engine.model import ALLOW, NONE, Call, Context, Part, Verdict, clipped
from devplane.hookclient.engine.paths import join, normalise
from devplane.hookclient.engine.shell.expand import UNKNOWN, Glob
from devplane.hookclient.engine.shell.plain import MAX_GRANTABLE
from devplane.hookclient.engine.shell.prefixes import is_harmless_assignment, steers_later_commands
from devplane.hookclient.engine.shell.runs import DECLARATIONS, MAX_DIRECTORIES, Survey
from devplane.hookclient.engine.shell.syntax import (
    NESTED_EXTRA,
    TEXT,
    Command,
    Piece,
    Redirect,
    Word,
)

ONLY_LOOKS, ACCEPT_EDITS = "builtin:only-looks", "builtin:accept-edits"
CONSTRUCTS = {
    "a condition",
    "a loop",
    "a subshell",
    NESTED_EXTRA,
    "a group",
    "a process substitution",
    "an unquoted here-document",
    "a comment after &&",
}
QUIETENS = ("GIT_EDITOR=true", "GIT_PAGER=cat", "PAGER=cat")
# Even when granted, they change what the other parts mean.
STEERS = (*DECLARATIONS, *"cd pushd popd read unset set getopts printf ln".split())
# With these options they pass on whole lines of their input, and nothing else.
PASS_LINES = {"head": "-# -n=", "tail": "-# -n=", "sort": "-r -u", "grep": "-v -i -E -F"}
WRITES_TO, READS_FROM = (">", ">>", "&>", "&>>"), ("<",)
MAX_CHECKS = 1_000


class Script:
    """Each part is checked in every folder that a `cd` before it may have led to."""

    def __init__(self, call: Call, context: Context, worktree: str, accept_edits: bool) -> None:
        disk = Patience(context.disk)
        self.call, self.accept_edits = call, accept_edits
        self.survey = Survey(call.text("command"), context, disk)
        self.places = [Place(context.cwd, worktree, context, disk)]
        self.variables: Variables = {"HOME": [context.home], "?": ["0"]}
        self.effects: list[tuple[Command, Effects]] = []
        self.rules: list[str] = []
        self.exported: list[str] = []  # variables that a granted program might be given
        self.checks = 0
        self.reads_outside = False  # by a link that the engine does not follow

    def verdict(self) -> Verdict:
        try:
            self._require_readable()
            parts = [self._part(command) for command in self.survey.script.commands]
            if lacking := next((part for part in parts if part.verdict == NONE), None):
                verdict = Verdict(NONE, "", f"{clipped(lacking.text or 'for')} {lacking.note}")
                verdict.parts = parts
                return verdict
            self._require_independent()
        except UnprovenError as error:
            return Verdict(NONE, "", f"it {error}")
        if any(effects.edits for _, effects in self.effects):
            why = "it changes only the worktree, and the work was started with --accept-edits"
            return Verdict(ALLOW, ACCEPT_EDITS, why)
        if self.rules:
            return Verdict(ALLOW, self.rules[0], "every part is granted or only looks")
        return Verdict(ALLOW, ONLY_LOOKS, "it changes nothing and stays inside the worktree")

    def _require_readable(self) -> None:
        script, text = self.survey.script, self.survey.text
        if script.error or not script.commands:
            raise UnprovenError("does not parse" if script.error else "holds no command")
        if unusual := script.constructs - CONSTRUCTS:
            raise UnprovenError(f"has {min(unusual)}")
        if any((char < " " and char not in "\n\t") or char in "\ufffe\uffff" for char in text):
            raise UnprovenError("has an invisible character")
        if sum(len(each.source) for each in script.commands) > MAX_GRANTABLE:
            raise UnprovenError(f"has more than {MAX_GRANTABLE:,} characters")
        self.places[0].check(Effects(lists=["."]))
        self.places[0].require_grantable(self.call.tool, **self.call.input)

    def _require_independent(self) -> None:
        """Paths were checked before anything ran, so no part may change what another's lead to."""
        repeats = "a loop" in self.survey.script.constructs
        editors = {command for command, effects in self.effects if effects.edits}
        writers = {command for command, does in self.effects if does.writes or does.reshapes}
        if editors and repeats:
            raise UnprovenError("changes files in a loop")
        if any(writers - {command} for command, does in self.effects if does.looks_ahead):
            raise UnprovenError("changes files that another of its parts depends on")
        named = (does.reads if does.is_git else does.paths for _, does in self.effects)
        if any(effects.reshapes for _, effects in self.effects) and any(named):
            raise UnprovenError("names a file that its git command may turn into a link")
        if self.rules and self.exported:
            raise UnprovenError(f"sets {self.exported[0]}, which a granted program may be given")

    def _part(self, command: Command) -> Part:
        try:
            for place in list(self.places):
                for redirect in command.redirects:
                    self._redirect(redirect, command, place)
                for argv in self._readings(command.words, place) if command.words else ():
                    self._run(argv, command, place)
            if not command.words:
                self._assign(command)
        except UnprovenError as error:
            return Part(command.source, NONE, note=str(error))
        return Part(command.source, ALLOW)

    def _readings(self, words: list[Word], place: Place) -> Iterator[list[str]]:
        for argv in readings(words, self.variables | {"PWD": [place.folder]}):
            self.checks += 1
            if self.checks > MAX_CHECKS:
                raise UnprovenError("can be read in too many ways")
            yield argv

    def _note(self, command: Command, effects: Effects) -> None:
        if effects.edits and not self.accept_edits:
            raise UnprovenError("makes a change, which needs a rule or --accept-edits")
        self.effects.append((command, effects))

    def _redirect(self, redirect: Redirect, command: Command, place: Place) -> None:
        if redirect.descriptor not in ("", "0", "1", "2"):
            raise UnprovenError("opens a descriptor of its own")
        if redirect.operator.startswith("<<"):
            if (redirect.body or redirect.target).literal() is None:
                raise UnprovenError("is given text that is worked out when it runs")
        elif not redirect.duplicates():
            if redirect.operator not in WRITES_TO + READS_FROM:
                raise UnprovenError(f"has the redirection {redirect.operator}")
            for paths in self._readings([redirect.target], place):
                if len(paths) != 1 or isinstance(paths[0], Glob) or paths[0][:1] == "!":
                    raise UnprovenError("does not name one file to redirect to")
                if paths != ["/dev/null"]:
                    reads = redirect.operator in READS_FROM
                    effects = Effects(reads=paths) if reads else Effects(writes=paths)
                    place.check(effects)
                    self._note(command, effects)

    def _assign(self, command: Command) -> None:
        if command.loop:
            name, words = command.loop
            values = [value for place in self.places for value in self._listed(words, place)]
            self._note(command, Effects(looks_ahead=True))
            text = self.survey.text
            after = text[text.find("done", words[-1].start if words else 0) :]
            self._remember(
                name,
                values,
                bool(words) and not re.search(rf"\$[{{\\\n]*{re.escape(name)}\b", after),
            )
        for name, word in command.assignments:
            if "~" in word.raw or not word.raw.startswith(f"{name}="):
                raise UnprovenError("has an assignment that is not plain")
            whole = Word("", [Piece(p.kind, p.text, True, p.commands) for p in word.pieces])
            texts = [each[0] for place in self.places for each in self._readings([whole], place)]
            is_certain = not (
                command.conditional or command.subshell or command.in_pipeline or command.redirects
            )
            self._remember(name, [each.partition("=")[2] for each in texts], is_certain)

    def _listed(self, words: list[Word], place: Place) -> Iterator[str]:
        for argv in self._readings(words, place):
            for each in argv:
                yield from (isinstance(each, Glob) and place.matches(each.pattern)) or [str(each)]

    def _remember(self, name: str, values: list[str], is_certain: bool) -> None:
        """Once only, so that a loop cannot carry a later value to an earlier part."""
        if name in self.variables:
            raise UnprovenError(f"sets {name} a second time")
        if steers_later_commands(name) or name in ("_", "argv"):
            raise UnprovenError(f"sets {name}, which may change what later commands do")
        if not name.islower():  # as the environment's own are
            self.exported.append(name)
        self.variables[name] = list(dict.fromkeys(values)) if is_certain and values else [UNKNOWN]

    def _run(self, argv: list[str], command: Command, place: Place) -> None:
        if not argv or command.words[0].literal() is None:
            raise UnprovenError("has a program that is worked out when it runs")
        if argv[0] == "cd" and not command.assignments:
            return self._enter(argv[1:], command, place)
        try:
            for name, word in command.assignments:
                if not is_harmless_assignment(name, word) and word.raw not in QUIETENS:
                    raise UnprovenError(f"sets {name}, which is not known to be safe")
            self._note(command, checked_effects(argv, place, self._source(command, place)))
        except UnprovenError as error:
            verdict = self._by_rule(command, place)
            if verdict.harmless and isinstance(error, OutsideError):
                self.reads_outside = True
            if self.reads_outside or not (verdict.verdict == ALLOW or verdict.harmless):
                raise

    def _enter(self, arguments: list[str], command: Command, place: Place) -> None:
        folder = "".join(arguments)
        is_plain = (
            len(arguments) == 1 and folder[:1] not in "-+" and not isinstance(arguments[0], Glob)
        )
        if not is_plain or "a loop" in self.survey.script.constructs:
            raise UnprovenError("does not name one folder to change to")
        effects = Effects(lists=[] if folder == place.top else [folder])
        place.check(effects)
        self._note(command, effects)
        # The shell folds `link/..` away, unless that leads nowhere.
        for target in (normalise(join(place.folder, folder)), place.real(folder)):
            if all(target != each.folder for each in self.places):
                self.places.append(Place(target, place.top, place.context, place.disk))
        if len(self.places) > MAX_DIRECTORIES:
            raise UnprovenError(f"may run in more than {MAX_DIRECTORIES} folders")

    def _source(self, command: Command, place: Place) -> Find | None:
        """The `find` whose results, or some of them, are all that reaches xargs."""
        if command.words[0].raw != "xargs" or "|&" in self.survey.text:
            return None
        while command.upstream and all(map(_keeps_streams, command.redirects)):
            command = command.upstream
            found = list(self._readings(command.words, place))
            if len(found) != 1 or not found[0] or any(isinstance(a, Glob) for a in found[0]):
                return None
            program, *arguments = unwrapped(found[0])
            if program == "find" and all(map(_keeps_streams, command.redirects)):
                return None if (find := Find(arguments)).runs else find
            if program not in PASS_LINES:
                return None
            if len(Options(arguments, PASS_LINES[program]).operands) != (program == "grep"):
                return None
        return None

    def _by_rule(self, command: Command, place: Place) -> Verdict:
        runs = self.survey.runs_of(command)
        words = [word for _, word in command.assignments] + command.words
        is_fed = any("<" in each.operator for each in command.redirects)
        is_literal = all(piece.kind == TEXT for word in words for piece in word.pieces)
        if is_fed or not is_literal or any(run.program in STEERS for run in runs):
            return Verdict(NONE, "", "")
        if runs_git := any(run.program == "git" for run in runs):
            place.require_own_repository()
        verdict = by_rule(" ".join(word.raw for word in words), place)
        if verdict.verdict == ALLOW:
            for run in runs:
                require_arguments_inside(run.argv, verdict.rules, place)
            self.rules += verdict.rules
        if verdict.harmless or (runs_git and not place.is_top(".")):
            self._note(command, Effects(looks_ahead=True))
        return verdict


def _keeps_streams(redirect: Redirect) -> bool:
    return (redirect.descriptor, redirect.operator, redirect.target.raw) == ("2", ">", "/dev/null")
