"""Logins in macOS's Keychain, which a sandbox may not open."""

import hashlib
import shlex
import subprocess
import sys

PROGRAM = "/usr/bin/security"
IS_HERE = sys.platform == "darwin"
SECONDS = 30


def service_of_claude(given: dict[str, str]) -> str:
    folder = given.get("CLAUDE_CONFIG_DIR", "")
    suffix = f"-{hashlib.sha256(folder.encode()).hexdigest()[:8]}" * bool(folder)
    return f"Claude Code-credentials{suffix}"


def read(service: str) -> bytes:
    if not IS_HERE:
        return b""
    argv = [PROGRAM, "find-generic-password", "-s", service, "-w"]
    return _run(argv, b"").strip()


def write(service: str, account: str, secret: bytes) -> None:
    """On standard input, since other users can read a command line."""
    words = ["add-generic-password", "-U", "-a", account, "-s", service, "-X", secret.hex()]
    _run([PROGRAM, "-i"], f"{shlex.join(words)}\n".encode())


def _run(argv: list[str], given: bytes) -> bytes:
    try:
        done = subprocess.run(argv, input=given, capture_output=True, timeout=SECONDS)
    except (OSError, subprocess.TimeoutExpired):  # it may have asked a person who is not there
        return b""
    return b"" if done.returncode else done.stdout
