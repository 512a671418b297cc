"""Finding a test's definition by its title, in any language that people indent."""

import re
from collections import Counter, defaultdict
from functools import lru_cache
from typing import NamedTuple

MAX_BODY_LINES = 500
CALLED = r"""\b(?:it|test|specify)(?:\.\w+)*\(\s*(["'`])((?:\\.|(?!\2).)*)\2"""
DEFINITION = re.compile(rf"\b(?:def|fn|func) +(\w+)|{CALLED}")
A_TEST = re.compile(rf"\b(?:def test|func Test)()|#\[(?:\w+::)?test\b|@Test\b|{CALLED}")
WORD = re.compile(r"\w+|[<>!=]=+|[<>+*/%-]")
ASSERTS = re.compile(r"assert\w*|expect|to[A-Z]\w*|ok|\w*[Ee]qual|==+")
LAYOUT = {"self", "def", "fn", "func", "function", "it", "test", "async", "None", "-", ">"}


class Body(NamedTuple):
    scope: str  # the lines that open what it stands in
    words: Counter[str]
    cases: Counter[str]  # the words of its decorators
    lines: frozenset[str]  # the words of each, less the first

    def share_in(self, other: "Body", in_any_style: bool) -> float:
        """How much of it the other holds."""
        own = self.words
        if in_any_style:
            own = Counter({w: count for w, count in own.items() if not ASSERTS.fullmatch(w)})
        return (own & (other.words + other.cases)).total() / own.total() if own else 1


def has_tests(text: str) -> bool:
    return bool(A_TEST.search(text))


def stem_of(name: str) -> str:
    """The name, less what tells the cases of one test apart."""
    if found := re.fullmatch(r"(.*?::(?:Test|Fuzz|Example)\w*)/.*|(.*?::\w+)\[.*", name, re.DOTALL):
        return found[1] or found[2]
    return name


def title_of(name: str) -> str:
    return stem_of(name).rpartition("::")[2]


@lru_cache(maxsize=64)
def definitions(text: str) -> dict[str, list[Body]]:
    lines, found = text.split("\n"), defaultdict(list)
    number = at = 0
    for each in DEFINITION.finditer(text):
        number, at = number + text.count("\n", at, each.start()), each.start()
        title = each[1] or re.sub(r"\\(.)", r"\1", each[3])
        code = "\n".join(_block(lines, number)).replace(each[1] or each[3], "", 1)
        code = re.sub(r'(?s)""".*?"""(?=\n)|(?m:^\s*(#|//)[^\n]*)', "", code)
        words, cases = Counter(_words(code)), Counter(_words(_decorators(lines, number)))
        steps = frozenset(" ".join(_words(line)) for line in code.split("\n")[1:]) - {""}
        found[title].append(Body(_scope(lines, number), words, cases, steps))
    return dict(found)


def _words(code: str) -> list[str]:
    return [word for word in WORD.findall(code) if word not in LAYOUT]


def _decorators(lines: list[str], number: int) -> str:
    first, depth = number, _indent(lines[number])
    for at in range(number - 1, max(number - MAX_BODY_LINES, -1), -1):
        if _indent(lines[at]) <= depth and lines[at].strip():
            if (sign := lines[at].lstrip()[0]) not in "@)]":
                break
            first = at if sign == "@" else first
    return "\n".join(lines[first:number])


def _indent(line: str) -> int:
    return len(line) - len(line.lstrip())


def _block(lines: list[str], first: int) -> list[str]:
    block, depth = [lines[first]], _indent(lines[first])
    for line in lines[first + 1 : first + MAX_BODY_LINES]:
        if line.strip() and _indent(line) <= depth and not line.lstrip().startswith(")"):
            break
        block.append(line)
    return block


def _scope(lines: list[str], number: int) -> str:
    opening, depth = [], _indent(lines[number])
    while number and depth:
        number -= 1
        if lines[number].strip() and _indent(lines[number]) < depth:
            opening.append(lines[number])
            depth = _indent(lines[number])
    return "\n".join(opening)
