"""A command reduced to its flags and operands, so that `rm -fr` equals `rm -r --force`."""

from devplane.hookclient.engine.shell.options import GIT_GLOBAL_VALUED, Arguments
from devplane.hookclient.engine.shell.wrappers import SHELLS, WRAPPERS

# Programs that accept `-abc` for `-a -b -c`, with the options that take a value.
CLUSTERING = {
    **dict.fromkeys("rm cp mv ln chmod chown chgrp mkdir rmdir ls shred rsync git".split(), ""),
    "curl": "-X --request -d --data -H --header -o --output -u -A -T -F -e -m -w",
    "git commit": "-m --message -F --file -c -C -t",
    "git tag": "-m --message -F -u",
    "git stash": "-m --message",
    "git merge": "-m -s -X",
    "git checkout": "-b -B",
    "git switch": "-c -C",
    "git clean": "-e --exclude",
    "git push": "-o --push-option",
    "git log": "-S -G -n -L",
}
FORCE = {"--force": "-f"}
RECURSIVE = {"--recursive": "-R"}
SYNONYMS = {
    "rm": {**FORCE, "-R": "-r", "--recursive": "-r", "--dir": "-d", "--verbose": "-v"},
    "cp": {**FORCE, "-R": "-r", "--recursive": "-r", "--archive": "-a"},
    "mv": FORCE,
    "ln": {**FORCE, "--symbolic": "-s"},
    "chmod": RECURSIVE,
    "chown": RECURSIVE,
    "chgrp": RECURSIVE,
    "curl": {"--request": "-X", "--data": "-d", "--output": "-o", "--insecure": "-k"},
    "git push": {
        **FORCE,
        "--delete": "-d",
        "--set-upstream": "-u",
        "--mirror": "--mirror -f -d",
        "--prune": "--prune -d",
    },
    "git clean": FORCE,
    "git add": {**FORCE, "--all": "-A"},
    "git checkout": FORCE,
    "git switch": {**FORCE, "--discard-changes": "-f", "--create": "-c", "--force-create": "-C"},
    "git restore": {"--staged": "-S", "--worktree": "-W"},
    "git rm": FORCE,
    "git worktree": FORCE,
    "git rebase": {"--interactive": "-i"},
    "git branch": {**FORCE, "--delete": "-d", "-D": "-d -f", "--move": "-m", "-M": "-m -f"},
    "git commit": {"--no-verify": "-n", "--all": "-a", "--message": "-m"},
    "git tag": {**FORCE, "--delete": "-d"},
    "npm": {"--global": "-g"},
    "docker": {**FORCE, "--all": "-a"},
}
# After their first operand, the arguments are the script's and not theirs.
INTERPRETERS = ("python", "node", "ruby", "perl", "php", "deno", "bun")


def shape(program: str, arguments: list[str]) -> tuple[set[str], list[list[str]]]:
    """The flags, and each list of operands that the arguments could mean."""
    if program == "git":
        return _git_shape(arguments)
    if program in CLUSTERING:
        parsed = Arguments(arguments, CLUSTERING[program])
        return _flags(program, parsed.options, "--" in arguments), [parsed.operands]
    stops_early = program in SHELLS or program in WRAPPERS or program.startswith(INTERPRETERS)
    options: list[tuple[str, str]] = []
    operands: list[str] = []
    starts = [0]
    for index, argument in enumerate(arguments):
        if argument == "--" or (operands and stops_early):
            operands += arguments[index + (argument == "--") :]
            break
        if len(argument) > 1 and argument[0] == "-":
            name, _, value = argument.partition("=")
            options.append((name, value))
            continue
        # In `kubectl -n prod delete`, prod may be the value of an unknown option.
        before = arguments[index - 1] if index else ""
        if before[:1] == "-" and "=" not in before and starts[-1] == len(operands) < 8:
            starts.append(len(operands) + 1)
        operands.append(argument)
    return _flags(program, options, "--" in arguments), [operands[at:] for at in starts]


def _git_shape(arguments: list[str]) -> tuple[set[str], list[list[str]]]:
    general = Arguments(arguments, GIT_GLOBAL_VALUED, in_order=True)
    name = " ".join(["git", *general.operands[:1]])
    parsed = Arguments(general.operands[1:], CLUSTERING.get(name, ""))
    flags = _flags(name, parsed.options, "--" in arguments)
    flags |= {f"git{flag}" for flag in _flags("git", general.options, False)}
    others = []
    if name == "git push":
        # `+main` forces and `:main` deletes, with no flag in sight.
        flags |= {{"+": "-f", ":": "-d"}[o[0]] for o in parsed.operands if o[:1] in ("+", ":")}
        # Each refspec is an act of its own, on the branch that follows its colon.
        targets = [each.lstrip("+").rpartition(":")[2] for each in parsed.operands[1:]]
        branches = [each.removeprefix("refs/").removeprefix("heads/") for each in targets]
        others = [["push", parsed.operands[0], each] for each in branches]
    return flags, [general.operands[:1] + parsed.operands, *others]


def _flags(program: str, options: list[tuple[str, str]], ends_options: bool) -> set[str]:
    synonyms = SYNONYMS.get(program, {})
    flags = {"--"} if ends_options else set()
    for name, value in options:
        spelled = name
        if len(name) > 2 and name not in synonyms:  # getopt accepts `--rec` for `--recursive`
            spelled = next((long for long in synonyms if long.startswith(name)), name)
        for flag in synonyms.get(spelled, name).split(" "):
            flags |= {flag, f"{flag}={value}"} if value else {flag}
    return flags
