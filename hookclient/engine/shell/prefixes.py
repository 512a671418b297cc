"""What may stand before a command without changing which grant matches it."""

from devplane.hookclient.engine.shell.syntax import Word, is_name, is_number

HARMLESS_VARIABLES = (
    "CGO_ENABLED CI COLORTERM COLUMNS DEBIAN_FRONTEND FORCE_COLOR GIT_TERMINAL_PROMPT GO111MODULE "
    "GOARCH GOOS LANG LANGUAGE LC_ALL NODE_ENV NO_COLOR PYTEST_DISABLE_PLUGIN_AUTOLOAD "
    "PYTHONDONTWRITEBYTECODE PYTHONUNBUFFERED RUST_BACKTRACE RUST_LOG TERM TZ"
).split()
LOCALES = ("C", "POSIX", "C.UTF-8", "en_US.UTF-8", "en_GB.UTF-8")
HARMLESS_VALUES = {
    "LANG": LOCALES,
    "LC_ALL": LOCALES,
    "NODE_ENV": ("test", "production", "development"),
}
# A name that holds one of these changes what the shell, or a later command, does.
STEERING_WORDS = (
    "PATH IFS ENV HOME SHELL BASH ZSH LD_ GIT_ PS1 PS2 PS3 PS4 PROMPT OPT PAGER EDIT VISUAL PROXY "
    "TMP PYTHON NODE PERL RUBY JAVA CONFIG PWD GLOB FLAGS SSH SSL CERT LC_ LANG XDG_ NPM PIP_ "
    "CARGO HIST RANDOM SECONDS LINE UID GID PID EPOCH MAIL COLUMNS FUNC COMP TMOUT SHLVL CMD POSIX"
).split()
TIMEOUT_FLAGS = ("--foreground", "--preserve-status", "-v", "--verbose")
BUFFERING = ("-oL", "-eL", "-o0", "-e0", "-i0")


def is_harmless_assignment(name: str, word: Word) -> bool:
    value = word.raw[len(name) + 1 :]
    if name not in HARMLESS_VARIABLES or word.raw[len(name)] != "=":
        return False
    if name in HARMLESS_VALUES:
        return value in HARMLESS_VALUES[name]
    if name == "COLUMNS":
        return is_number(value)
    plain = value.isascii() and all(char.isalnum() or char in "_./:-" for char in value)
    return plain and value[:1].isalnum() and ".." not in value


def steers_later_commands(name: str) -> bool:
    return not is_name(name) or any(word in name.upper() for word in STEERING_WORDS)


def layers(words: list[str]) -> list[list[str]]:
    """The words, then what is left after each wrapper that a grant looks through."""
    found = [words]
    while len(found) < 10 and (inner := _strip_wrapper(found[-1])):
        found.append(inner)
        if found[-2][0] == "xargs":
            break
    return found


def _strip_wrapper(words: list[str]) -> list[str]:
    program, rest = words[0], words[1:]
    if program == "timeout":
        rest = _after_timeout(rest)
    elif program == "nice":
        if rest[:1] == ["-n"] and rest[1:] and is_number(rest[1].removeprefix("-")):
            rest = rest[2:]
        elif rest and rest[0][:1] == "-" and is_number(rest[0][1:]):
            rest = rest[1:]
    elif program == "stdbuf":
        flags = next((at for at, word in enumerate(rest) if word not in BUFFERING), 0)
        rest = rest[flags:] if flags else []
    elif program == "command":
        rest = rest[1:] if rest[:1] in (["--"], ["-p"]) else rest
    elif program not in ("nohup", "builtin", "noglob", "time", "xargs"):
        return []
    return rest if rest and not rest[0].startswith("-") and "=" not in rest[0] else []


def _after_timeout(words: list[str]) -> list[str]:
    at = 0
    while at < len(words) - 1 and words[at].startswith("-"):
        name, _, value = words[at].partition("=")
        if words[at] in ("-k", "-s") and words[at + 1].isalnum():
            at += 2
        elif words[at] in TIMEOUT_FLAGS or (
            name in ("--signal", "--kill-after") and value.isalnum()
        ):
            at += 1
        else:
            return []
    duration = words[at].rstrip("smhd") if at < len(words) else ""
    is_duration = is_number(duration[:1]) and is_number(duration.replace(".", "", 1))
    return words[at + 1 :] if is_duration and "".join(words[:at]).isascii() else []
