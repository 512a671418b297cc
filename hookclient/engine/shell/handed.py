"""The files that a program is handed, and what it might do to them.

A program that is not known here or in `operands` may read or change any file that it is given,
and all that is in a folder.
"""

from devplane.hookclient.engine.model import DIRECTORY, FILE
from devplane.hookclient.engine.paths import MAX_PATH, Resolver, basename, join
from devplane.hookclient.engine.shell import operands
from devplane.hookclient.engine.shell.expand import UNKNOWN, Glob
from devplane.hookclient.engine.shell.options import GIT_GLOBAL_VALUED, Arguments
from devplane.hookclient.engine.shell.runs import Run, Survey
from devplane.hookclient.engine.shell.shape import INTERPRETERS
from devplane.hookclient.engine.shell.wrappers import SHELLS, TARS, WRAPPERS
from devplane.hookclient.engine.touch import READ, WRITE, Touch, Tree, alternatives

# They open no file's contents, or `operands` and `wrappers` know all that they open.
HARMLESS = frozenset(
    "du df realpath readlink basename dirname which whereis type pwd popd sleep seq id uname man "
    "lsof fd fdfind exit return set unset shift wait read local declare trap watch find zip "
    "parallel".split()
)
# `operands` knows what they usually do, but they can do more.
OPEN_ENDED = frozenset("openssl sqlite3 xxd open code perl ruby yq ed ex".split())
SCRIPTED = ("awk", "gawk", "mawk", "nawk", "sed", "gsed", "sqlite3", "osascript", "lua", "rscript")
SCRIPTS = "js jsx mjs cjs ts tsx mts cts vue svelte astro"
# Each opens only files with these endings in a folder, and changes them only when told to.
CHECKERS = {
    **dict.fromkeys(["ruff", "black"], "py pyi ipynb"),
    **dict.fromkeys("isort flake8 pylint mypy pyright yapf".split(), "py pyi"),
    **dict.fromkeys(["eslint", "oxlint", "tsc"], SCRIPTS),
    **dict.fromkeys(
        ["prettier", "biome"], f"{SCRIPTS} json jsonc json5 css scss less html md mdx yaml yml"
    ),
    **dict.fromkeys(["go", "gofmt", "goimports", "golangci-lint", "staticcheck"], "go"),
    **dict.fromkeys(["cargo", "rustfmt"], "rs"),
    "rubocop": "rb rake",
    "shellcheck": "sh",
}
FORMATTERS = ("black", "isort", "rustfmt")  # they need no telling
WRITES = frozenset(
    "fmt format fix generate --fix --fix-only --write --apply --add-noqa --in-place -w -i -a -A "
    "--autocorrect --autocorrect-all -u --update --updateSnapshot --snapshot-update".split()
)
ONLY_CHECKS = frozenset(["--check", "--check-only", "--diff"])
# They run or build what they are given, and go through a folder only for tests and sources.
RUNNERS = frozenset(
    "pytest py.test unittest jest vitest mocha rspec phpunit playwright pip pip3 make cmake ctest "
    "ninja mvn mvnw gradle gradlew dotnet py_compile".split()
)
PACKAGERS = ("npm", "pnpm", "yarn", "bun", "deno", "uv")
CHECKING_SCRIPTS = ("test", "lint", "check", "typecheck", "build", "pip")
# Their plain words are subcommands, scripts and services, even if a folder has the same name.
SPOKEN_TO = frozenset(
    [
        *PACKAGERS,
        *"make just task cargo go mvn mvnw gradle gradlew dotnet docker podman docker-compose gh "
        "kubectl helm terraform poetry rake mix turbo nx next vite".split(),
    ]
)
OUTPUTS = ("out", "junit", "log", "report", "temp", "dir", "profile", "target")
PROSE = frozenset("-m -t -b --message --title --body --description --notes --comment".split())
NOT_IN_NAMES = {ord(char): " " for char in "'\"`()[]{}<>,;:=|&\\$*!?#%+\0"}


