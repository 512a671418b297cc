"""Which of a program's arguments are files, and what it does to them."""

from devplane.hookclient.engine.paths import basename, join
from devplane.hookclient.engine.shell.options import (
    GIT_GLOBAL_VALUED,
    GIT_MESSAGES,
    GIT_VALUED,
    Arguments,
)
from devplane.hookclient.engine.shell.wrappers import SHELLS, TARS, WRAPPERS, XARGS_VALUED
from devplane.hookclient.engine.touch import (
    LOOK,
    MAY_WRITE,
    MENTION,
    READ,
    WRITE,
    Touch,
    Tree,
    touching,
)

# program: options whose value is not a file that it reads
READERS = {
    **dict.fromkeys(
        "cat head tail numfmt tac rev nl less more most bat batcat view strings hexdump xxd "
        "base32 base64 basenc "
        "md5 md5sum sha1sum sha224sum sha256sum sha384sum sha512sum shasum b2sum cksum sum wc "
        "file comm cmp diff3 sdiff colordiff expand unexpand tsort look zcat bzcat xzcat zless "
        "source . openssl ptx sqlite3 envsubst open code".split(),
        "",
    ),
    "cut": "-d -f -c -b --delimiter --fields",
    "paste": "-d",
    "join": "-t -1 -2 -j -o -e -a -v",
    "column": "-s -c -o",
    "fold": "-w",
    "fmt": "-w -p -g",
    "pr": "-h -l -w -o",
    "od": "-A -t -N -j",
    "shuf": "-n -i",
    "split": "-l -b -n -a",
    "csplit": "-f -b -n",
}
WRITERS = {
    **dict.fromkeys(["tee", "unlink", "rmdir", "sponge", "mkfifo", "trash", "ed", "ex"], ""),
    "touch": "-d -t --date",
    "mkdir": "-m --mode",
    "truncate": "-s --size -r --reference",
    "shred": "-n -s",
    "patch": "-p -i -d",
}
EDITORS = frozenset("vi vim nvim nano emacs dos2unix unix2dos".split())
LOOKERS = frozenset(["ls", "stat", "cd", "pushd", "tree"])
COMPRESSORS = frozenset(["gzip", "gunzip", "bzip2", "bunzip2", "xz", "unxz", "zstd"])
COPIERS = {
    "cp": "-t --target-directory -S --suffix",
    "mv": "-t --target-directory -S --suffix",
    "ln": "-t --target-directory -S --suffix",
    "install": "-t --target-directory -m --mode -o --owner -g --group -S",
    "rsync": "-e --rsh --exclude --include --filter -f",
    "scp": "-P -i -o -F -l -c -J",
}
# Programs whose arguments are prose, or are another command's.
NO_FILES = frozenset("echo printf test [ [[ true false : export eval alias devplane".split())
GREP_VALUED = (
    "-e --regexp -f --file -m --max-count -A -B -C --after-context --before-context --context "
    "-d --directories -D --include --exclude --exclude-dir --exclude-from --label"
)
RG_VALUED = (
    "-e --regexp -f --file -m --max-count -A -B -C --after-context --before-context --context "
    "-g --glob --iglob -t --type -T --type-not -j --threads -M --max-columns -d --max-depth "
    "-r --replace -E --encoding --color --colors --sort --sortr --ignore-file --pre "
    "--max-filesize --type-add"
)
GIT_READERS = frozenset(
    "diff show blame annotate cat-file log grep add stage archive hash-object whatchanged".split()
)
GIT_WRITERS = frozenset(["rm", "mv", "restore", "checkout", "clean", "stash"])


def touches(program: str, arguments: list[str]) -> list[Touch]:
    """The files that one run names. Paths are relative to where it runs."""
    if program in READERS:
        return touching(READ, Arguments(arguments, READERS[program]).operands)
    if program in WRITERS:
        return touching(WRITE, Arguments(arguments, WRITERS[program]).operands)
    if program in EDITORS:
        return _edit(Arguments(arguments, "-c --cmd -u").operands)
    if program in LOOKERS:
        return touching(LOOK, Arguments(arguments).operands)
    if program in COPIERS:
        return _copy(program, Arguments(arguments, COPIERS[program]))
    if program in COMPRESSORS:
        parsed = Arguments(arguments)
        return touching(READ if parsed.has("-c -k -t -l --stdout") else WRITE, parsed.operands)
    if program in HANDLERS:
        return HANDLERS[program](arguments)
    if program in ("sudo", "sudoedit"):
        parsed = Arguments(arguments, WRAPPERS["sudo"][0], in_order=True)
        edits = program == "sudoedit" or parsed.has("-e --edit")
        return _edit(parsed.operands) if edits else []
    if program == "find":
        from devplane.hookclient.engine.shell import finding

        return finding.touches(arguments)
    if program in (*TARS, "zip", "unzip"):
        from devplane.hookclient.engine.shell import archives

        return archives.touches(program, arguments)
    if program in NO_FILES or program in WRAPPERS:
        return []
    if program in SHELLS:
        parsed = Arguments(arguments, "-o -O", in_order=True)
        return [] if parsed.has("-c") else touching(READ, parsed.operands[:1])
    named = [each.partition("=")[2] if each.startswith("-") else each for each in arguments]
    return touching(MENTION, named)


