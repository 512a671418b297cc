"""The environment of work that goes on from another shell than the one that started it."""

import re

from devplane.hookclient.secrets import redact
from devplane.schemas.work.record import Work

TOOLCHAIN = (
    "PATH VIRTUAL_ENV CONDA_PREFIX CONDA_DEFAULT_ENV PYENV_VERSION NVM_BIN RUSTUP_TOOLCHAIN "
    "JAVA_HOME GOROOT PYTHONPATH"
).split()
LOGIN = re.compile(r"_(API_KEY|TOKEN)$")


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
