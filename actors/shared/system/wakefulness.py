"""Keeping the machine from going to sleep. A closed lid still puts it there."""

import contextlib
import os
import shutil
import subprocess
import sys

WHY = ("--who=Devplane", "--why=Work is running")


def _ways() -> list[list[str]]:
    """Each holds for as long as `cat` does, which ends when this process lets go or dies."""
    if sys.platform == "darwin":
        return [["caffeinate", "-i", "-s", "cat"]]
    program = shutil.which("systemd-inhibit") or ""
    is_systems = os.path.dirname(program) in ("/usr/bin", "/bin")
    if not program or (is_systems and not os.path.isdir("/run/systemd/system")):
        return []
    # Outside a desktop session, a user may be allowed only the second.
    return [[program, f"--what={what}", *WHY, "cat"] for what in ("idle:sleep", "idle")]


class Wakefulness:
    def __init__(self) -> None:
        self._holder: subprocess.Popen[bytes] | None = None
        self._untried: list[list[str]] | None = None  # None while it is not wanted
        self._leaving: list[subprocess.Popen[bytes]] = []

    def want(self, is_wanted: bool) -> None:
        """Say so now and then: a way that has failed is replaced only here."""
        self._leaving = [each for each in self._leaving if each.poll() is None]
        if self._holder and (not is_wanted or self._holder.poll() is not None):
            assert self._holder.stdin
            self._holder.stdin.close()
            self._leaving.append(self._holder)
            self._holder = None
        if not is_wanted:
            self._untried = None
            return
        self._untried = _ways() if self._untried is None else self._untried
        if self._untried and not self._holder:
            quiet = subprocess.DEVNULL
            with contextlib.suppress(OSError):
                self._holder = subprocess.Popen(
                    self._untried.pop(0), stdin=subprocess.PIPE, stdout=quiet, stderr=quiet
                )
