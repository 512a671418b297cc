"""Programs that only read, each with the options under which that holds on GNU and on BSD."""

import re
from collections.abc import Callable
from functools import partial

from devplane.actors.shared.driven.effects import Effects, UnprovenError
from devplane.actors.shared.driven.languages import (
    awk_only_filters,
    jq_only_filters,
    sed_only_filters,
)
from devplane.actors.shared.driven.options import Options
from devplane.hookclient.engine.shell.expand import UNKNOWN
from devplane.hookclient.engine.shell.syntax import is_number

# Every operand is a file that it reads.
READS = {
    "cat": "-A -b -e -E -n -s -t -T -v",
    "head": "-# -n= -c= -q -v --lines= --bytes=",
    "tail": "-# -n= -c= -q -v --lines= --bytes=",
    "wc": "-c -l -m -w -L --lines --words --bytes",
    "sort": "-b -c -d -f -g -h -i -M -n -r -R -s -u -V -z -k= -t= --reverse --unique "
    "--numeric-sort --version-sort --key=",
    "cut": "-b= -c= -d= -f= -s --complement --delimiter= --fields=",
    "paste": "-s -d=",
    "nl": "-b= -n= -s= -v= -w=",
    "tac": "",
    "rev": "",
    "fold": "-b -s -w=",
    "fmt": "-s -w=",
    "expand": "-t=",
    "column": "-t -x -s= -c=",
    "comm": "-1 -2 -3",
    "join": "-i -t= -1= -2= -a= -v=",
    "cmp": "-b -l -s",
    "od": "-b -c -x -v -A= -t= -N= -j=",
    "hexdump": "-C -c -v -n= -s=",
    "file": "-b -i --brief --mime --mime-type",
    "iconv": "-c -f= -t=",
    "shasum": "-a=",
    **dict.fromkeys(("md5sum", "sha1sum", "sha256sum", "sha512sum", "cksum"), ""),
}
# A second operand would be written.
READS_ONE = {"uniq": "-c -d -D -i -u -f= -s=", "base64": "-d --decode"}
LISTS = {
    "ls": "-1 -a -A -c -C -d -F -g -G -h -i -l -n -o -p -r -R -s -S -t -u -U -v -x --all "
    "--color? --group-directories-first",
    "du": "-a -c -h -k -m -s -d= --max-depth= --exclude=",
    "stat": "-c= -f --format=",
    "realpath": "",
    "readlink": "-f",
}
# No operand is a file.
TEXT = {
    "tr": "-c -C -d -s",
    "basename": "-a -s=",
    "dirname": "",
    "seq": "-w -s=",
    "sleep": "",
    "which": "-a",
    "type": "",
    "pwd": "-L -P",
    "uname": "-a -m -r -s",
    **dict.fromkeys(("true", "false", "whoami", "nproc"), ""),
}
# Not those, such as cargo and yarn, for which a file of the project chooses the program.
TELL_VERSIONS = "bash git jq make node npm python python3 rg ruby uv".split()
SEARCH = (
    "-a -b -c -F -H -i -l -n -o -P -q -s -v -w -x -e= -m= -A= -B= -C= --regexp= --max-count= "
    "--after-context= --before-context= --count --files-with-matches --files-without-match "
    "--fixed-strings --ignore-case --invert-match --line-number --line-buffered --no-filename "
    "--only-matching --quiet --with-filename --word-regexp --null"
)
GREP = (
    f"{SEARCH} -# -E -G -h -I -L -r -R -z --recursive --extended-regexp --color? --context? "
    "--include= --exclude= --exclude-dir="
)
RIPGREP = (
    f"{SEARCH} -0 -I -N -S -U -u -g= -t= -T= -r= -M= --glob= --iglob= --type= --type-not= "
    "--replace= --context= --color= --max-depth= --max-columns= --sort= --files --hidden --json "
    "--heading --no-heading --no-ignore --multiline --multiline-dotall --smart-case --stats "
    "--count-matches --no-line-number --column --pcre2 --trim --vimgrep"
)
TREE = "-a -C -d -f -F -h -i -s -L= -I= -P= --dirsfirst --gitignore --noreport --prune"
DIFF = "-a -b -B -c -i -N -q -r -s -u -w -y -U= --brief --color? --unified? --side-by-side"
SED = "-n -E -r -s -u -z -e= --quiet --expression= --regexp-extended"
AWK = "-F= -v="
JQ = (
    "-a -c -C -e -j -M -n -r -R -s -S --arg== --argjson== --indent= --tab --raw-output --slurp "
    "--compact-output --sort-keys --null-input --raw-input --exit-status"
)
FILE_TESTS = ("-e", "-f", "-d", "-r", "-w", "-x", "-s", "-L")
COMPARISONS = ("-eq", "-ne", "-lt", "-le", "-gt", "-ge")

Reader = Callable[[list[str]], Effects]


