"""Rust keeps tests in the file that they test, so there only a part is put back."""

import re

from devplane.actors.shared.experiments.bodies import definitions

PIECE = re.compile(
    r"""//[^\n]*|/\*.*?\*/|\bb?r(#*)".*?"\1|"(?:\\.|[^"\\])*"|'(?:\\.[^']*|[^\\'])'|[\[\](){};]""",
    re.DOTALL,
)
COMMENTS = re.compile(r"//[^\n]*|/\*.*?\*/", re.DOTALL)
MARKED = re.compile(r"\s*(#!?\[[^\n]*\]\s*)*?#\[(cfg\((all\()?test\b|(\w+::)*(rs)?test\b)")


def _items(text: str) -> list[str]:
    """The file, cut after each item at its top level."""
    items, start, depth = [], 0, 0
    for piece in PIECE.finditer(text):
        depth += (piece[0] in "([{") - (piece[0] in ")]}")
        goes_on = piece[0] == "}" and text[piece.end() : piece.end() + 1] == ";"
        if not depth and piece[0] in ("}", ";") and not goes_on:
            items.append(text[start : piece.end()])
            start = piece.end()
    return [*items, text[start:]]


def split(text: str) -> tuple[str, str]:
    """Its code, and its tests."""
    marked = [(bool(MARKED.match(COMMENTS.sub("", each))), each) for each in _items(text)]
    code, tests = ("".join(item for is_test, item in marked if is_test == w) for w in (False, True))
    return code, tests


def have_only_moved(old: str, new: str, others: list[str]) -> bool:
    """Whether tests have just left for other files, as they do with the private code they test."""
    were, are = split(old)[1], split(new)[1]
    now = [are, *(split(each)[1] for each in others)]
    lines = [{each.strip() for each in text.split("\n")} for text in (were, are)]
    is_added = any(each and not each.startswith("use ") for each in lines[1] - lines[0])
    if is_added or "".join(now).count("should_panic") > were.count("should_panic"):
        return False
    has_lost = definitions(were).keys() - definitions(are).keys()
    return bool(has_lost) and all(
        any(body.words == each.words for text in now for each in definitions(text).get(title, []))
        for title, bodies in definitions(were).items()
        for body in bodies
    )


def with_old_tests(old: str, new: str) -> str:
    (_, old_tests), (code, new_tests) = split(old), split(new)
    return new if old_tests == new_tests else f"{code.rstrip()}{old_tests}\n"
