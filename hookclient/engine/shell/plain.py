"""Whether shell text is simple enough for Claude Code to match a grant against it.

Each obstacle here was measured. A function returns the one that it finds, or "".
"""

from devplane.hookclient.engine.shell.risky import SET_VARIABLES
from devplane.hookclient.engine.shell.syntax import (
    ARITHMETIC,
    PARAMETER,
    SUBSTITUTION,
    TEXT,
    Command,
    Piece,
    Redirect,
    Script,
    Word,
    is_number,
)

MAX_GRANTABLE = 10_000
GRANTABLE_CONSTRUCTS = frozenset(["a condition", "a loop"])
PRINTABLE_VARIABLES = ("PWD", "USER", "?")  # allowed within a longer string
PLAIN_REDIRECTIONS = "< > >> 1> 1>> 2> 2>> >&2 1>&2 2>&1".split()
TAKE_PROSE = ("-m", "-am", "--message", "--body", "--title")


def obstacle_in_script(script: Script, text: str) -> str:
    if len(text) > MAX_GRANTABLE:
        return f"more than {MAX_GRANTABLE:,} characters"
    if unusual := sorted(script.constructs - GRANTABLE_CONSTRUCTS):
        return unusual[0]
    if script.constructs and any(command.in_pipeline for command in script.commands):
        return f"a pipeline beside {min(script.constructs)}"
    if "\\ " in text or "\\\t" in text or text.endswith("\\"):
        return "an escaped space"
    if "\\\n\\\n" in text:
        return "a line that only continues"
    visible = text.replace("\n", "").replace("\t", "")
    return "" if visible.isprintable() else "an invisible character"


def obstacle_to_looking(script: Script, text: str) -> str:
    """A command that only looks needs no rule, but only within one line of literal commands."""
    if script.constructs:
        return min(script.constructs)
    words: list[Word] = []
    for command in script.commands:
        if command.assignments or (command.words and command.words[0].raw == "time"):
            return "an assignment" if command.assignments else "a timed command"
        if command.words and command.words[0].raw in SET_VARIABLES:
            return "a command that sets variables"
        for each in command.redirects:
            operator = each.descriptor + each.operator + each.target.raw * each.duplicates()
            if operator not in PLAIN_REDIRECTIONS:
                return f"the redirection {operator}"
        words += [*command.words, *[each.target for each in command.redirects]]
    for piece in [piece for word in words for piece in word.pieces]:
        if piece.kind != TEXT:
            return "an expansion"
        if not piece.quoted and not _is_ordinary(piece.text):
            return "an unquoted special character"
    within = "".join([word.raw for word in words])
    for mark, name in (("\n", "several lines"), ("#", "a comment"), ("!", "a !"), ("|&", "a |&")):
        if text.count(mark) != within.count(mark):
            return name
    return "a final ;" if text.rstrip().endswith(";") else ""


def _is_ordinary(text: str) -> bool:
    is_tilde_inside = all(before[-1:].isalnum() for before in text.split("~")[:-1])
    return text.isascii() and is_tilde_inside and not {*text} & {*"![]{}"}


def obstacle_in_command(command: Command) -> str:
    if command.words and command.words[0].literal() is None:
        return "a program that is worked out when it runs"
    if not command.words and (command.redirects or len(command.assignments) > 1):
        return "a redirection or assignments without a program"
    if command.loop:
        listed = [word for word in command.loop[1] if not _is_bare_substitution(word.pieces)]
        return next(filter(None, map(_obstacle_in_word, listed)), "")
    assigned = [word for _, word in command.assignments if not _only_captures(word, command)]
    if any(word.literal() is None or "~" in word.raw for word in assigned):
        return "an assignment that is worked out when it runs"
    found = [_obstacle_in_word(word) for word in assigned + command.words]
    for before, word in zip(command.words, command.words[1:], strict=False):
        if word.raw == "=" and command.words[0].raw not in ("[", "[["):
            return "a lone ="
        if "<<" in word.raw and not _is_prose(word, before.raw):
            return "a here-document that could be read as an option or a name"
    found += [_obstacle_in_redirect(each, command) for each in command.redirects]
    return next(filter(None, found), "")


def _is_prose(word: Word, before: str) -> bool:
    """Whether each `"$(cat <<'EOF' …)"` in the word is a whole argument or value, and is text."""
    start = ""
    for piece in word.pieces:
        if is_quoted_heredoc(piece) and (body := piece.commands[0].redirects[0].body):
            is_option = body.raw[:1] == "-" and body.raw.lstrip("-")[:1].strip()
            is_text = "\n" in body.raw.strip() or before in TAKE_PROSE or start.startswith("--")
            is_whole = start[-1:] in ("", "=") and word.raw.endswith(')"')
            if is_option or not (is_text and is_whole):
                return False
        start += piece.text
    return True


