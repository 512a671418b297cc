"""Splitting a program's arguments into options and operands, as getopt does."""


class Arguments:
    """`options` holds (name, value) pairs, with clusters such as `-rf` taken apart."""

    def __init__(self, arguments: list[str], valued: str = "", in_order: bool = False) -> None:
        """`valued` lists the options that take a value. `in_order` stops at the first operand."""
        self.options: list[tuple[str, str]] = []
        self.operands: list[str] = []
        self.options_before: list[int] = []  # how many precede each operand
        takes_value = valued.split()
        at = 0
        while at < len(arguments):
            argument = arguments[at]
            at += 1
            if argument == "--":
                break
            if len(argument) < 2 or argument[0] != "-":
                self.operands.append(argument)
                self.options_before.append(len(self.options))
                if in_order:
                    break
            elif argument[1] == "-" or argument in takes_value:
                name, equals, value = argument.partition("=")
                if name not in takes_value:
                    name = next((each for each in takes_value if shortens(name, each)), name)
                if not equals and name in takes_value and at < len(arguments):
                    value, at = arguments[at], at + 1
                self.options.append((name, value))
            else:
                for index, letter in enumerate(argument[1:], 2):
                    if "-" + letter not in takes_value:
                        self.options.append(("-" + letter, ""))
                        continue
                    value = argument[index:]
                    if not value and at < len(arguments):
                        value, at = arguments[at], at + 1
                    self.options.append(("-" + letter, value))
                    break
        self.operands += arguments[at:]
        self.options_before += [len(self.options)] * (len(arguments) - at)

    def has(self, names: str) -> bool:
        wanted = names.split()
        return any(
            name in wanted or (name in names and any(shortens(name, each) for each in wanted))
            for name, _ in self.options
        )

    def values(self, names: str) -> list[str]:
        wanted = names.split()
        return [value for name, value in self.options if name in wanted]


def shortens(given: str, option: str) -> bool:
    """As `--rec` does `--recursive`. Up to a hyphen, it is more often an option of its own."""
    return len(given) > 3 and option.startswith(given) and option[len(given) :][:1] != "-"


GIT_GLOBAL_VALUED = "-C -c --git-dir --work-tree --namespace --config-env --attr-source"
# By subcommand, since `-f` or `-n` takes a value in one and stands before a file in another.
GIT_VALUED = {
    **dict.fromkeys(
        ["diff", "show", "log", "whatchanged"],
        "-S -G -n -L --author --grep --format --since --output",
    ),
    **dict.fromkeys(["blame", "annotate"], "-L -S"),
    **dict.fromkeys(["add", "cat-file", "archive", "hash-object", "rm", "mv"], ""),
    "grep": "-e -f -A -B -C -m --max-depth --threads",
    "restore": "-s --source",
    "checkout": "-b -B",
    "clean": "-e",
}
GIT_MESSAGES = "-m --message -F --file"


def program_name(argument: str) -> str:
    return argument.rpartition("/")[2]
