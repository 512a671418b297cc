"""Running a test or a command inside bubblewrap: no network, no environment, and an empty home."""

import contextlib
import os
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

import certifi
import pytest

from support.machine import ROOT
from support.selection import needs

AGENTS = Path(os.environ.get("DEVPLANE_TEST_AGENTS", ROOT / ".agents"))
SMALL_DISK, SMALL_DISK_BYTES = Path("/small"), 16_000_000
SYSTEM = "/usr", "/bin", "/lib", "/lib64", "/etc/alternatives"
INSIDE = "DEVPLANE_TEST_SEALED"
PATH = f"{AGENTS}/node_modules/.bin:{AGENTS}/node/bin:/usr/bin:/bin"


def require_agents():
    names = ("claude", "claude-agent-acp", "codex-acp", "copilot", "gemini", "opencode")
    needs("bwrap", *(AGENTS / "node_modules/.bin" / name for name in names))


@contextlib.contextmanager
def seal(command, writable=()):
    """Gives the arguments that run `command` sealed."""
    with tempfile.TemporaryDirectory() as etc:
        Path(etc, "passwd").write_text("dev:x:1000:1000::/tmp:/bin/bash\n")
        Path(etc, "hosts").write_text("127.0.0.1 localhost\n")
        Path(etc, "alternatives").mkdir()  # where Debian's `which` and `awk` lead
        # Copilot calls no model, even over plain HTTP, without some trusted certificate.
        Path(etc, "ssl/certs").mkdir(parents=True)
        shutil.copy(certifi.where(), Path(etc, "ssl/certs/ca-certificates.crt"))
        argv = ["bwrap", "--unshare-all", "--unshare-user", "--uid", "1000", "--gid", "1000"]
        argv += ["--clearenv", "--die-with-parent", "--new-session", "--ro-bind", etc, "/etc"]
        argv += ["--proc", "/proc", "--dev", "/dev", "--tmpfs", "/tmp", "--tmpfs", "/var/tmp"]
        argv += ["--size", str(SMALL_DISK_BYTES), "--tmpfs", str(SMALL_DISK)]
        for path in (*SYSTEM, sys.base_prefix, sys.prefix, ROOT, AGENTS):
            argv += ["--ro-bind-try", str(path), str(path)]
        for path in writable:
            argv += ["--bind", str(path), str(path)]
        variables = {"PATH": PATH, "HOME": "/tmp", "LANG": "C.UTF-8", INSIDE: "1"}
        variables["DEVPLANE_TEST_FULL"] = "1"  # so that any one case is run, and run cold
        variables["PYTEST_DISABLE_PLUGIN_AUTOLOAD"] = "1"  # they would be compiled on every run
        for name, value in (variables | {"DEVPLANE_TEST_AGENTS": str(AGENTS)}).items():
            argv += ["--setenv", name, value]
        yield [*argv, "--chdir", str(ROOT), *command]


def run_sealed(node_id):
    plugins = "-p", "no:cacheprovider", "-p", "pytest_timeout"
    with seal([sys.executable, "-m", "pytest", "-q", node_id, *plugins]) as argv:
        done = subprocess.run(argv, capture_output=True, text=True, stdin=subprocess.DEVNULL)
    if done.returncode or "1 passed" not in done.stdout:
        pytest.fail(done.stdout[-12_000:] + done.stderr[-2_000:], pytrace=False)
