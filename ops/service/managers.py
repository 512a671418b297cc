"""systemd and launchd: where each looks for a service, how it is written, and what to tell it."""

import hashlib
import html
import os
import plistlib
import shlex
import subprocess
import sys
from abc import ABC, abstractmethod
from pathlib import Path

from devplane.actors.shared.system.programs import run_briefly
from devplane.hookclient.system import user_home
from devplane.ops.service.job import COMMAND
from devplane.ops.service.run import REFUSED_STATUS
from devplane.schemas.errors import UserError
from devplane.schemas.layout import Layout

ANSWER_SECONDS = 45
Command = list[str]

# systemd refuses a program whose own path holds a quote, so a shell stands in front of it.
THROUGH_SHELL = ["/bin/sh", "-c", 'exec "$0" "$@"']
UNIT = """\
[Unit]
Description=Devplane, a control plane for AI coding agents
StartLimitIntervalSec=300
StartLimitBurst=10

[Service]
ExecStart={command}
{environment}
# `devplane stop` ends it with status 0. These mean that it refused to start, or has been removed.
Restart=on-failure
RestartPreventExitStatus={refused} 126 127
RestartSec=2
# The supervisor ends its own children, and a gate that runs out of memory fails alone.
KillMode=mixed
OOMPolicy=continue
TimeoutStopSec=30

[Install]
WantedBy=default.target
"""


class Manager(ABC):
    name: str
    comment: str  # a line that the manager ignores, around {}
    path: Path
    probe: Command

    def __init__(self, home: Layout) -> None:
        # Each state folder has a service of its own.
        is_usual = home.root == Path(user_home(), ".devplane")
        digest = hashlib.sha256(bytes(home.root)).hexdigest()[:8]
        self.stem = "devplane" if is_usual else f"devplane-{digest}"

    @abstractmethod
    def text(self, environment: dict[str, str]) -> str: ...

    @abstractmethod
    def spelling(self, word: str) -> str:
        """How a word of the command stands in the file."""

    @abstractmethod
    def enabling(self) -> list[Command]: ...

    @abstractmethod
    def starting(self) -> list[Command]: ...

    @abstractmethod
    def is_enabled(self) -> bool: ...

    @abstractmethod
    def stop(self) -> None:
        """Until the next login. This also calls off a restart that is due."""

    @abstractmethod
    def withdraw(self) -> None:
        """Just before the file is removed."""

    def answers(self) -> bool:
        return succeeds(self.probe)


class Systemd(Manager):
    name, comment = "systemd", "# {}"

    def __init__(self, home: Layout) -> None:
        super().__init__(home)
        self.unit, self.probe = f"{self.stem}.service", _systemctl("show-environment")
        # The XDG specification has a relative path ignored.
        chosen, usual = Path(os.environ.get("XDG_CONFIG_HOME", "")), Path(user_home(), ".config")
        folders = [chosen, usual] if chosen.is_absolute() else [usual]
        paths = [folder / "systemd/user" / self.unit for folder in folders]
        self.path = next((path for path in paths if os.path.lexists(path)), paths[0])
        if self.path.is_symlink() and self.path.resolve().name == self.unit:
            self.path = self.path.resolve()  # `enable` links one that is off the search path

    def text(self, environment: dict[str, str]) -> str:
        pairs = (_quoted(f"{name}={value}") for name, value in environment.items())
        return UNIT.format(
            command=" ".join(map(self.spelling, [*THROUGH_SHELL, *COMMAND])),
            environment="\n".join(f"Environment={pair}" for pair in pairs),
            refused=REFUSED_STATUS,
        )

    def spelling(self, word: str) -> str:
        return _quoted(word).replace("$", "$$")

    def enabling(self) -> list[Command]:
        # By path, since the manager may not share this shell's XDG_CONFIG_HOME.
        return [_systemctl("daemon-reload"), _systemctl("enable", str(self.path))]

    def starting(self) -> list[Command]:
        return [_systemctl("start", self.unit)]

    def is_enabled(self) -> bool:
        return succeeds(_systemctl("is-enabled", self.unit))

    def stop(self) -> None:
        succeeds(_systemctl("stop", self.unit))  # it fails for a unit that was never loaded
        succeeds(_systemctl("reset-failed", self.unit))

    def withdraw(self) -> None:
        if self.answers():
            self.stop()
            succeeds(_systemctl("disable", self.unit))
        link = self.path.with_name("default.target.wants") / self.unit
        if link.is_symlink() and link.resolve() == self.path.resolve():
            link.unlink()


class Launchd(Manager):
    name, comment = "launchd", "<!-- {} -->"

    def __init__(self, home: Layout) -> None:
        super().__init__(home)
        self.label, self.domain = f"local.{self.stem}", f"gui/{os.getuid()}"
        self.target, self.probe = f"{self.domain}/{self.label}", ["launchctl", "print", self.domain]
        self.path = Path(user_home(), "Library/LaunchAgents", f"{self.label}.plist")

    def text(self, environment: dict[str, str]) -> str:
        agent = {
            "Label": self.label,
            "ProgramArguments": COMMAND,
            "EnvironmentVariables": environment,
            "RunAtLoad": True,
            "KeepAlive": {"SuccessfulExit": False},  # `devplane stop` ends it with status 0
            "ProcessType": "Interactive",  # any other type throttles the gates
            "ExitTimeOut": 30,
        }
        return plistlib.dumps(agent).decode()

    def spelling(self, word: str) -> str:
        return f"<string>{html.escape(word, quote=False)}</string>"

    def enabling(self) -> list[Command]:
        return [["launchctl", "enable", self.target]]

    def starting(self) -> list[Command]:
        return [["launchctl", "bootstrap", self.domain, str(self.path)]]

    def is_enabled(self) -> bool:
        """Every agent in the folder is loaded at login, unless it is listed as disabled."""
        listing = tell(["launchctl", "print-disabled", self.domain])
        return not any(f'"{self.label}" => {word}' in listing for word in ("disabled", "true"))

    def stop(self) -> None:
        succeeds(["launchctl", "bootout", self.target])  # it fails for one that is not loaded

    def withdraw(self) -> None:
        self.stop()


MANAGERS = {each.name: each for each in (Systemd, Launchd)}
NATIVE = "launchd" if sys.platform == "darwin" else "systemd"


def _systemctl(*arguments: str) -> Command:
    return ["systemctl", "--user", *arguments]


def _quoted(word: str) -> str:
    return '"' + word.replace("\\", "\\\\").replace('"', '\\"').replace("%", "%%") + '"'


def tell(command: Command) -> str:
    try:
        done = run_briefly(command, ANSWER_SECONDS)
    except (OSError, subprocess.TimeoutExpired) as error:
        raise UserError(f"`{shlex.join(command)}` did not run: {error}") from None
    if done.returncode:
        said = done.stderr.strip()[-1000:] or f"status {done.returncode}"
        raise UserError(f"`{shlex.join(command)}` failed: {said}")
    return done.stdout


def succeeds(command: Command) -> bool:
    try:
        tell(command)
    except UserError:
        return False
    return True
