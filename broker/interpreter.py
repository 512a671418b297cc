"""How Python is started for the daemon and its actors, and how such a process is recognised."""

import sys

# -E and -P: neither PYTHONPATH nor the working directory may shadow an import.
# -Xutf8: whatever the locale, paths must be read as the hook and the command read them.
FLAGS = ["-E", "-P", "-Xutf8"]
PYTHON = [sys.executable, *FLAGS]


def is_daemon(argv: list[str]) -> bool:
    """Whether this is PYTHON with `-m` or `-c` for our code."""
    return argv[1:4] == FLAGS and len(argv) > 5 and "devplane." in argv[5]