class Place:
    """Tells which words are paths, by what is in the folder where a program runs."""

    def __init__(self, directory: str, disk: Resolver) -> None:
        self.directory, self.disk = directory, disk

    def kind(self, name: str) -> str:
        return self.disk.kind(self.disk.real(join(self.directory, name)))

    def named(self, access: str, words: list[str], tree: Tree | None) -> list[Touch]:
        found = []
        for name in dict.fromkeys(name for word in words for name in _names_in(word)):
            if "*" in name and tree and not isinstance(name, Glob) and " " not in name:
                matching = Tree(include=alternatives(name))  # the program expands it itself
                matching.skips_root = True
                found.append(Touch(access, ".", matching))
            elif isinstance(name, Glob) or _looks_like_path(name) or self.kind(name):
                found.append(Touch(access, name, tree))
        return found

    def in_phrases(self, arguments: list[str]) -> list[Touch]:
        """An argument of several words may be a command line, as in `nodemon -x 'cat .env'`."""
        pairs = zip(["", *arguments], arguments, strict=False)
        phrases = [
            each
            for before, each in pairs
            if " " in each and before not in PROSE and each.partition("=")[0] not in PROSE
        ]
        names = dict.fromkeys(words_in(" ".join(phrases)))
        return [
            Touch(WRITE, name)
            for name in names
            if len(name) <= MAX_PATH // 2 and _looks_like_path(name) and self.kind(name) == FILE
        ]

    def in_code(self, code: str) -> list[Touch]:
        """Most words are variables, so it takes two signs of three: a dot, quotes, being there."""
        found = []
        for word in dict.fromkeys(words_in(code)):
            if len(word) > MAX_PATH // 2 or not word.strip("./"):
                continue
            is_quoted = f"'{word}'" in code or f'"{word}"' in code
            signs = ("." in word) + is_quoted
            if "/" in word or signs == 2 or (signs and self.kind(word)):
                found.append(Touch(WRITE, word))
        return found


def _looks_like_path(name: str) -> bool:
    return ("/" in name or "." in name) and " " not in name and "\n" not in name


