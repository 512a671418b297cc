"""Everything that a command would run, seen through wrappers and nested shells."""

from devplane.hookclient.engine.model import Context, TooComplexError
from devplane.hookclient.engine.paths import Resolver, join, normalise
from devplane.hookclient.engine.shell.expand import UNKNOWN, UNKNOWN_WORDS, Expander
from devplane.hookclient.engine.shell.lexer import Budget
from devplane.hookclient.engine.shell.options import GIT_GLOBAL_VALUED, Arguments, program_name
from devplane.hookclient.engine.shell.parser import parse
from devplane.hookclient.engine.shell.syntax import Command, Script, is_name
from devplane.hookclient.engine.shell.wrappers import (
    FIND_ACTIONS,
    TARS,
    XARGS_VALUED,
    Inner,
    unwrap,
)

MAX_COMMAND = 1_000_000
MAX_DIRECTORIES = 16
DECLARATIONS = ("export", "declare", "typeset", "local", "readonly")
GIT_COMMON = "status diff log show add commit push pull fetch branch checkout switch stash".split()
# They hand on lines without choosing among them by name, as grep does.
PASSERS = ("sort", "uniq", "head", "tail", "tac", "shuf", "tee", "cat", "tr")


class Run:
    """One program with its arguments. A wrapper and what it wraps are a run each."""

    def __init__(self, argv: list[str], directories: list[str], command: Command) -> None:
        self.argv, self.directories, self.command = argv, directories, command
        self.program = program_name(argv[0]) if argv else ""
        self.is_fed = False  # whether xargs or find adds to its arguments
        self.found_by: Run | None = None  # the `find` whose results are its operands


class Whereabouts:
    """The folders that a shell may be in. A `cd` that may not happen leaves the old ones open."""

    def __init__(self, directories: list[str]) -> None:
        self.directories = directories
        self.visited = list(directories)
        self._skipped: list[str] = []
        self._chain = -1

    def enter(self, command: Command) -> list[str]:
        if command.chain != self._chain:
            self.directories = list(dict.fromkeys(self.directories + self._skipped))
            self._skipped, self._chain = [], command.chain
        if len(self.directories) > MAX_DIRECTORIES:
            raise TooComplexError(f"the command may run in more than {MAX_DIRECTORIES} folders")
        return self.directories

    def move(self, targets: list[str], certain: bool) -> None:
        if not certain:
            self._skipped += self.directories
        self.directories = list(dict.fromkeys(targets))
        self.visited = list(dict.fromkeys(self.visited + targets))[-MAX_DIRECTORIES:]


