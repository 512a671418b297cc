"""A repository's gates and setup, guessed from its own files."""

from pathlib import Path
from typing import NamedTuple

from devplane.actors.shared.projects.guesses import node, others, python
from devplane.actors.shared.projects.guesses.parts import Check, distinct
from devplane.actors.shared.projects.guesses.python import pip_line

__all__ = ["Guess", "guess", "pip_line"]

# Of the files that mark one ecosystem, the first that is there speaks for it.
GUESSERS = {
    ("package.json", "pnpm-workspace.yaml"): node.guess,
    ("pyproject.toml", "setup.py", "setup.cfg", "requirements.txt"): python.guess,
    ("Cargo.toml",): others.cargo,
    ("go.work", "go.mod"): others.go,
    ("Makefile",): others.make,
}


class Guess(NamedTuple):
    checks: list[str]
    setup: str
    sources: list[str]
    unreadable: list[str]
    left_out: list[str]


def guess(root: Path) -> Guess:
    checks, setups, sources, unreadable = list[Check](), [], [], []
    left_out: list[str] = []
    for names, read in GUESSERS.items():
        name = next((each for each in names if (root / each).is_file()), None)
        # A Makefile usually wraps the other tools, so it counts only when they give nothing.
        if name is None or (name == "Makefile" and checks):
            continue
        try:
            found, setup = read(root)
            left_out += python.left_out(root) if read is python.guess else []
        except (ValueError, AttributeError, TypeError):
            unreadable.append(name)
            continue
        checks += found
        setups += [setup] if setup else []
        sources += [name] if found else []
    return Guess(distinct(checks), " && ".join(setups), sources, unreadable, left_out)
