"""A repository as Devplane sees it: who owns it, whether it is trusted, and its configuration."""

import shlex
from pathlib import Path

from devplane.hookclient.checkouts import Checkout, enclosing, trusted_folders
from devplane.hookclient.engine.paths import Resolver
from devplane.hookclient.system import RealDisk, read_file, user_home
from devplane.schemas.config import (
    CONFIG_NAME,
    Config,
    MachinePolicy,
    Policy,
    host_problems,
    work_problems,
)
from devplane.schemas.errors import UserError
from devplane.schemas.layout import Layout
from devplane.schemas.toml_reader import ConfigError, Document

MEND = "Mend the file; `devplane check` tells you when it is right."


def find_checkout(directory: Path) -> Checkout | None:
    found = enclosing(str(directory.absolute()), user_home(), Resolver(RealDisk()))
    return found[0] if found else None


def require_trust(directory: Path | str, layout: Layout) -> Checkout:
    """The one check that everything which runs a repository's commands goes through."""
    if not Path(directory).exists():
        raise UserError(f"{directory} does not exist. If it was moved, move it back.")
    checkout = find_checkout(Path(directory))
    if checkout is None or not Path(checkout.root, ".git").exists():
        raise UserError(f"{directory} is not in a git repository. Run `git init` there and commit.")
    if not checkout.genuine:
        raise UserError(
            f"{checkout.root} claims to be a worktree of {checkout.owner}, which does not list "
            "it, so it inherits no trust. If it was moved, run `git worktree repair` in it."
        )
    if checkout.owner not in trusted_folders(str(layout.root)):
        raise UserError(
            f"{checkout.owner} is not trusted, so none of its hooks and commands may run. "
            "See what they are, and trust it, with: devplane trust "
            f"{shlex.quote(checkout.owner)}"
        )
    return checkout


def read_bytes(path: Path) -> bytes:
    """A file's contents. One that does not exist reads as empty."""
    try:
        return read_file(str(path)) or b""
    except OSError as error:
        raise UserError(
            f"{path} cannot be read: {error.strerror}. Check its permissions."
        ) from None


def load_config(owner: str) -> Config:
    """Work never starts from a last good version: its gates might not be the ones meant."""
    path = Path(owner, CONFIG_NAME)
    try:
        document = Document(read_bytes(path), str(path))
        config = document.read(Config)
        document.problems += work_problems(config, document)
        document.raise_problems()
    except ConfigError as error:
        raise UserError(f"{error}\n{MEND}") from None
    return config


def load_machine_policy(layout: Layout) -> Policy:
    return load_machine_file(layout).policy


def load_machine_file(layout: Layout) -> MachinePolicy:
    path = layout.machine_policy
    try:
        document = Document(read_bytes(path), str(path))
        machine = document.read(MachinePolicy)
        document.problems += host_problems(machine.sandbox.hosts, document)
        document.raise_problems()
    except ConfigError as error:
        raise UserError(f"{error}\n{MEND}") from None
    return machine