class Survey:
    """A command, parsed once, with all that it runs and all that it hides."""

    def __init__(self, text: str, context: Context, disk: Resolver) -> None:
        if len(text) > MAX_COMMAND:
            raise TooComplexError(f"the command is longer than {MAX_COMMAND:,} characters")
        self.text, self.disk, self.home = text, disk, context.home
        self._expanding: list[str] = []  # git's aliases
        self.budget = Budget()
        known = {"HOME": context.home, "PWD": context.cwd, "DEVPLANE_HOME": context.state}
        variables = {name: [value] for name, value in {**known, "IFS": " "}.items()}
        self.expander = Expander(variables, self.budget)
        self.runs: list[Run] = []
        self.redirections: list[tuple[str, str, Run]] = []  # operator, target, where
        self.hidden: list[Command] = []  # commands that run shell text which cannot be read
        self.scripts: list[Script] = []
        self._by_command: dict[Command, list[Run]] = {}
        self.script = self._read(text.replace("\0", ""), Whereabouts([context.cwd]))

    def runs_of(self, command: Command) -> list[Run]:
        return self._by_command.get(command, [])

    def _read(self, text: str, start: Whereabouts) -> Script:
        script = parse(text, self.budget)
        self.scripts.append(script)
        if script.constructs & {"a loop", "a function"}:
            for command in script.commands:  # a later assignment can reach an earlier command
                self._note_variables(command)
        shells: dict[tuple[int, ...], Whereabouts] = {(): start}
        for command in script.commands:
            if command.subshell not in shells:
                depth = len(command.subshell)
                while command.subshell[:depth] not in shells:
                    depth -= 1
                shells[command.subshell] = Whereabouts(
                    shells[command.subshell[:depth]].enter(command)
                )
            self._visit(command, shells[command.subshell])
        return script

    def _note_variables(self, command: Command) -> None:
        expander = self.expander
        for name, word in command.assignments:
            expander.assign_word(name, word)
        if command.loop:
            name, words = command.loop
            values = [value for reading in expander.arguments(words) for value in reading]
            expander.assign(name, values or [UNKNOWN])
        program = command.words[0].raw if command.words else ""
        for word in command.words[1:]:
            name, equals, _ = word.raw.partition("=")
            if program in DECLARATIONS and equals and is_name(name):
                expander.assign_word(name, word)
            elif program in ("read", "printf", "mapfile") and name in expander.variables:
                expander.assign(name, [UNKNOWN])

    def _visit(self, command: Command, where: Whereabouts) -> None:
        directories = where.enter(command)
        self.expander.variables["PWD"] = directories
        self._note_variables(command)
        place = Run([], directories, command)
        for redirect in command.redirects:
            if not redirect.operator.startswith("<<") and not redirect.duplicates():
                for reading in self.expander.readings(redirect.target):
                    self.redirections += [(redirect.operator, each, place) for each in reading]
        for argv in self.expander.arguments(command.words):
            if argv:
                self._add(Run(argv, directories, command), where)

    def _add(self, run: Run, where: Whereabouts) -> None:
        self.runs.append(run)
        self._by_command.setdefault(run.command, []).append(run)
        program, arguments = run.program.lower(), run.argv[1:]  # macOS runs `SUDO` as sudo
        if run.program in ("cd", "pushd", "popd"):
            self._change_directory(run, where)
        elif program in ("xargs", "parallel"):
            self._add_xargs(run, where)
        elif program == "find":
            self._add_find_actions(run, where)
        elif program in TARS and any(each.endswith("-") for each in arguments):  # as in `-T -`
            run.found_by = run.found_by or self._finder(run.command)
        else:
            for inner in unwrap(program, arguments):
                self._add_wrapped(inner, run, where)
            if program == "git":
                self._add_aliases(run, where)

    def _add_aliases(self, run: Run, where: Whereabouts) -> None:
        parsed = Arguments(run.argv[1:], GIT_GLOBAL_VALUED, in_order=True)
        if not parsed.operands or parsed.operands[0] in GIT_COMMON:
            return
        from devplane.hookclient.engine.gitfolder import aliases

        name, *rest = parsed.operands
        if name in self._expanding:  # git refuses a loop, and no alias hides a built-in
            return
        self._expanding.append(name)
        quoted = ["'" + each.replace("'", "'\\''") + "'" for each in rest]
        for directory in run.directories:
            for step in parsed.values("-C"):
                directory = join(directory, step)
            self.budget.spend(10)
            for text in aliases(name, directory, self.home, self.disk):
                script = " ".join([text[1:] if text[:1] == "!" else f"git {text}", *quoted])
                self._add_inner(Inner(script=script, directory=directory), run, where, None)
        self._expanding.pop()

    def _add_wrapped(self, inner: Inner, outer: Run, where: Whereabouts) -> None:
        """What `env NAME=value` sets holds only within the command that it runs."""
        variables = self.expander.variables
        before = {name: variables.get(name) for name in inner.environment}
        for name, value in inner.environment.items():
            self.expander.assign(name, [value])
        self._add_inner(inner, outer, where, outer.found_by)
        for name, values in before.items():
            if values is None:
                del variables[name]
            else:
                variables[name] = values

    def _add_inner(self, inner: Inner, outer: Run, where: Whereabouts, finder: Run | None) -> None:
        directories = outer.directories
        if inner.directory:
            directories = [normalise(join(each, inner.directory)) for each in directories]
        with self.budget:
            self.budget.spend(len(inner.argv) // 8)
            if inner.script or inner.reads_input:
                for number, value in enumerate(inner.argv[:10]):  # sh -c SCRIPT $0 $1 …
                    self.expander.assign(str(number), [value])
                if inner.argv[1:]:
                    self.expander.assign("@", [" ".join(inner.argv[1:])])
                shell = where if outer.program == "eval" else Whereabouts(directories)
                first = len(self.runs)
                self._add_scripts(inner, outer.command, shell)
                for each in self.runs[first:] if finder else ():
                    each.found_by = each.found_by or finder
            elif inner.argv:
                run = Run(inner.argv, directories, outer.command)
                run.found_by = finder
                run.is_fed = outer.is_fed or outer.program in ("xargs", "parallel", "find")
                self._add(run, where)

    def _add_scripts(self, inner: Inner, command: Command, where: Whereabouts) -> None:
        scripts = [inner.script]
        if inner.reads_input:
            piped = [text for word in command.words for text in self.expander.process_output(word)]
            scripts = piped or self.expander.input(command) or [UNKNOWN]
        for text in scripts:
            if not text.strip(UNKNOWN + " \t\n"):
                self.hidden += [command] if UNKNOWN in text else []
                continue
            self.budget.spend(len(text) // 200)
            self._read(text.replace(UNKNOWN, UNKNOWN_WORDS), where)

    def _change_directory(self, run: Run, where: Whereabouts) -> None:
        operands = Arguments(run.argv[1:]).operands or self.expander.variables["HOME"]
        if run.program == "popd" or operands[0] == "-" or UNKNOWN in operands[0]:
            where.move(where.visited, certain=False)
            return
        targets = [normalise(join(each, operands[0])) for each in run.directories]
        exists = all(map(self.disk.is_directory, targets))
        if run.command.in_pipeline:  # the rest of its pipeline does not move with it
            targets += run.directories
        where.move(targets, certain=exists and not run.command.conditional)

    def _add_xargs(self, run: Run, where: Whereabouts) -> None:
        parsed = Arguments(run.argv[1:], XARGS_VALUED + " -j --jobs", in_order=True)
        argv, fed = parsed.operands, " ".join(self.expander.input(run.command)).split()
        if ":::" in argv:
            argv, fed = argv[: argv.index(":::")], argv[argv.index(":::") + 1 :]
        if len(argv) == 1 and " " in argv[0] and run.program == "parallel":
            argv = ["sh", "-c", argv[0]]
        marks = parsed.values("-I -J") or (["{}"] if parsed.has("-i --replace") else [])
        finder = self._finder(run.command)
        if marks and marks[0]:
            lists = [[a.replace(marks[0], value) for a in argv] for value in fed or [UNKNOWN]]
        else:
            lists = [argv, argv + (fed or [UNKNOWN])] if argv else []
        for each in lists:
            self.budget.spend(len(each))
            self._add_inner(Inner(each), run, where, finder)

    def _finder(self, command: Command) -> Run | None:
        """The `find` whose results reach a command's input."""
        while command.upstream:
            command = command.upstream
            runs = self.runs_of(command)
            if finder := next((each for each in runs if each.program == "find"), None):
                return finder
            if not runs or runs[0].program not in PASSERS:
                break
            self.budget.spend()
        return None

    def _add_find_actions(self, run: Run, where: Whereabouts) -> None:
        action: list[str] | None = None
        for argument in [*run.argv[1:], ";"]:
            if action is None:
                action = [] if argument in FIND_ACTIONS else None
            elif argument == ";" or (argument == "+" and action[-1:] == [UNKNOWN]):
                self._add_inner(Inner(action), run, where, run)
                action = None
            else:
                action.append(argument.replace("{}", UNKNOWN))
