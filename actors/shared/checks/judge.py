"""Digests that tell when one run of a gate can stand for another."""

import re

from devplane.actors.shared.system.stamps import digest
from devplane.schemas.work.terms import Gate, Terms

# These differ between two terminals, or two pieces of work, and tell a command nothing.
PASSING_VARIABLES = re.compile(
    r"(OLD)?PWD|SHLVL|_|(TERM|ITERM|SSH|TMUX|KITTY|WEZTERM|VSCODE|XDG_SESSION|WINDOWID|STARSHIP"
    r"|COLUMNS|LINES|GPG_TTY|DIRENV|DEVPLANE)\w*"
)


def of_gate(gate: Gate, terms: Terms) -> str:
    walls = terms.sandbox, terms.sandbox_gates, terms.withhold
    return digest(gate.run, float(gate.timeout), terms.setup, terms.include, walls)[:16]


def of_environment(variables: dict[str, str]) -> str:
    return digest(sorted(v for v in variables.items() if not PASSING_VARIABLES.fullmatch(v[0])))[
        :16
    ]
