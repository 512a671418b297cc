"""Programs whose job is to run another program."""

from devplane.hookclient.engine.shell.expand import UNKNOWN
from devplane.hookclient.engine.shell.options import GIT_GLOBAL_VALUED, Arguments

SHELLS = frozenset(["sh", "bash", "zsh", "dash", "ksh", "mksh", "ash", "fish", "csh", "tcsh"])

# program: (options that take a value, operands before the command)
WRAPPERS = {
    "arch": ("", 0),
    "builtin": ("", 0),
    "bunx": ("-p --package", 0),
    "busybox": ("", 0),
    "caffeinate": ("-t -w", 0),
    "chronic": ("", 0),
    "chroot": ("--userspec --groups", 1),
    "chrt": ("", 1),
    "command": ("", 0),
    "cross-env": ("", 0),
    "doas": ("-u -C -a", 0),
    "dotenv": ("-e -f -v -c", 0),
    "env": ("-u --unset -C --chdir -S --split-string -a --argv0 -P", 0),
    "exec": ("-a", 0),
    "fakeroot": ("", 0),
    "flock": ("-w --wait --timeout -E --conflict-exit-code -c --command", 1),
    "gosu": ("", 1),
    "gtimeout": ("-k --kill-after -s --signal", 1),
    "ionice": ("-c --class -n --classdata", 0),
    "ltrace": ("-o -e -p -s -u", 0),
    "nice": ("-n --adjustment", 0),
    "nocorrect": ("", 0),
    "noglob": ("", 0),
    "nohup": ("", 0),
    "npx": ("-p --package -c --call", 0),
    "nsenter": ("-t --target -S -G", 0),
    "numactl": ("-N -m -C", 0),
    "pkexec": ("--user", 0),
    "pnpx": ("", 0),
    "prlimit": ("", 0),
    "proxychains": ("-f", 0),
    "run0": ("-u --user -g --group -D --chdir", 0),
    "setpriv": ("--reuid --regid --groups", 0),
    "setsid": ("", 0),
    "stdbuf": ("-i -o -e --input --output --error", 0),
    "strace": ("-o -e -p -s -u -E -P -a -b -I -O -S -X --output", 0),
    "sudo": (
        "-u --user -g --group -h --host -p --prompt -C --close-from -D --chdir -R --chroot "
        "-r --role -t --type -T --command-timeout -U --other-user",
        0,
    ),
    "systemd-run": ("-u --unit -p --property -E --setenv", 0),
    "taskset": ("", 1),
    "time": ("-f --format -o --output", 0),
    "timeout": ("-k --kill-after -s --signal", 1),
    "unbuffer": ("", 0),
    "unshare": ("-S -G -R -w --wd", 0),
    "uvx": ("--from --with -p --python", 0),
    "valgrind": ("", 0),
    "xvfb-run": ("-n -s -f -e --server-args", 0),
    # Tools that run a command through one of their subcommands.
    "asdf exec": ("", 0),
    "bundle exec": ("", 0),
    "conda run": ("-n --name -p --prefix --cwd", 0),
    "devbox run": ("-c --config", 0),
    "direnv exec": ("", 1),
    "hatch run": ("", 0),
    "npm exec": ("-p --package -c --call -w --workspace", 0),
    "pdm run": ("", 0),
    "pipenv run": ("", 0),
    "pipx run": ("--spec --python", 0),
    "pnpm dlx": ("--package", 0),
    "pnpm exec": ("", 0),
    "poetry run": ("", 0),
    "uv run": (
        "--with -p --python --project --directory --group --extra --package --env-file --index "
        "--with-requirements --with-editable --no-group --only-group",
        0,
    ),
    "uv tool run": ("--from --with -p --python", 0),
    "yarn dlx": ("-p", 0),
    "yarn exec": ("", 0),
}
XARGS_VALUED = (
    "-a -d -E -I -J -L -n -P -R -S -s --arg-file --delimiter --max-args --max-procs --max-chars"
)
FIND_ACTIONS = ("-exec", "-execdir", "-ok", "-okdir")
FIND_OUTPUTS = ("-fprint", "-fprint0", "-fprintf", "-fls")
TARS = ("tar", "gtar", "bsdtar")
FD_ACTIONS = "-x -X --exec --exec-batch"
FD_VALUED = f"{FD_ACTIONS} -c -d -e -E -j -o -S -t"
FD_PLACEHOLDERS = ("{}", "{/}", "{//}", "{.}", "{/.}")
SCRIPT_OPTIONS = {
    "flock": "-c --command",
    "npx": "-c --call",
    "npm exec": "-c --call",
    "env": "-S --split-string",
}
CHDIR_OPTIONS = {"env": "-C --chdir", "sudo": "-D --chdir", "uv run": "--directory"}


class Inner:
    """What a wrapper runs: an argument list, shell text, or whatever arrives on its input."""

    def __init__(
        self,
        argv: list[str] | None = None,
        script: str = "",
        directory: str = "",
        reads_input: bool = False,
        environment: dict[str, str] | None = None,
    ) -> None:
        self.argv, self.script, self.environment = argv or [], script, environment or {}
        self.directory, self.reads_input = directory, reads_input