def knows(program: str) -> bool:
    """Whether `touches` goes by what the program does, rather than only listing its arguments."""
    tables = (READERS, WRITERS, EDITORS, LOOKERS, COPIERS, COMPRESSORS, HANDLERS, NO_FILES)
    return any(program in table for table in tables)


def _edit(paths: list[str]) -> list[Touch]:
    return touching(READ, paths) + touching(WRITE, paths)


def _iconv(arguments: list[str]) -> list[Touch]:
    parsed = Arguments(arguments, "-f -t -o --output")
    return touching(READ, parsed.operands) + touching(WRITE, parsed.values("-o --output"))


def _xargs(arguments: list[str]) -> list[Touch]:
    return touching(READ, Arguments(arguments, XARGS_VALUED, in_order=True).values("-a --arg-file"))


def _copy(program: str, parsed: Arguments) -> list[Touch]:
    # rsync's -t takes no value.
    targets, sources = list(filter(None, parsed.values("-t --target-directory"))), parsed.operands
    if program == "install" and parsed.has("-d"):
        return touching(WRITE, sources)
    if not targets and len(sources) > 1:
        targets, sources = sources[-1:], sources[:-1]
    deep = program == "mv" or parsed.has("-r -R -a --recursive --archive")
    tree = Tree(exclude=parsed.values("--exclude")) if deep else None
    found = touching(WRITE, targets) + touching(READ, sources, None if program == "ln" else tree)
    for target in targets:
        found += [Touch(WRITE, join(target, basename(each)), if_in=target) for each in sources]
    if program in ("cp", "mv"):
        # Claude Code takes any target for a folder, and a folder that is copied for an edit.
        guessed = [join(target, basename(each)) for target in targets[-1:] for each in sources]
        for touch in touching(MAY_WRITE, guessed + (sources if deep else [])):
            touch.checked = False
            found.append(touch)
    return found + (touching(WRITE, sources, tree) if program == "mv" else [])


def _remove(arguments: list[str]) -> list[Touch]:
    parsed = Arguments(arguments)
    return touching(WRITE, parsed.operands, Tree() if parsed.has("-r -R --recursive") else None)


def _change_attributes(arguments: list[str]) -> list[Touch]:
    parsed = Arguments(arguments)
    # `chmod -x FILE` spells its mode as an option.
    files = parsed.operands[0 if parsed.has("-r -w -x --reference") else 1 :]
    return touching(WRITE, files, Tree() if parsed.has("-R --recursive") else None)


def _script_first(parsed: Arguments, inline: str, from_file: str) -> tuple[list[Touch], list[str]]:
    """For programs whose first operand is a pattern or script unless an option gives it."""
    given = parsed.has(f"{inline} {from_file}")
    return touching(READ, parsed.values(from_file)), parsed.operands[0 if given else 1 :]


def _grep(arguments: list[str]) -> list[Touch]:
    parsed = Arguments(arguments, GREP_VALUED)
    found, files = _script_first(parsed, "-e --regexp", "-f --file")
    found += touching(READ, parsed.values("--exclude-from"))
    recursive = parsed.has("-r -R --recursive --dereference-recursive")
    if not recursive and "recurse" not in parsed.values("-d --directories"):
        return found + touching(READ, files)
    tree = Tree(exclude=[name.rstrip("/") + "/" for name in parsed.values("--exclude-dir")])
    # The last filter that matches wins, and the first says what becomes of the other files.
    filters = [each for each in parsed.options if each[0] in ("--include", "--exclude")]
    for name, pattern in filters:
        tree.exclude_files = [*tree.exclude_files, pattern] if name == "--exclude" else []
    if filters and filters[0][0] == "--include":
        tree.include = parsed.values("--include")
    tree.follows_links = parsed.has("-R --dereference-recursive")
    return found + touching(READ, files or ["."], tree)


