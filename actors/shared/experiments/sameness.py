"""Whether two versions of a source file differ only in layout."""

import ast
import re
import warnings

STRING = r""""(?:\\.|[^"\\])*"|'(?:\\.|[^'\\\n])*'|`(?:\\.|[^`\\])*`"""
# A line's end is kept where JavaScript gives it a meaning. Comments can be directives.
TOKEN = re.compile(rf"//[^\n]*|{STRING}|\breturn[ \t]*\r?\n|\w+|\S", re.DOTALL)
# Where a slash cannot divide, it begins a pattern, in which every space counts.
PATTERN = re.compile(r"(?:[(,=:\[!&|?>]|\breturn)\s*(/(?![/*])(?:\\.|\[.*?\]|[^/\\\n\[])++/)")
FREE_FORM = re.compile(r"\.([cm]?[jt]sx?|go|rs|java|kt|cs)$")


def means_the_same(path: str, old: str, new: str) -> bool:
    if not old or not new:
        return False
    if path.endswith(".py"):
        return _is_same_python(old, new)
    is_alike = bool(FREE_FORM.search(path)) and _tokens(old) == _tokens(new)
    return is_alike and PATTERN.findall(old) == PATTERN.findall(new)


def _tokens(text: str) -> list[str]:
    """Less what formatters change: quotes, semicolons, and a comma before a closing bracket."""
    found = [each for each in TOKEN.findall(text) if each != ";" or "return;" in text]
    return [
        f'"{token[1:-1]}"' if token[0] == "'" and token[1:] else token.rstrip(" \r")
        for token, following in zip(found, [*found[1:], ""], strict=True)
        if token != "," or following not in (")", "]", "}")
    ]


def _is_same_python(old: str, new: str) -> bool:
    """Linters also have imports sorted, and unused ones dropped."""
    try:
        (old_imports, old_rest), (new_imports, new_rest) = _parsed(old), _parsed(new)
    except (SyntaxError, ValueError, RecursionError, MemoryError):
        return False
    used = set(re.findall(r"\w+", "".join(new_rest)))
    is_needed = any(name in used or name == "*" for name, _ in old_imports - new_imports)
    return old_rest == new_rest and new_imports <= old_imports and not is_needed


def _parsed(text: str) -> tuple[set[tuple[str, str]], list[str]]:
    with warnings.catch_warnings(action="ignore"):
        statements = ast.parse(text.removeprefix("\ufeff")).body
    imports, rest = set(), []
    for each in statements:
        if isinstance(each, ast.Import | ast.ImportFrom):
            origin = f"{getattr(each, 'level', 0)} {getattr(each, 'module', '')}"
            for alias in each.names:
                imports.add(((alias.asname or alias.name).split(".")[0], f"{origin} {alias.name}"))
        else:
            rest.append(ast.dump(each))
    return imports, rest
