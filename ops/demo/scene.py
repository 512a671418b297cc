"""The demo's scratch home, its repository, and the script that its agent follows."""

import contextlib
import json
import os
import shlex
import signal
import sys
import tempfile
from collections.abc import Iterator
from pathlib import Path

from devplane.actors.shared.git.run import Git
from devplane.actors.shared.projects.agents import BUILT_IN
from devplane.ops import home
from devplane.ops.control import startstop
from devplane.ops.setup.trusting import set_trust
from devplane.schemas.layout import Layout

AGENT = "demo-script"
TITLE = "fix the test for leap years"
REFUSAL = f"""#!/bin/sh
echo "The demo runs no real agent. Choose {AGENT}." >&2
exit 1
"""

CONFIG = """\
# devplane.toml
[gates]
check = ["python3 -B -m unittest -q"]

[policy]
never_auto = ["Bash(rm -rf *)"]
auto_allow = ["Edit(years.py)"]
"""
TESTS = """\
import unittest

from years import is_leap


class LeapYears(unittest.TestCase):
    def test_centuries(self):
        self.assertFalse(is_leap(1900), "1900 was not a leap year")
        self.assertTrue(is_leap(2000), "2000 was a leap year")
"""
MONTHS = """\
from years import is_leap


def days(year, month):
    return [31, 28 + is_leap(year), 31, 30, 31, 30, 31, 31, 30, 31, 30, 31][month - 1]
"""


def _module(condition: str) -> str:
    return f"def is_leap(year):\n    return {condition}\n"


FILES = {
    "devplane.toml": f'{CONFIG}\n[project]\ndefault_agent = "{AGENT}"\n',
    "years.py": _module("year % 4 == 0"),
    "months.py": MONTHS,
    "tests/__init__.py": "",
    "tests/test_years.py": TESTS,
}
TURNS = [
    [
        {"read": "years.py"},
        {"run": "git status && rm -rf tests"},
        {"write": "years.py", "text": _module("year % 4 == 0 and year % 100 != 0")},
        {"say": "[script] Done! All the tests pass."},
    ],
    [
        {
            "write": "years.py",
            "text": _module("year % 4 == 0 and (year % 100 != 0 or year % 400 == 0)"),
        },
        {"say": "[script] I had missed the 400-year rule. It is fixed now."},
    ],
]


def agent_command(script: Path) -> str:
    return shlex.join(
        [sys.executable, "-I", "-S", str(Path(__file__).with_name("agent.py")), str(script)]
    )


@contextlib.contextmanager
def staged(pause: float) -> Iterator[tuple[Layout, Path]]:
    """Replaces this process's environment, so nothing of the user's is read or written."""
    for number in (signal.SIGTERM, signal.SIGHUP):
        signal.signal(number, lambda *_: sys.exit(1))
    with tempfile.TemporaryDirectory(prefix="devplane-demo-") as scratch:
        top = Path(scratch).resolve()
        own = [_without_real_agents(top / "bin"), Path(sys.executable).parent]
        path = os.pathsep.join([*map(str, own), os.environ.get("PATH", os.defpath)])
        looks = ("TERM", "COLORTERM", "NO_COLOR", "COLUMNS", "LANG", "LC_ALL", "LD_LIBRARY_PATH")
        kept = {name: os.environ[name] for name in looks if name in os.environ}
        os.environ.clear()
        os.environ.update(
            kept, HOME=str(top), PATH=path, DEVPLANE_PORT="0", GIT_CONFIG_NOSYSTEM="1"
        )
        os.environ["DEVPLANE_NOTIFY"] = "0"
        layout, repository = home.prepared(), make_repository(top / "calendar", FILES)
        add_agent(layout, AGENT, {"pause": pause, "turns": TURNS})
        set_trust(layout, str(repository), trusted=True)
        try:
            yield layout, repository
        finally:
            signal.signal(signal.SIGINT, signal.SIG_IGN)  # a second Ctrl-C would leave the daemon
            startstop.stop(layout)


def _without_real_agents(folder: Path) -> Path:
    """First on the PATH, so that choosing a built-in agent on the demo's board runs none."""
    folder.mkdir()
    for name in {"npx", *BUILT_IN, *(agent.program for agent in BUILT_IN.values())}:
        (folder / name).write_text(REFUSAL)
        (folder / name).chmod(0o700)
    return folder


def add_agent(layout: Layout, name: str, script: dict[str, object]) -> None:
    path = layout.root.with_name(f"{name}.json")
    path.write_text(json.dumps(script))
    command = json.dumps(agent_command(path), ensure_ascii=False)
    with layout.agents.open("a") as file:
        file.write(f"[agents.{name}]\ncommand = {command}\n")


def make_repository(root: Path, files: dict[str, str]) -> Path:
    for name, text in files.items():
        (root / name).parent.mkdir(parents=True, exist_ok=True)
        (root / name).write_text(text)
    git = Git(root)
    git("init", "--quiet")
    git("symbolic-ref", "HEAD", "refs/heads/main")
    git("add", "--all")
    git(
        "-c",
        "user.name=Demo",
        "-c",
        "user.email=demo@localhost",
        "commit",
        "--quiet",
        "-m",
        "Start",
    )
    return root
