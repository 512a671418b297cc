"""Going on past a linter that fails, so that the tests after it are heard in an experiment."""

import re

MAKES = re.compile(r"(^|[\s/])g?make(\s|$)")
COMPOUND = re.compile(r"[;(){}`#\\\n]|\|\|")
# What follows one of these depends on it.
GUARD = re.compile(r"\s*(cd|pushd|test|\[+|source|\.|export|set|exec)\s")


def is_possible(line: str) -> bool:
    return past_failures(line) != line or bool(MAKES.search(line))


def past_failures(line: str) -> str:
    """A plain chain of `&&`, with every part run. It fails as its first failing part does."""
    parts = line.split("&&")
    is_quoted = any(part.count(quote) % 2 for part in parts for quote in "'\"")
    if not parts[1:] or is_quoted or COMPOUND.search(line) or any(map(GUARD.match, parts)):
        return line
    steps = (f"{part.strip()} || _failed=${{_failed:-$?}}" for part in parts)
    return "\n".join([*steps, "exit ${_failed:-0}"])
