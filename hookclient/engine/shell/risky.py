"""Commands that Claude Code does not grant by pattern, because they can do more than they show."""

from devplane.hookclient.engine.shell.expand import Glob
from devplane.hookclient.engine.shell.options import Arguments
from devplane.hookclient.engine.shell.prefixes import steers_later_commands
from devplane.hookclient.engine.shell.runs import DECLARATIONS
from devplane.hookclient.engine.shell.syntax import is_number
from devplane.hookclient.engine.shell.wrappers import FIND_ACTIONS, FIND_OUTPUTS

OPEN_ENDED = (
    "eval source . exec trap alias coproc watch setsid ionice flock enable hash let fc bind shopt "
    "mapfile readarray complete compgen zmodload emulate nocorrect strace taskset chrt script "
    "ltrace unshare nsenter setopt unsetopt"
).split()
# Left over only when their options could not be read.
UNREAD_WRAPPERS = ("timeout", "nice", "time", "stdbuf")
SET_VARIABLES = (*DECLARATIONS, "unset", "read", "getopts")
FIND_EFFECTS = (*FIND_ACTIONS, *FIND_OUTPUTS, "-delete", "-files0-from")
COMPARISONS = ("-eq", "-ne", "-lt", "-le", "-gt", "-ge")
# An argument of these could be a program or an option, so it must be in plain sight.
TAKE_CODE = "env sudo doas xargs awk find sed jq printf test [ [[".split()


def runs_anything(argv: list[str], dynamic: bool) -> bool:
    """`dynamic` says that some argument is only known when it runs."""
    program, arguments = argv[0].rpartition("/")[2], argv[1:]
    if (
        program in OPEN_ENDED
        or (program in UNREAD_WRAPPERS and arguments)
        or (dynamic and program in TAKE_CODE)
    ):
        return True
    if program in TAKE_CODE and any("\n" in each and "#" in each for each in arguments):
        return True  # only a here-document gets a comment line this far
    has_glob = any(isinstance(each, Glob) for each in arguments)
    if program == "sed":
        return has_glob
    if program == "find":
        return has_glob or any(each in FIND_EFFECTS for each in arguments)
    if program in ("awk", "gawk", "mawk", "nawk"):
        parsed = Arguments(arguments, "-F -v", in_order=True)
        script = "".join(parsed.operands[:1]).replace("||", "")
        unknown_option = any(name not in ("-F", "-v") for name, _ in parsed.options)
        return has_glob or unknown_option or any(word in script for word in ("system", "|", "@"))
    if program == "jq":
        reads_more = Arguments(arguments).has(
            "-f -L --from-file --slurpfile --rawfile --library-path --run-tests"
        )
        return reads_more or any(
            word in " ".join(arguments) for word in ("system", "include", "import")
        )
    if program == "env":
        parsed = Arguments(arguments, "-u", in_order=True)
        inner = next((at for at, each in enumerate(parsed.operands) if "=" not in each), None)
        unknown_option = any(name not in ("-i", "-u") for name, _ in parsed.options)
        unknown_option = unknown_option or any(
            each in ("", "-", "--") or "\n" in each for each in arguments
        )
        return unknown_option or (
            inner is not None and runs_anything(parsed.operands[inner:][:50], dynamic)
        )
    if program == "xargs":
        return any(each in ("find", "awk", "jq", *OPEN_ENDED) for each in arguments)
    if program in SET_VARIABLES:
        names = [each.partition("=")[0] for each in arguments if (program, each) != ("read", "-r")]
        return dynamic or any(map(steers_later_commands, names))
    if program in ("test", "[", "[["):  # a comparison evaluates its sides as arithmetic
        sides = [
            arguments[at + step :][:1]
            for at, each in enumerate(arguments)
            if each in COMPARISONS
            for step in (-1, 1)
        ]
        return not all(side and is_number(side[0]) for side in sides) or "-v" in arguments
    return program == "jobs" and "-x" in arguments