def _reads(listed: str, arguments: list[str]) -> Effects:
    return Effects(reads=Options(arguments, listed).operands)


def _reads_one(listed: str, arguments: list[str]) -> Effects:
    if (files := Options(arguments, listed).operands)[1:]:
        raise UnprovenError("writes its second file")
    return Effects(reads=files)


def _lists(listed: str, arguments: list[str]) -> Effects:
    parsed = Options(arguments, listed, anywhere=True)
    # Where options end at the first operand, a later option's value is one more operand.
    values = [value for _, value in parsed.given if value and arguments[0][:1] != "-"]
    return Effects(lists=[*(parsed.operands or ["."]), *values])


def _tree(arguments: list[str]) -> Effects:
    if any(re.match(r"-\w*[LIP]\D", each) for each in arguments):  # `-Lo 2 a` is `-L 2 -o a`
        raise UnprovenError("has a value joined to its option")
    return _lists(TREE, arguments)


def _diff(arguments: list[str]) -> Effects:
    return Effects(searches=Options(arguments, DIFF).operands, follows_links=True)


def _text(listed: str, arguments: list[str]) -> Effects:
    Options(arguments, listed)
    return Effects()


def _search(listed: str, arguments: list[str]) -> Effects:
    parsed = Options(arguments, listed, anywhere=True)
    files = parsed.operands[0 if parsed.has("-e --regexp --files") else 1 :]
    if listed is RIPGREP or parsed.has("-r -R --recursive"):
        return Effects(searches=files or ["."], follows_links=parsed.has("-R"))
    return Effects(reads=files)


def filtered_files(parsed: Options, only_filters: Callable[[str], bool]) -> list[str]:
    """The operands after the program, which is the first unless `-e` gives it."""
    given = parsed.values("-e --expression")
    if any(UNKNOWN in each or not only_filters(each) for each in given or parsed.operands[:1]):
        raise UnprovenError("has a program that may do more than filter text")
    return parsed.operands[0 if given else 1 :]


def _filter(listed: str, only_filters: Callable[[str], bool], arguments: list[str]) -> Effects:
    parsed = Options(arguments, listed, anywhere=listed is JQ)
    if listed is AWK and not all(map(only_filters, parsed.values("-v"))):
        raise UnprovenError("sets a variable that chooses awk's files")
    return Effects(reads=filtered_files(parsed, only_filters))


def _printf(arguments: list[str]) -> Effects:
    """The shell's own printf can assign a variable, and zsh's evaluates what `%d` is given."""
    template, values = "".join(arguments[:1]), arguments[1:]
    letters = "sd" if all(map(is_number, values)) else "s"
    if template[:1] == "-" or {*re.sub(rf"%%|%-?[0-9.]*[{letters}]", "", template)} & {
        "%",
        UNKNOWN,
    }:
        raise UnprovenError("has a format that is not known to be safe")
    return Effects()


def _date(arguments: list[str]) -> Effects:
    if any(each[:1] != "+" for each in Options(arguments, "-u -R -I? --utc").operands):
        raise UnprovenError("may set the clock")
    return Effects()


def _test(arguments: list[str]) -> Effects:
    match arguments[arguments[:1] == ["!"] :]:
        case [test, path] if test in FILE_TESTS:
            return Effects(lists=[path])
        case ["-n" | "-z", _] | [_, "=" | "!=", _]:
            return Effects()
        case [left, test, right] if test in COMPARISONS and is_number(left) and is_number(right):
            return Effects()
    raise UnprovenError("is not a plain test")


def _exit(arguments: list[str]) -> Effects:
    if not all(map(is_number, arguments)):
        raise UnprovenError("has a status that is not a number")
    return Effects()


def _set(arguments: list[str]) -> Effects:
    if not re.fullmatch(r"(?:[-+][eu]+ ?|[-+][eu]*o pipefail ?)+", " ".join(arguments)):
        raise UnprovenError("changes how the shell reads later commands")
    return Effects()


READERS: dict[str, Reader] = {
    **{name: partial(_reads, listed) for name, listed in READS.items()},
    **{name: partial(_reads_one, listed) for name, listed in READS_ONE.items()},
    **{name: partial(_lists, listed) for name, listed in LISTS.items()},
    **{name: partial(_text, listed) for name, listed in TEXT.items()},
    **dict.fromkeys(("grep", "egrep", "fgrep"), partial(_search, GREP)),
    "rg": partial(_search, RIPGREP),
    "sed": partial(_filter, SED, sed_only_filters),
    "awk": partial(_filter, AWK, awk_only_filters),
    "jq": partial(_filter, JQ, jq_only_filters),
    "tree": _tree,
    "diff": _diff,
    "echo": lambda _: Effects(),
    "printf": _printf,
    "date": _date,
    "test": _test,
    "[": lambda arguments: _test(arguments[:-1]),
    "exit": _exit,
    "set": _set,
}