def _only_captures(word: Word, command: Command) -> bool:
    """`NAME=$(command)` on its own. The command inside is judged like any other."""
    named = word.pieces[0].text.partition("=")[1:] == ("=", "")
    return named and _is_bare_substitution(word.pieces[1:]) and not command.words


def _is_bare_substitution(pieces: list[Piece]) -> bool:
    return len(pieces) == 1 and _substitutes_one_command(pieces[0]) and not pieces[0].quoted


def _substitutes_one_command(piece: Piece) -> bool:
    return piece.kind == SUBSTITUTION and piece.text != "{" and len(piece.commands) == 1


def _obstacle_in_redirect(redirect: Redirect, command: Command) -> str:
    if redirect.target.literal() is None or not is_number(redirect.descriptor or "0"):
        return "a redirection that is worked out when it runs"
    if redirect.operator == "<>" or (redirect.operator == "<<<" and redirect.descriptor):
        return f"the redirection {redirect.descriptor}{redirect.operator}"
    if redirect.target.start < command.words[-1].start:
        return "a redirection before the end of its command"
    if redirect.duplicates() and not is_number(redirect.target.raw):
        return "a closed descriptor"
    if redirect.body is None:
        return _obstacle_in_word(redirect.target)
    if command.words[0].raw in SET_VARIABLES:
        return "a here-document for a command that sets variables"
    if not redirect.ends_line:
        return "more on the line that starts a here-document"
    braced = (each.partition("}")[0] for each in redirect.body.raw.split("{")[1:])
    return "a quote inside braces" if any("'" in each or '"' in each for each in braced) else ""


def _obstacle_in_word(word: Word) -> str:
    if "\\\n" in word.raw and not any(map(is_quoted_heredoc, word.pieces)):
        return "a word that is split across lines"
    unquoted = "".join(p.text for p in word.pieces if p.kind == TEXT and not p.quoted)
    if "{" in unquoted and ("," in unquoted or ".." in unquoted or unquoted != word.raw):
        return "a brace expansion"
    if (word.raw.startswith("=") and word.raw not in ("=", "==")) or "~[" in unquoted:
        return "a zsh expansion"
    for piece in word.pieces:
        if obstacle := _obstacle_in_piece(piece, word):
            return obstacle
    return ""


def _obstacle_in_piece(piece: Piece, word: Word) -> str:
    if piece.kind == TEXT:
        if any(line.lstrip().startswith("#") for line in piece.text.split("\n")[1:]):
            return "a quoted line that starts with #"
        if "/proc/" in piece.text and "environ" in piece.text:
            return "another process's environment"
        return "a stray $" if piece.text == "$" and not piece.quoted else ""
    if piece.kind == ARITHMETIC:
        constant = not piece.text.strip("0123456789+-*/%() ")
        return "" if constant and not piece.quoted and word.raw[0] != "-" else "arithmetic"
    if piece.kind == PARAMETER:
        known = piece.text == "HOME" or (piece.text in PRINTABLE_VARIABLES and _is_sentence(word))
        return "" if known and "${" not in word.raw else "a variable"
    within_text = _substitutes_one_command(piece) and _is_sentence(word)
    return "" if within_text or is_quoted_heredoc(piece) else "a substitution"


def _is_sentence(word: Word) -> bool:
    """One double-quoted string with enough text of its own that it cannot be an option."""
    text = "".join(piece.text for piece in word.pieces if piece.kind == TEXT)
    one_string = word.raw[0] == '"' and all(piece.quoted for piece in word.pieces)
    return (
        one_string and len(text) > 1 and text.strip()[:1] not in ("", "-") and "'\"" not in word.raw
    )


def is_quoted_heredoc(piece: Piece) -> bool:
    """Whether this is `"$(cat <<'EOF' … EOF)"`, which is only a long literal."""
    if (
        piece.kind != SUBSTITUTION
        or piece.text != "("
        or not piece.quoted
        or len(piece.commands) != 1
    ):
        return False
    source = piece.commands[0].source.replace(" ", "")
    return source[:6] in ("cat<<'", 'cat<<"') and len(piece.commands[0].redirects) == 1


def is_dynamic(word: Word) -> bool:
    """Whether the word's value is only known when it runs."""
    return any(
        p.kind != TEXT and p.text != "HOME" and not is_quoted_heredoc(p) for p in word.pieces
    )
