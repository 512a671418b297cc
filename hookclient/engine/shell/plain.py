"""Whether shell text is simple enough for Claude Code to match a grant against it."""

from devplane.hookclient.engine.shell.syntax import (
    ARITHMETIC,
    PARAMETER,
    SUBSTITUTION,
    TEXT,
    Command,
    Piece,
    Script,
    Word,
)

MAX_GRANTABLE = 10_000
GRANTABLE_CONSTRUCTS = frozenset(["a condition", "a loop"])
HARMLESS_VARIABLES = frozenset(
    "CGO_ENABLED CI COLORTERM COLUMNS DEBIAN_FRONTEND FORCE_COLOR GIT_TERMINAL_PROMPT GO111MODULE "
    "GOARCH GOOS LANG LANGUAGE LC_ALL NODE_ENV NO_COLOR PYTEST_DISABLE_PLUGIN_AUTOLOAD "
    "PYTHONDONTWRITEBYTECODE PYTHONUNBUFFERED RUST_BACKTRACE RUST_LOG TERM TZ".split()
)
LOCALES = ("C", "POSIX", "C.UTF-8", "en_US.UTF-8")
HARMLESS_VALUES = {"LANG": LOCALES, "LC_ALL": LOCALES, "NODE_ENV": ("test", "production")}
# Setting one of these, even without `export`, changes what later commands do.
STEERING_WORDS = (
    "PATH IFS ENV HOME SHELL BASH LD_ DYLD_ GIT_ PS4 PS1 PROMPT OPT PAGER EDITOR VISUAL PROXY TMP "
    "PYTHON NODE PERL RUBY JAVA CONFIG PWD GLOB FLAGS SSH SSL CERT LC_ LANG XDG_ NPM PIP_ CARGO"
).split()
# Programs that run or rewrite whatever they are given. Only an exact rule grants them.
OPEN_ENDED = frozenset(
    "eval source . exec trap alias coproc watch setsid ionice flock enable hash let fc bind "
    "mapfile readarray complete compgen zmodload emulate nocorrect strace taskset chrt script "
    "ltrace unshare nsenter".split()
)
FIND_ACTIONS = frozenset(
    "-exec -execdir -ok -okdir -delete -fprint -fprint0 -fprintf -fls -files0-from".split()
)


def obstacle_in_script(script: Script, text: str) -> str:
    """What rules out a grant by pattern for the whole text, or ""."""
    if len(text) > MAX_GRANTABLE:
        return f"more than {MAX_GRANTABLE:,} characters"
    if unusual := sorted(script.constructs - GRANTABLE_CONSTRUCTS):
        return unusual[0]
    visible = text.replace("\n", "").replace("\t", "")
    return "" if visible.isprintable() else "an invisible character"


def obstacle_in_command(command: Command) -> str:
    words = [word for _, word in command.assignments] + command.words
    for word in words:
        if obstacle := _obstacle_in_word(word):
            return obstacle
    if command.loop and any(p.kind == PARAMETER for w in command.loop[1] for p in w.pieces):
        return "a variable"
    for redirect in command.redirects:
        if redirect.target.literal() is None or (
            not redirect.descriptor.isdigit() and redirect.descriptor
        ):
            return "a redirection that is worked out when it runs"
        if not words or redirect.target.start < words[-1].start:
            return "a redirection before the end of its command"
    if command.words and command.words[0].literal() is None:
        return "a program that is worked out when it runs"
    return ""


def _obstacle_in_word(word: Word) -> str:
    if "\\\n" in word.raw and not any(map(is_quoted_heredoc, word.pieces)):
        return "a word that is split across lines"
    if "\\ " in word.raw and len(word.pieces) > 1 and any(p.text == " " for p in word.pieces):
        return "an escaped space"
    has_text = any(piece.kind == TEXT and piece.text for piece in word.pieces)
    unquoted = "".join(p.text for p in word.pieces if p.kind == TEXT and not p.quoted)
    if "{" in unquoted and ("," in unquoted or ".." in unquoted):
        return "a brace expansion"
    if (unquoted.startswith("=") and word.raw not in ("=", "==")) or "~[" in unquoted:
        return "a zsh expansion"
    for piece in word.pieces:
        if piece.kind == TEXT:
            lines = piece.text.split("\n")[1:]
            if any(line.lstrip().startswith("#") for line in lines):
                return "a quoted line that starts with #"
            if "/proc/" in piece.text and "environ" in piece.text:
                return "another process's environment"
        elif piece.kind == PARAMETER:
            if piece.text != "HOME" or word.raw.count("{") or not piece.quoted:
                return "a variable"
        elif piece.kind == ARITHMETIC:
            if piece.text.strip("0123456789+-*/%() "):
                return "arithmetic on variables"
        elif (
            piece.kind != SUBSTITUTION
            or piece.text != "("
            or not piece.quoted
            or (not has_text and not is_quoted_heredoc(piece))
        ):
            return "a substitution"
    return ""


def is_quoted_heredoc(piece: Piece) -> bool:
    """Whether this is `$(cat <<'EOF' … EOF)`, which is only a long literal."""
    if piece.kind != SUBSTITUTION or len(piece.commands) != 1:
        return False
    command = piece.commands[0]
    plain_cat = [word.raw for word in command.words] == ["cat"] and not command.assignments
    return plain_cat and len(command.redirects) == 1 and command.redirects[0].body is not None


def is_harmless_assignment(name: str, word: Word) -> bool:
    value = word.raw[len(name) + 1 :]
    if name not in HARMLESS_VARIABLES or word.raw[len(name)] != "=":
        return False
    if name in HARMLESS_VALUES:
        return value in HARMLESS_VALUES[name]
    return bool(value) and all(char.isalnum() or char in "_./:-" for char in value)


def steers_later_commands(name: str) -> bool:
    return not name.isidentifier() or any(word in name.upper() for word in STEERING_WORDS)


def strip_wrapper(words: list[str]) -> list[str] | None:
    """The words after one wrapper that a grant looks through, or None."""
    program, rest = words[0], words[1:]
    if program == "timeout":
        while rest and rest[0].startswith("-"):
            if rest[0] in ("-k", "-s") and rest[1:] and rest[1].isalnum():
                rest = rest[2:]
            elif rest[0] in ("--foreground", "--preserve-status", "-v", "--verbose") or (
                rest[0].startswith(("--signal=", "--kill-after="))
                and rest[0].split("=")[1].isalnum()
            ):
                rest = rest[1:]
            else:
                return None
        duration = rest[0].rstrip("smhd") if rest else ""
        rest = rest[1:] if duration[:1].isdigit() and duration.replace(".", "", 1).isdigit() else []
    elif program == "nice":
        if rest[:1] == ["-n"] and rest[1:] and rest[1].lstrip("-").isdigit():
            rest = rest[2:]
        elif rest and rest[0][0] == "-" and rest[0][1:].isdigit():
            rest = rest[1:]
    elif program == "stdbuf":
        flags = 0
        while rest[flags:] and rest[flags] in ("-oL", "-eL", "-o0", "-e0", "-i0"):
            flags += 1
        rest = rest[flags:] if flags else []
    elif program == "command":
        rest = rest[1:] if rest[:1] in (["--"], ["-p"]) else rest
    elif program not in ("nohup", "builtin", "noglob", "time", "xargs"):
        return None
    return rest if rest and not rest[0].startswith("-") and "=" not in rest[0] else None
