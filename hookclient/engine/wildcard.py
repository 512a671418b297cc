"""Wildcard matching that never backtracks past its last star."""

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable

POSIX_CLASSES: "dict[str, Callable[[str], bool]]" = {
    "alpha": str.isalpha,
    "digit": str.isdigit,
    "alnum": str.isalnum,
    "lower": str.islower,
    "upper": str.isupper,
    "space": str.isspace,
    "punct": "!\"#$%&'()*+,-./:;<=>?@[\\]^_`{|}~".__contains__,
}


def match_pieces(pieces: "tuple[str, ...] | list[str]", text: str) -> bool:
    """Whether `text` is the pieces in order, with anything between them."""
    if len(pieces) == 1:
        return text == pieces[0]
    position, end = len(pieces[0]), len(text) - len(pieces[-1])
    if position > end or not text.startswith(pieces[0]) or not text.endswith(pieces[-1]):
        return False
    for piece in pieces[1:-1]:
        # The leftmost place is always the best one, so one pass is enough.
        position = text.find(piece, position, end)
        if position < 0:
            return False
        position += len(piece)
    return True


def match_any(alternatives: tuple[tuple[str, ...], ...], text: str) -> bool:
    for pieces in alternatives:
        if text.startswith(pieces[0]) and match_pieces(pieces, text):
            return True
    return False


def match_stars(pattern: str, text: str) -> bool:
    """Match a pattern in which only `*` is special."""
    return match_pieces(pattern.split("*"), text)


def is_glob(pattern: str) -> bool:
    return "*" in pattern or "?" in pattern or "[" in pattern or "\\" in pattern


def fixed_part(pattern: str) -> str:
    """The names that start a path pattern, up to the first that holds a wildcard."""
    names = []
    for name in pattern.split("/"):
        if is_glob(name):
            break
        names.append(name)
    return "/".join(names)


def match_name(pattern: str, name: str) -> bool:
    """Match one file name against `*`, `?`, `[set]` and backslash escapes."""
    if "?" not in pattern and "[" not in pattern and "\\" not in pattern:
        return match_stars(pattern, name) if "*" in pattern else pattern == name
    at = position = 0
    star = resume = -1
    while position < len(name):
        if pattern[at : at + 1] == "*":
            at += 1
            star, resume = at, position
        elif at < len(pattern) and (after := _consume(pattern, at, name[position])):
            at, position = after, position + 1
        elif star >= 0:
            resume += 1
            at, position = star, resume
        else:
            return False
    return not pattern[at:].strip("*")


def _consume(pattern: str, at: int, char: str) -> int:
    """The index after the pattern element at `at` if it accepts `char`, else 0."""
    element = pattern[at]
    if element == "?":
        return at + 1
    if element == "\\" and at + 1 < len(pattern):
        return at + 2 if pattern[at + 1] == char else 0
    if element == "[" and (after := _consume_set(pattern, at + 1, char)) >= 0:
        return after
    return at + 1 if element == char else 0


def _consume_set(pattern: str, at: int, char: str) -> int:
    """Like `_consume`, from inside a bracket; -1 if the bracket never closes."""
    negated = pattern[at : at + 1] in ("!", "^")
    at += negated
    first, found = at, False
    while at < len(pattern):
        low = pattern[at]
        if low == "]" and at > first:
            return at + 1 if found != negated else 0
        if pattern.startswith("[:", at) and (close := pattern.find(":]", at + 2, at + 10)) > 0:
            test = POSIX_CLASSES.get(pattern[at + 2 : close])
            found, at = found or (test is not None and test(char)), close + 2
            continue
        if low == "\\" and at + 1 < len(pattern):
            at += 1
            low = pattern[at]
        if pattern[at + 1 : at + 2] == "-" and pattern[at + 2 : at + 3] not in ("", "]"):
            found, at = found or low <= char <= pattern[at + 2], at + 3
        else:
            found, at = found or low == char, at + 1
    return -1


def match_segments(segments: tuple[str, ...], names: list[str]) -> bool:
    """Match a whole relative path. A `**` segment stands for any number of folders."""
    at = position = 0
    star = resume = -1
    while position < len(names):
        if at < len(segments) and segments[at] == "**":
            at += 1
            star, resume = at, position
        elif at < len(segments) and match_name(segments[at], names[position]):
            at, position = at + 1, position + 1
        elif star >= 0:
            resume += 1
            at, position = star, resume
        else:
            return False
    return at == len(segments)