def _ripgrep(arguments: list[str]) -> list[Touch]:
    parsed = Arguments(arguments, RG_VALUED)
    if parsed.has("--files --type-list"):
        return touching(LOOK, parsed.operands)
    found, files = _script_first(parsed, "-e --regexp", "-f --file")
    found += touching(READ, parsed.values("--ignore-file"))
    tree = Tree.ripgrep(parsed.values("-g --glob --iglob"), parsed.values("-t --type"))
    unrestricted = len(parsed.values("-u --unrestricted"))
    tree.skips_ignored = not unrestricted and not parsed.has("--no-ignore --no-ignore-vcs")
    tree.skips_hidden = unrestricted < 2 and not parsed.has("--hidden -.")
    tree.follows_links = parsed.has("-L --follow")
    return found + (touching(READ, files, tree) or [Touch(READ, ".", tree, unless_piped=True)])


def _diff(arguments: list[str]) -> list[Touch]:
    parsed = Arguments(arguments, "-U -C -I -x --exclude -L --label --from-file --to-file")
    tree = Tree(exclude=parsed.values("-x --exclude"))
    tree.follows_links = True
    if not parsed.has("-r --recursive"):
        tree.depth = 1  # of two folders it still compares the files
    return touching(READ, parsed.operands + parsed.values("--from-file --to-file"), tree)


def sed_only_prints(parsed: Arguments) -> bool:
    """Whether this is `sed -n 1,5p`, the one form that Claude Code counts as reading a file."""
    if [name for name, _ in parsed.options if name not in ("-E", "-r")] != ["-n"]:
        return False
    commands = parsed.operands[0].split(";") if parsed.operands else [""]
    return all(each.endswith("p") and not each[:-1].strip("0123456789, ") for each in commands)


def _sed(arguments: list[str]) -> list[Touch]:
    in_place = any(a.startswith(("-i", "--in-place")) for a in arguments)
    # `-i.bak` carries a suffix, and BSD sed takes it as the next argument.
    arguments = [
        each
        for before, each in zip(["", *arguments], arguments, strict=False)
        if not each.startswith("-i") and (each or not (before[:1] == "-" and before[-1] == "i"))
    ]
    parsed = Arguments(arguments, "-e --expression -f --file -l")
    found, files = _script_first(parsed, "-e --expression", "-f --file")
    found += touching(READ, files)
    for script in parsed.values("-e --expression") or parsed.operands[:1]:
        for line in script.replace(";", "\n").split("\n"):
            head, _, path = line.strip().rpartition(" ")
            letter = head.rpartition("/")[2].lstrip("0123456789,$gp ")
            if letter in ("r", "R", "w", "W"):
                found += touching(READ if letter in "rR" else WRITE, [path])
    if in_place or parsed.has("-i"):
        return found + touching(WRITE, files)
    return found + ([] if sed_only_prints(parsed) else touching(MAY_WRITE, files))


def _awk(arguments: list[str]) -> list[Touch]:
    parsed = Arguments(arguments, "-F -v -f --file -e --source -i --include")
    found, files = _script_first(parsed, "-e --source", "-f --file")
    in_place = "inplace" in parsed.values("-i --include")
    return found + touching(READ, files) + (touching(WRITE, files) if in_place else [])


def _jq(arguments: list[str]) -> list[Touch]:
    rest, found, at = [], list[Touch](), 0
    while at < len(arguments):
        if arguments[at] in ("--arg", "--argjson", "--slurpfile", "--rawfile"):
            found += touching(READ, arguments[at + 2 : at + 3]) if "file" in arguments[at] else []
            at += 3
        else:
            rest.append(arguments[at])
            at += 1
    parsed = Arguments(rest, "-f --from-file --indent -L")
    more, files = _script_first(parsed, "", "-f --from-file")
    in_place = touching(WRITE, files) if parsed.has("-i --inplace") else []
    return found + more + touching(READ, files) + in_place


def _sort(arguments: list[str]) -> list[Touch]:
    parsed = Arguments(arguments, "-o --output -k --key -t -T -S --files0-from")
    read = parsed.operands + parsed.values("--files0-from")
    return touching(READ, read) + touching(WRITE, parsed.values("-o --output"))


def _translate(arguments: list[str]) -> list[Touch]:
    """tr reads no file, but Claude Code takes what follows its sets for one."""
    parsed = Arguments(arguments)
    return touching(LOOK, parsed.operands[1 if parsed.has("-d --delete") else 2 :])


def _uniq(arguments: list[str]) -> list[Touch]:
    operands = Arguments(arguments, "-f -s -w").operands
    return touching(READ, operands) + touching(WRITE, operands[1:])


def _dd(arguments: list[str]) -> list[Touch]:
    access = {"if=": READ, "of=": WRITE}
    return [Touch(access[each[:3]], each[3:]) for each in arguments if each[:3] in access]


