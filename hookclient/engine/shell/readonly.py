"""Commands that Claude Code runs without a rule, because they only look.

A command missing here costs a grant; one wrongly here widens a grant. So options are listed
by what is known to be safe.
"""

from devplane.hookclient.engine.shell.expand import Glob
from devplane.hookclient.engine.shell.operands import GREP_VALUED, RG_VALUED, sed_only_prints
from devplane.hookclient.engine.shell.options import Arguments

ANY_ARGUMENTS = frozenset(
    "cat head tail wc stat ls echo cut paste tr column tac rev fold nl comm cmp diff du df id "
    "uname basename dirname realpath readlink strings od hexdump true false sleep which seq "
    "cd".split()
)
NO_ARGUMENTS = frozenset(["pwd", "whoami", "nproc", "uptime", "date", "ps", "tree"])
EXACTLY = (
    ["node", "--version"],
    ["node", "-v"],
    ["python", "--version"],
    ["python3", "--version"],
    ["docker", "ps"],
    ["ps", "aux"],
)
SEARCH = "-e -i -n -l -c -v -w -x -o -q -s -H -F -A -B -C -m -a --ignore-case --line-number --count"
# program: (options that take a value, options that are safe)
SAFE_OPTIONS = {
    "grep": (
        GREP_VALUED,
        f"{SEARCH} -r -R -E -P -h -L -I --include --exclude --exclude-dir --color",
    ),
    "rg": (RG_VALUED, f"{SEARCH} -g --glob -t --type -S -U --hidden --no-heading --files --color"),
    "sort": ("-k -t", "-k -t -n -r -u -f -h -V -b -s"),
    "jq": ("", "-r -c -e -s -S -j -n -M --raw-output --compact-output"),
    "file": ("", "-b -i --mime --mime-type"),
    "sha256sum": ("", ""),
    "sha1sum": ("", ""),
    "md5sum": ("", ""),
}
DIFF = "--stat --name-only --name-status --numstat --shortstat --no-color -p -w"
LOG = f"{DIFF} --oneline --format --pretty --decorate --graph --date"
GIT_OPTIONS = {
    "status": "-s -b -u --short --branch --porcelain --untracked-files",
    "diff": f"{DIFF} --cached --staged --check --quiet --exit-code",
    "log": f"{LOG} -n --max-count --all --author --since --until --grep --reverse --no-merges",
    "show": LOG,
    "blame": "-L -w",
    "ls-files": "-m -o -c --others --exclude-standard --cached --modified",
    "rev-parse": "--show-toplevel --abbrev-ref --short --verify --git-dir",
    "merge-base": "--is-ancestor",
}
GIT_LISTINGS = {  # these change things as soon as they are given a name
    "branch": "-a -r -v --all --list --show-current",
    "tag": "-l --list",
    "remote": "-v --verbose",
}
FIND_TESTS = frozenset(
    "-name -iname -path -ipath -type -maxdepth -mindepth -not -o -a -or -and -print -print0 "
    "-newer -mtime -mmin -size -empty -prune".split()
)
FILE_TESTS = frozenset("-e -f -d -r -w -x -s -L -n -z -eq -ne -lt -le -gt -ge".split())


def is_read_only(argv: list[str]) -> bool:
    program, arguments = argv[0], argv[1:]
    if program in ANY_ARGUMENTS:
        # These options read names from a file, or a second file that no operand shows.
        return not any(
            each.startswith(("--files0", "--from-file", "--to-file")) for each in arguments
        )
    if (program in NO_ARGUMENTS and not arguments) or argv in EXACTLY:
        return True
    if program != "grep" and any(isinstance(each, Glob) for each in arguments):
        return False  # a file's name could expand into an option
    dashed = [each for each in arguments if each.startswith("-")]
    if program in SAFE_OPTIONS:
        valued, safe = SAFE_OPTIONS[program]
        reaches_out = program == "jq" and any(
            word in each
            for each in arguments
            for word in ("env", "ENV", "input_", "import", "include")
        )
        return _only(Arguments(arguments, valued), safe) and not reaches_out
    if program in ("test", "[", "[["):
        plain = not any(char in each for each in arguments for char in "[$`")
        return plain and FILE_TESTS.issuperset(dashed)
    if program == "find":
        return all(each in FIND_TESTS or each[1:].isdigit() for each in dashed)
    if program == "uniq":
        return dashed == arguments and _only(Arguments(arguments), "-c -d -u -i")
    if program == "printf":
        return not dashed and all(
            each[:1] in "s%" for each in "".join(arguments[:1]).split("%")[1:]
        )
    if program == "date":
        return len(arguments) == 1 and arguments[0].startswith("+")
    if program == "sed":
        return sed_only_prints(Arguments(arguments))
    return program == "git" and bool(arguments) and _git_only_looks(arguments[0], arguments[1:])


def _only(parsed: Arguments, safe: str) -> bool:
    return set(safe.split()).issuperset(name for name, _ in parsed.options)


def _git_only_looks(command: str, arguments: list[str]) -> bool:
    counted = [each for each in arguments if command != "log" or not each[1:].isdigit()]
    parsed = Arguments(counted, "-n -L")
    if command in GIT_LISTINGS:
        return not parsed.operands and _only(parsed, GIT_LISTINGS[command])
    if command == "stash":
        return arguments == ["list"]
    return command in GIT_OPTIONS and _only(parsed, GIT_OPTIONS[command])
