"""Examples in documentation are tests that stand in the source, so only they are put back."""

import ast
import re
import warnings
from collections import Counter
from collections.abc import Iterator
from itertools import accumulate
from typing import NamedTuple

PYTHON_EXAMPLE = re.compile(r">>>.*(?:\n[ \t]*\S.*)*")
RUST_EXAMPLE = re.compile(r"```.*?```", re.DOTALL)
RUST_COMMENT = re.compile(
    r"^(?:[ \t]*//!.*\n)+"
    r"|^(?:[ \t]*///.*\n)+(?=(?:[ \t]*#\[.*\n)*.*?\b((?:fn|struct|enum|trait|mod|type) \w+))?",
    re.MULTILINE,
)


class Doc(NamedTuple):
    owner: str
    start: int
    end: int
    after: str = ""  # what must follow one that is put in where there is none


def with_old_examples(path: str, old: str, new: str) -> str:
    is_rust = path.endswith(".rs")
    find, example = (_in_rust, RUST_EXAMPLE) if is_rust else (_in_python, PYTHON_EXAMPLE)
    if not example.search(old):
        return new
    try:
        were, are = _told_apart(find(old)), _told_apart(find(new))
    except (SyntaxError, ValueError, RecursionError, MemoryError):
        return new
    texts = {each.owner: old[each.start : each.end] for each in were}
    for doc in sorted(are, key=lambda each: -each.start):
        examples = example.findall(text := texts.get(doc.owner, ""))
        if examples and examples != example.findall(new[doc.start : doc.end]):
            new = new[: doc.start] + text + doc.after + new[doc.end :]
    return new


def _told_apart(found: Iterator[Doc]) -> list[Doc]:
    docs = list(found)
    counts = Counter(each.owner for each in docs)
    return [each for each in docs if counts[each.owner] == 1]


def _in_rust(text: str) -> Iterator[Doc]:
    return (Doc(each[1] or "", *each.span()) for each in RUST_COMMENT.finditer(text))


def _in_python(text: str) -> Iterator[Doc]:
    lines = text.split("\n")
    starts = [0, *accumulate(len(line) + 1 for line in lines)]

    def at(line: int, column: int) -> int:
        return starts[line - 1] + len(lines[line - 1].encode()[:column].decode())

    def within(owner: str, body: list[ast.stmt]) -> Iterator[Doc]:
        match body:
            case [ast.Expr(ast.Constant(str())) as first, *_]:
                end = at(first.end_lineno or 1, first.end_col_offset or 0)
                yield Doc(owner, at(first.lineno, first.col_offset), end)
            case [first, *_]:
                line = min(each.lineno for each in (first, *getattr(first, "decorator_list", ())))
                start = at(line, first.col_offset)
                lead = text[starts[line - 1] : start]
                yield Doc(owner, start, start, "; " if lead.strip() else f"\n{lead}")
        for each in body:
            if isinstance(each, ast.FunctionDef | ast.AsyncFunctionDef | ast.ClassDef):
                yield from within(f"{owner}.{each.name}", each.body)

    with warnings.catch_warnings(action="ignore"):
        return within("", ast.parse(text).body)