def _curl(arguments: list[str]) -> list[Touch]:
    sends = "-d --data --data-binary --data-urlencode --json -F --form -H --header"
    reads, writes = "-T --upload-file -K --config", "-o --output -D --dump-header -c --cookie-jar"
    parsed = Arguments(arguments, f"{sends} {reads} {writes} -X -u -A -e -m -w")
    files = parsed.values(reads)
    for value in parsed.values(sends):
        if value.startswith("@") or "=@" in value:
            files.append(value.partition("@")[2].partition(";")[0])
    files += [url[7:] for url in parsed.operands if url.startswith("file://")]
    saved = parsed.values(writes)
    if parsed.has("-O --remote-name"):
        saved += [basename(url.partition("?")[0]) for url in parsed.operands]
    return touching(READ, files) + touching(WRITE, saved)


def _wget(arguments: list[str]) -> list[Touch]:
    reads, writes = "-i --input-file --post-file --body-file", "-O --output-document -o -P"
    parsed = Arguments(arguments, f"{reads} {writes}")
    return touching(READ, parsed.values(reads)) + touching(WRITE, parsed.values(writes))


def _perl(arguments: list[str]) -> list[Touch]:
    in_place = any(a[:1] == "-" and a[1:].lstrip("pnlaw0").startswith("i") for a in arguments)
    parsed = Arguments(arguments, "-e -E -I -M")
    if not in_place and not parsed.has("-n -p"):
        return touching(MENTION, parsed.operands)
    return touching(READ, parsed.operands) + (touching(WRITE, parsed.operands) if in_place else [])


def _git(arguments: list[str]) -> list[Touch]:
    general = Arguments(arguments, GIT_GLOBAL_VALUED, in_order=True)
    if not general.operands:
        return []
    command = general.operands[0]
    parsed = Arguments(general.operands[1:], GIT_VALUED.get(command, GIT_MESSAGES))
    if command == "grep":
        found, paths = _script_first(parsed, "-e", "-f")
    else:
        found, paths = touching(READ, parsed.values("-F --file")), parsed.operands
    found += touching(WRITE, parsed.values("--output"))
    only_index = parsed.has("--cached --staged -S") and not parsed.has("--worktree -W")
    if command in GIT_WRITERS and not only_index and not parsed.has("-n --dry-run"):
        found += _git_writes(command, parsed, general.operands)
    elif command in GIT_READERS and (command != "log" or parsed.has("-p -u --patch -L")):
        # `git show main:.env` names a file in a commit, and `git log -L 1,5:.env` its lines.
        paths = paths + (parsed.values("-L") if command == "log" else [])
        named = [each if each.startswith(("/", ".")) else each.rpartition(":")[2] for each in paths]
        found += touching(READ, named)
    if command == "grep":
        from devplane.hookclient.engine.shell.gitreach import search

        found.append(search(parsed, general.operands[1:], paths))
    for touch in found:
        touch.checked = command in ("diff", "grep") and not touch.tree
        for folder in reversed(general.values("-C")):
            touch.path = join(folder, touch.path)
    return found + touching(MENTION, general.values("-C"))


def _git_writes(command: str, parsed: Arguments, words: list[str]) -> list[Touch]:
    paths, dashed = parsed.operands, words[words.index("--") + 1 :] if "--" in words else None
    if command == "stash":
        is_push = paths[:1] == ["push"]
        return touching(WRITE, paths[is_push:]) if is_push or paths == dashed else []
    if command == "checkout" and dashed is not None:
        return touching(WRITE, dashed)
    if command == "checkout" and paths:
        # `git checkout docs` usually names a branch, and `HEAD~1` a commit.
        may_be_commit = len(paths) == 1 or paths[0].startswith("HEAD") or "~" in paths[0]
        return [Touch(WRITE, paths[0], only_files=may_be_commit), *touching(WRITE, paths[1:])]
    tracked = Tree()
    tracked.skips_ignored = True
    return touching(WRITE, paths, tracked if command == "rm" and parsed.has("-r") else None)


HANDLERS = {
    **dict.fromkeys(["grep", "egrep", "fgrep", "zgrep", "ggrep"], _grep),
    **dict.fromkeys(["rg", "ag", "ack"], _ripgrep),
    **dict.fromkeys(["sed", "gsed"], _sed),
    **dict.fromkeys(["awk", "gawk", "mawk", "nawk"], _awk),
    **dict.fromkeys(["jq", "yq"], _jq),
    **dict.fromkeys(["chmod", "chown", "chgrp", "chattr"], _change_attributes),
    **dict.fromkeys(["perl", "ruby"], _perl),
    "rm": _remove,
    "tr": _translate,
    "diff": _diff,
    "sort": _sort,
    "uniq": _uniq,
    "dd": _dd,
    "iconv": _iconv,
    "xargs": _xargs,
    "curl": _curl,
    "wget": _wget,
    "git": _git,
}