def unwrap(program: str, arguments: list[str]) -> list[Inner]:
    if program in SHELLS:
        return _shell(arguments)
    if program in WRAPPERS:
        return _prefix(program, arguments)
    if inner := _through_subcommand(program, arguments):
        return inner
    if program == "eval":
        return [Inner(script=" ".join(arguments[1:] if arguments[:1] == ["--"] else arguments))]
    if program == "watch":
        return [Inner(script=" ".join(Arguments(arguments, "-n --interval", True).operands))]
    if program == "trap":
        return [Inner(script=text) for text in Arguments(arguments).operands[:-1][:1]]
    if program == "alias":
        return [Inner(script=argument.partition("=")[2]) for argument in arguments]
    if program in ("su", "runuser", "script", "sg"):
        return _switch_user(program, arguments)
    if program in ("source", ".") and arguments and _is_input(arguments[0]):
        return [Inner(reads_input=True)]
    if program == "mise" and "--" in arguments:
        return [Inner(arguments[arguments.index("--") + 1 :])]
    if program == "git":
        return _git(arguments)
    if program.startswith("git-"):  # each subcommand is also a program
        return [Inner(["git", program[4:], *arguments])]
    if program in ("fd", "fdfind"):
        return _fd(arguments)
    return []


def _through_subcommand(program: str, arguments: list[str]) -> list[Inner]:
    """The tool's own options may come first, as in `pnpm --filter app exec`."""
    for at, argument in enumerate(arguments):
        for end in (at + 1, at + 2):
            if (name := " ".join([program, *arguments[at:end]])) in WRAPPERS:
                moves = Arguments(arguments[:at], "--directory").values("--directory")
                return _prefix(name, [f"--directory={each}" for each in moves] + arguments[end:])
        if argument[:1] != "-" and not (at and arguments[at - 1][:1] == "-"):
            break
    return []


def _fd(arguments: list[str]) -> list[Inner]:
    inner, rest = [], iter(arguments)
    for argument in rest:
        if argument == "--":
            break
        attached = Arguments([argument], FD_VALUED).values(FD_ACTIONS)
        if not attached:
            continue
        argv = [each for each in attached if each]
        for word in rest:
            if word == ";":
                break
            for placeholder in FD_PLACEHOLDERS:
                word = word.replace(placeholder, UNKNOWN)
            argv.append(word)
        if argv:  # without a placeholder, fd puts the path last
            inner.append(Inner(argv if UNKNOWN in "".join(argv) else [*argv, UNKNOWN]))
    return inner


def _is_input(path: str) -> bool:
    return path in ("-", "/dev/stdin") or path.startswith(("/dev/fd/", "/proc/self/fd/"))


def _shell(arguments: list[str]) -> list[Inner]:
    # `+x` is read like `-x`, except that `+n` leaves the shell running what it reads.
    dashed = [
        "-" + a[1:].replace("n", "x") if a[:1] == "+" and a[1:].isalpha() else a for a in arguments
    ]
    parsed = Arguments(dashed, "-o -O --rcfile --init-file", in_order=True)
    if parsed.has("--version --help -n"):
        return []
    if parsed.has("-c") and parsed.operands:
        return [Inner(argv=parsed.operands[1:], script=parsed.operands[0] or ":")]
    if parsed.has("-s") or not parsed.operands or _is_input(parsed.operands[0]):
        return [Inner(reads_input=True)]
    return [Inner(parsed.operands)]  # a script file: `bash x.sh` runs x.sh


def _prefix(program: str, arguments: list[str]) -> list[Inner]:
    valued, skipped = WRAPPERS[program]
    parsed = Arguments(arguments, valued, in_order=True)
    if program == "command" and parsed.has("-v -V"):
        return []
    argv = parsed.operands[skipped:]
    directory = "".join(parsed.values(CHDIR_OPTIONS.get(program, ""))[-1:])
    if program == "flock" and argv[:1] in (["-c"], ["--command"]):
        return [Inner(script=" ".join(argv[1:]))]
    if scripts := parsed.values(SCRIPT_OPTIONS.get(program, "")):
        return [Inner(script=" ".join([scripts[0], *argv]), directory=directory)]
    start = 0
    while start < len(argv) and (argv[start] in ("-", "--") or _assigns(argv[start])):
        start += 1
    if start == len(argv) and program in ("sudo", "doas") and parsed.has("-s -i --shell --login"):
        return [Inner(reads_input=True)]
    environment = dict(each.split("=", 1) for each in argv[:start] if "=" in each)
    return [Inner(argv[start:], directory=directory, environment=environment)]


def _assigns(argument: str) -> bool:
    name, equals, _ = argument.partition("=")
    return bool(equals) and "/" not in name


def _switch_user(program: str, arguments: list[str]) -> list[Inner]:
    parsed = Arguments(arguments, "-c --command -s --shell -u --user -g --group -G")
    if scripts := parsed.values("-c --command"):
        return [Inner(script=script) for script in scripts]
    if program == "runuser" and parsed.has("-u --user"):
        return [Inner(Arguments(arguments, "-u --user -g --group -G", in_order=True).operands)]
    return [Inner(reads_input=True)] if program == "su" else []


def _git(arguments: list[str]) -> list[Inner]:
    parsed = Arguments(arguments, GIT_GLOBAL_VALUED, in_order=True)
    command, inner = parsed.operands, []
    for setting in parsed.values("-c"):
        key, _, value = setting.partition("=")
        key = key.lower()
        if command and key == f"alias.{command[0]}".lower():
            text = value[1:] if value.startswith("!") else f"git {value}"
            inner.append(Inner(script=" ".join([text, *command[1:]])))
        elif key in ("core.pager", "core.editor", "core.sshcommand", "core.fsmonitor"):
            inner.append(Inner(script=value))
    if command[:2] == ["bisect", "run"]:
        inner.append(Inner(command[2:]))
    elif command[:2] == ["submodule", "foreach"]:
        inner.append(Inner(script=" ".join(Arguments(command[2:], "", True).operands)))
    elif command[:1] == ["rebase"]:
        scripts = Arguments(command[1:], "-x --exec").values("-x --exec")
        inner += [Inner(script=script) for script in scripts]
    return inner
