"""A starter devplane.toml, with gates guessed from the repository's own files."""

from pathlib import Path

import tomlkit

from devplane.actors.shared.projects.guesses import guess

SETUP_COMMENT = "# Gates run on a fresh checkout, which has only what this installs."
TEMPLATE = """\
# Devplane reads this file and never writes it. Commit it; `devplane check` says what it will do.
{workspace}
[gates]
# {gates_comment}
check = {check}
max_feedback_rounds = 2

[policy]
# Evaluated in this order. The syntax is that of Claude Code's permission rules.
never_auto = ["Bash(rm -rf *)", "Bash(git push --force *)", "Read(.env)"]
always_ask = ["Bash(git push *)"]
# To let agents edit without asking, add a rule such as "Edit(src/**)".
auto_allow = {allow}
"""


def starter(root: Path) -> tuple[str, list[str], list[str]]:
    """The file's text, its gates, and the manifests that could not be read."""
    checks, setup, sources, unreadable = guess(root)
    setup_line = f"setup = {tomlkit.string(setup).as_string()}"
    comment = f"Guessed from {', '.join(sources)}. Work is verified only when all of these pass."
    text = TEMPLATE.format(
        workspace=f"\n[workspace]\n{SETUP_COMMENT}\n{setup_line}\n" if setup else "",
        gates_comment=comment
        if checks
        else "Add the commands that decide whether work is finished.",
        check=toml_list(checks),
        allow=toml_list([f"Bash({check} *)" for check in checks]),
    )
    return text, checks, unreadable


def toml_list(values: list[str]) -> str:
    array = tomlkit.array()
    array.extend(values)
    return array.multiline(len(array.as_string()) > 70).as_string()
