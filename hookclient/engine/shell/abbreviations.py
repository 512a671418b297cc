"""Long options given by their first letters, which git, getopt and argparse all accept."""

from devplane.hookclient.engine.shell.options import program_name, shortens
from devplane.hookclient.engine.shell.shape import CLUSTERING

# Options in their own right, though a longer one starts the same way.
WHOLE = frozenset(
    "--force --all --no --stat --name --patch --merge --track --prune --tag --tags --delete "
    "--color --exec --index --cached --set-upstream --ff --no-ff --exclude --include --dir --rm "
    "--env --data --user --head --file --list --add --get --unset --remote --branch".split()
)
NOT_IN_OPTIONS = {ord(char): " " for char in "*:=()'\""}


def spelled_out(argv: list[str], rule: str) -> list[str]:
    """The arguments, with each that shortens an option of the rule written in full."""
    options = [word for word in rule.translate(NOT_IN_OPTIONS).split() if word[:2] == "--"]
    takes_any = program_name(argv[0]).lower() in CLUSTERING  # known to accept every prefix
    full = list(argv)
    for at, argument in enumerate(argv):
        name, equals, value = argument.partition("=")
        if argument == "--":
            break
        if name[:2] != "--" or name in WHOLE or name in options:
            continue
        for option in options:
            if option.startswith(name) if takes_any else shortens(name, option):
                full[at] = option + equals + value
                break
    return full