def _names_in(word: str) -> list[str]:
    """As in `--config=A`, `-fA`, `@A`, `A,B`, `A:/mount` and Go's `A/...`."""
    if isinstance(word, Glob) and word[0] != "-":
        return [word]
    names = [word] if word[:1] != "-" else [] if word[1:2] == "-" else [word[2:]]
    names += word.split("=", 1)[1:]
    if " " not in word and "{" not in word:
        names += word.replace("=", ",").replace(":", ",").split(",")[word[:1] == "-" :]
    names = [each.removeprefix("@").removesuffix("...") for each in names]
    return [each for each in names if 0 < len(each) <= MAX_PATH // 2 and each[0] != UNKNOWN]


def words_in(code: str) -> list[str]:
    return code.translate(NOT_IN_NAMES).split()


def code_of(run: Run, survey: Survey) -> str:
    """The text of a program in another language, where the command holds it."""
    program, arguments = run.program.lower(), run.argv[1:]
    if program in SCRIPTED:
        # Without quotes or a bar, an awk program names no file, and a sed script needs an `e`.
        scripts = [each for each in arguments if " " in each or '"' in each]
        is_sed = program.endswith("sed")
        return " ".join(e for e in scripts if not is_sed or e.endswith("e") or e.startswith("e "))
    if not program.startswith(INTERPRETERS):
        return ""
    parsed = Arguments(arguments, "-c -e -E -p -r -m --eval --print", in_order=True)
    inline = parsed.values("-c -e -E -p -r --eval --print")
    if parsed.has("-p") or parsed.operands[:1] == ["eval"]:  # as in `perl -pe` and `deno eval`
        inline = arguments
    is_fed = not (inline or parsed.has("-m")) and parsed.operands[:1] in ([], ["-"])
    return " ".join(survey.expander.input(run.command) if is_fed else inline)


def git_directory(arguments: list[str]) -> str:
    folder = "."
    for step in Arguments(arguments, GIT_GLOBAL_VALUED, in_order=True).values("-C"):
        folder = join(folder, step)
    return folder


def touches(program: str, arguments: list[str], place: Place) -> list[Touch]:
    if program == "git":
        from devplane.hookclient.engine.shell import gitreach

        folder = git_directory(arguments)
        inner = Place(join(place.directory, folder), place.disk)
        found, others = gitreach.possible_touches(arguments)
        found += inner.named(WRITE, others, Tree())
        for touch in found:
            touch.path = touch.path if folder == "." else join(folder, touch.path)
        return found
    if program in (*TARS, "unzip", "patch", "cp", "rsync"):
        return [Touch(WRITE, each, Tree()) for each in _filled_folders(program, arguments)]
    if program in WRAPPERS:
        return place.named(WRITE, [each for each in arguments if "PATH=" not in each], None)
    is_known = operands.knows(program) and program not in OPEN_ENDED
    if is_known or program in HARMLESS or program in SHELLS:
        return []
    if program.startswith(INTERPRETERS) and program not in PACKAGERS:
        return _interpreted(arguments, place)
    return _of_tool(program, arguments, place)


def _interpreted(arguments: list[str], place: Place) -> list[Touch]:
    if "-m" in arguments[:3] and arguments[-1] != "-m":
        module, *rest = arguments[arguments.index("-m") + 1 :]
        return _of_tool(module, rest, place)
    parsed = Arguments(arguments, "-c -e -E --eval", in_order=True)
    script = [] if parsed.has("-c -e -E --eval --test") else parsed.operands[:1]
    given = [value for name, value in parsed.options if name[1] == "-" and name != "--eval"]
    if parsed.has("--test"):
        script = parsed.operands
    found = place.named(READ, script, None) + place.in_phrases(parsed.operands)
    return found + place.named(WRITE, given + parsed.operands[len(script) :], Tree())


def _of_tool(program: str, arguments: list[str], place: Place) -> list[Touch]:
    script = next((each for each in arguments if each[:1] != "-" and each != "run"), "")
    if program in ("pnpm", "yarn", "bun") and (script in CHECKERS or script in RUNNERS):
        return _of_tool(script, arguments[arguments.index(script) + 1 :], place)
    words = arguments
    if program in SPOKEN_TO:
        end = arguments.index("--") if "--" in arguments else len(arguments)
        words = [each for each in arguments[:end] if not _is_subcommand(each, place)]
        words += arguments[end:]
    writes = program in FORMATTERS or not WRITES.isdisjoint(arguments)
    writes = writes and ONLY_CHECKS.isdisjoint(arguments)
    runs = program in RUNNERS or (program in PACKAGERS and script.startswith(CHECKING_SCRIPTS))
    if program not in CHECKERS and not (runs and (not writes or "fix" not in " ".join(arguments))):
        return place.named(WRITE, words, Tree()) + place.in_phrases(words)
    outputs = [each for each in words if each[:1] == "-" and "=" in each]
    outputs += [each for at, each in enumerate(words[1:]) if _is_output(words[at])]
    tree = None
    if program in CHECKERS:
        tree = Tree(
            [f"*.{each}" for each in CHECKERS[program].split()], ["node_modules/", ".venv/"]
        )
        tree.skips_ignored = True
    found = place.named(WRITE if writes else READ, words, tree)
    if tree and writes and not found:  # as in `cargo fmt`
        found = [Touch(WRITE, ".", tree)]
    return found + place.named(WRITE, outputs, None)


def _is_subcommand(word: str, place: Place) -> bool:
    is_plain = word[:1] != "-" and word.replace("-", "").replace(":", "").isalnum()
    return is_plain and place.kind(word) in ("", DIRECTORY)


def _is_output(option: str) -> bool:
    is_option = option[:1] == "-" and "=" not in option
    return option == "-o" or (is_option and any(each in option.lower() for each in OUTPUTS))


def _filled_folders(program: str, arguments: list[str]) -> list[str]:
    """Where a whole archive, patch or folder lands, over whatever is there."""
    if program in ("cp", "rsync"):
        parsed = Arguments(arguments, operands.COPIERS[program])
        targets = parsed.values("-t --target-directory") or parsed.operands[-1:]
        merges = parsed.has("-T --no-target-directory")
        return [
            join(target, "" if merges or each.endswith("/") else basename(each))
            for target in filter(
                None, targets if parsed.has("-r -R -a --recursive --archive") else ()
            )
            for each in parsed.operands[: None if parsed.values("-t") else -1]
        ]
    if program == "patch":
        parsed = Arguments(arguments, "-p -i -d --input --directory")
        is_whole = not parsed.operands and not parsed.has("--dry-run")
        return (parsed.values("-d --directory") or ["."]) if is_whole else []
    from devplane.hookclient.engine.shell.archives import unpacked_into

    return unpacked_into(program, arguments)
