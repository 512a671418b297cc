"""The environment of work that goes on from another shell than the one that started it."""

import os
import re
from collections.abc import Mapping

from devplane.actors.shared.checks.judge import PASSING_VARIABLES
from devplane.actors.shared.system.text import some_of
from devplane.hookclient.secrets import redact
from devplane.schemas.work.record import Work

TOOLCHAIN = (
    "PATH VIRTUAL_ENV CONDA_PREFIX CONDA_DEFAULT_ENV PYENV_VERSION NVM_BIN RUSTUP_TOOLCHAIN "
    "JAVA_HOME GOROOT PYTHONPATH"
).split()
LOGIN = re.compile(r"_(API_KEY|TOKEN)$")
# A desktop, a terminal or a shell sets these for itself, so one person's shells differ in them.
INCIDENTAL = re.compile(
    r"(__|XDG_|DBUS_|GNOME_|GTK_|GDK_|GIO_|QT_|KDE_|KONSOLE_|VTE_|ALACRITTY_|GHOSTTY_|WARP_|WT_|WSL"
    r"|ZELLIJ|ZED_|XPC_|LC_|LESS|LS_?COLORS|ZSH|P9K_|BASH_FUNC_|MOTD_|SUDO_|SYSTEMD_|CURSOR_"
    r"|CONDA_(SHLVL|PROMPT|PREFIX)|VIRTUAL_ENV_|GIT_(ASKPASS|EDITOR|PAGER)).*"
    r"|(WAYLAND_)?DISPLAY|XAUTHORITY|COLOR(TERM|FGBG)|(NO|FORCE)_COLOR|PS[1-4]|STY|WINDOW|MAIL"
    r"|PAGER|EDITOR|VISUAL|BROWSER|MANPATH|INFOPATH|(DESKTOP|GDM)_?SESSION|SESSION_MANAGER"
    r"|SECURITYSESSIONID|COMMAND_MODE|INVOCATION_ID|JOURNAL_STREAM|MANAGERPID|ORIGINAL_XDG_\w+"
)


def names_in(environment: dict[str, str]) -> list[str]:
    """Of the variables that a check might need, and whose values are not stored."""
    others = (name for name in environment if name not in TOOLCHAIN)
    lasting = (name for name in others if not PASSING_VARIABLES.fullmatch(name))
    return sorted(name for name in lasting if not INCIDENTAL.fullmatch(name))


def lacking(work: Work, shell: Mapping[str, str]) -> str:
    """What the work was started with, and this shell does not have. Or "".

    Without its DATABASE_URL, say, a check fails on sound code, or skips the tests that would fail.
    """
    return some_of([name for name in work.terms.variables if name not in shell], 5)


def of_the_daemon(work: Work) -> dict[str, str]:
    """For what goes on by itself after a restart."""
    return for_one_of_many(work, {}, dict(os.environ))


def toolchain_of(environment: dict[str, str]) -> dict[str, str]:
    chosen = {name: environment[name] for name in TOOLCHAIN if name in environment}
    return {name: value for name, value in chosen.items() if redact(value) == value}


def for_one_of_many(work: Work, own: dict[str, str], shell: dict[str, str]) -> dict[str, str]:
    """One shell resumes the work of many projects, and each has its own programs.

    Work that still has its `own` environment takes only the logins, which may be new.
    """
    if own:
        return own | {name: value for name, value in shell.items() if LOGIN.search(name)}
    if not (toolchain := work.terms.toolchain):
        return shell
    first = toolchain.get("PATH", "").split(":")
    others = {f"{shell[name]}/bin" for name in ("VIRTUAL_ENV", "CONDA_PREFIX") if name in shell}
    rest = [each for each in shell.get("PATH", "").split(":") if each not in {*first, *others}]
    general = {name: value for name, value in shell.items() if name not in TOOLCHAIN}
    return general | toolchain | {"PATH": ":".join(filter(None, first + rest))}
