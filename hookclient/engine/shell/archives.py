"""The files that tar, zip and unzip read and write."""

from devplane.hookclient.engine.paths import join
from devplane.hookclient.engine.shell.expand import UNKNOWN
from devplane.hookclient.engine.shell.options import Arguments
from devplane.hookclient.engine.touch import READ, WRITE, Touch, Tree, touching

TAR_VALUED = "-f --file -C --directory --exclude -T --files-from -X --exclude-from -b -g -I"
MAX_EXCLUDES = 100  # later ones are passed over, which only widens the reading


def touches(program: str, arguments: list[str]) -> list[Touch]:
    return {"zip": _zip, "unzip": _unzip}.get(program, _tar)(arguments)


def unpacked_into(program: str, arguments: list[str]) -> list[str]:
    """The folders in which it may write any file, since only the archive says which."""
    if program == "unzip":
        parsed = Arguments(arguments, "-d -P")
        return [] if parsed.has("-l -t -v -z -Z -p -c") else parsed.values("-d") or ["."]
    parsed = Arguments(_with_dashes(arguments), TAR_VALUED)
    if not parsed.has("-x --extract --get") or parsed.has("-O --to-stdout"):
        return []
    folders = parsed.values("-C --directory") or ["."]
    return [join(folder, member) for folder in folders for member in parsed.operands or ["."]]


def _with_dashes(arguments: list[str]) -> list[str]:
    """In `tar cfz A B`, each letter that needs a value takes the next argument in turn."""
    if not arguments or arguments[0].startswith("-"):
        return arguments
    options, rest, valued = [], iter(arguments[1:]), TAR_VALUED.split()
    for option in (f"-{letter}" for letter in arguments[0]):
        options += [option, next(rest, "")] if option in valued else [option]
    return [*options, *rest]


def _tar(arguments: list[str]) -> list[Touch]:
    parsed = Arguments(_with_dashes(arguments), TAR_VALUED)
    packs, unpacks = parsed.has("-c -r -u --create --append --update"), parsed.has("-x --extract")
    lists = parsed.values("-T --files-from")
    found = touching(WRITE if packs else READ, parsed.values("-f --file"))
    found += touching(READ, lists + parsed.values("-X --exclude-from"))
    accesses = [READ, WRITE] if parsed.has("--remove-files") else [READ]
    if not packs:
        accesses = [READ if parsed.has("-O --to-stdout") else WRITE] if unpacks else []
        found += touching(WRITE, parsed.values("-C --directory")) if unpacks else []
    elif "-" in lists:
        found += [Touch(access, UNKNOWN, Tree()) for access in accesses]
    # -C and --exclude hold only for the members that follow them.
    folder, excluded, start = "", list[str](), 0
    for member, end in zip(parsed.operands, parsed.options_before, strict=True):
        for name, value in parsed.options[start:end]:
            if name in ("-C", "--directory"):
                folder = join(folder, value) if folder else value
            elif name == "--exclude" and len(excluded) < MAX_EXCLUDES:
                excluded.append(value)
        start, tree = end, Tree(exclude=_below(member, excluded))
        for access in accesses:
            found += touching(access, [join(folder, member) if folder else member], tree)
    return found


def _below(member: str, patterns: list[str]) -> list[str]:
    """Patterns over names as the archive holds them, as filters for the folder `member`."""
    prefix, filters = member.rstrip("/") + "/", []
    for pattern in patterns:
        if pattern.endswith("/"):  # to tar, this matches nothing
            continue
        if pattern.startswith(prefix):
            filters.append(pattern[len(prefix) - 1 :])
        elif pattern.startswith("*/"):
            filters.append("*" + pattern)
        elif not pattern.startswith(("./", "/")):
            filters.append(pattern)
    return filters


def _zip(arguments: list[str]) -> list[Touch]:
    rest, excluded, is_excluding = list[str](), list[str](), False
    for argument in arguments:  # -x takes every word up to the next option
        if argument.startswith("-"):
            is_excluding = argument in ("-x", "--exclude")
        (excluded if is_excluding and argument[:1] != "-" else rest).append(argument)
    parsed = Arguments(rest)
    is_deep = parsed.has("-r --recurse-paths")
    accesses = [READ, WRITE] if parsed.has("-m --move") else [READ]
    found, excluded = touching(WRITE, parsed.operands[:1]), excluded[:MAX_EXCLUDES]
    for member in parsed.operands[1:]:
        tree = Tree(exclude=_zip_filters(member, excluded)) if is_deep else None
        for access in accesses:
            found += touching(access, [member], tree)
    return found


def _zip_filters(member: str, patterns: list[str]) -> list[str]:
    """Zip matches whole names, with no `./`: under `.`, `-x .env` spares only the top one."""
    prefix = (member.rstrip("/") + "/").removeprefix("./")
    filters = [each for each in patterns if each.startswith("*") and not each.startswith("*/")]
    filters += [("*" if prefix else "*/*") + each for each in patterns if each.startswith("*/")]
    plain = [each.removeprefix("./") for each in patterns if not each.endswith("/")]
    return filters + ["/" + each[len(prefix) :] for each in plain if each.startswith(prefix)]


def _unzip(arguments: list[str]) -> list[Touch]:
    named = arguments[: arguments.index("-x")] if "-x" in arguments else arguments
    parsed, folder = Arguments(named, "-d -P"), Arguments(arguments, "-d -P").values("-d")
    found, members = touching(READ, parsed.operands[:1]), parsed.operands[1:]
    if parsed.has("-l -t -v -z -Z"):
        return found
    if parsed.has("-p -c"):
        return found + touching(READ, members)
    return found + touching(WRITE, [join(folder[-1], each) if folder else each for each in members])
