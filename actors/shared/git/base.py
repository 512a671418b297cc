"""The branch and the commit from which work starts."""

import functools
import os
import re

from devplane.actors.shared.git.run import Git
from devplane.schemas.errors import UserError

PLACES = ("refs/heads/", "refs/remotes/origin/", "refs/remotes/")
OLDEST_GIT = (2, 34)
LANDING = "devplane: land"  # in the reflog


@functools.cache
def version(search_path: str) -> tuple[int, ...]:
    said = Git("/", {"PATH": search_path or os.defpath})("version")
    return tuple(map(int, re.findall(r"\d+", said)[:3]))


def require_recent(search_path: str) -> None:
    if (found := version(search_path)) < OLDEST_GIT:
        said = ".".join(map(str, found))
        raise UserError(f"work needs git 2.34 or newer, and this is {said}. Upgrade git.")


def tip_of(git: Git, name: str) -> str:
    """The commit of a branch of the repository's own, else of a remote's. Or ""."""
    name = name.removeprefix("refs/remotes/origin/")
    for place in ("",) if name == "HEAD" else PLACES:
        if commit := git.resolve(f"{place}{name}^{{commit}}"):
            return commit
    return ""


def choose(git: Git, configured: str | None, chosen: str = "") -> tuple[str, str]:
    """The chosen or configured branch, else the remote's default, else the one checked out."""
    if chosen:
        return chosen, named(git, chosen, "--base")
    # rev-parse gives nothing for a default that names a branch which the remote no longer has.
    default = "rev-parse --verify --quiet --symbolic-full-name refs/remotes/origin/HEAD".split()
    name = (configured or git.maybe(*default)).removeprefix("refs/remotes/origin/")
    name = name or git.checked_out()
    if commit := tip_of(git, name):
        return name, commit
    if configured:
        raise UserError(f"there is no branch {name!r}. Mend project.base_branch in devplane.toml.")
    raise UserError(f"{git.directory} has no commit on {name} to start from. Make one first.")


def named(git: Git, name: str, option: str) -> str:
    is_a_name = git.maybe("check-ref-format", "--normalize", f"refs/heads/{name}")
    if commit := is_a_name and tip_of(git, name):
        return commit
    raise UserError(f"{option}: there is no branch {name!r}. `git branch --all` lists them.")
