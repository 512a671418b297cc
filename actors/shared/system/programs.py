"""Putting a short question to another program."""

import os
import shutil
import subprocess
from collections.abc import Sequence
from pathlib import Path


def find_program(name: str, environment: dict[str, str]) -> str:
    """Or "". A relative folder on the PATH is passed over, or the repository could supply it."""
    folders = filter(os.path.isabs, environment.get("PATH", os.defpath).split(":"))
    return shutil.which(name, path=":".join(folders)) or ""


def run_briefly(
    argv: Sequence[str],
    seconds: float,
    cwd: Path | str | None = None,
    env: dict[str, str] | None = None,
) -> "subprocess.CompletedProcess[str]":
    """It gets no input, and whatever it prints is text. Raises OSError or TimeoutExpired."""
    return subprocess.run(
        argv,
        cwd=cwd,
        env=env,
        stdin=subprocess.DEVNULL,
        capture_output=True,
        text=True,
        errors="replace",
        timeout=seconds,
    )
