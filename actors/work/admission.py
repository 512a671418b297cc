"""Turning a request into a piece of work, or refusing it before anything is made."""

import re
import time
import unicodedata
from pathlib import Path

from devplane.actors.agents import launch_command
from devplane.actors.git import Git
from devplane.actors.projects import load_config, require_trust
from devplane.schemas.errors import UserError
from devplane.schemas.layout import Layout
from devplane.schemas.messages import StartWork
from devplane.schemas.records import Terms, Work

MAX_TITLE = 20_000


def admit(request: StartWork, layout: Layout) -> Work:
    title = request.title.strip()
    if not title or len(title) > MAX_TITLE:
        raise UserError(
            f"give the work a title of 1 to {MAX_TITLE:,} characters that says what to do"
        )
    owner = require_trust(Path(request.repository), layout).owner
    config = load_config(owner)
    agent = config.project.default_agent if request.agent in ("", "any") else request.agent
    base_branch, base_commit = _base(Git(owner, request.environment), config.project.base_branch)
    terms = Terms(
        agent_command=launch_command(agent, layout, request.environment),
        check=config.gates.check,
        timeout=config.gates.timeout,
        on_fail=config.gates.on_fail,
        max_feedback_rounds=config.gates.max_feedback_rounds,
        setup=config.workspace.setup,
        include=config.workspace.include,
        keep_transcript=config.transcripts.keep,
        accept_edits=request.accept_edits,
    )
    return Work(
        id=request.work_id,
        title=title,
        kind=request.kind,
        agent=agent,
        repository=owner,
        base_branch=base_branch,
        base_commit=base_commit,
        branch=f"devplane/{_slug(title)}-{request.work_id.removeprefix('w-')}",
        worktree=str(layout.worktrees.resolve() / f"{_slug(Path(owner).name)}-{request.work_id}"),
        terms=terms,
        created_at=time.time(),
    )


def _slug(text: str) -> str:
    plain = unicodedata.normalize("NFKD", text[:200]).encode("ascii", "ignore").decode().lower()
    return "-".join(re.findall(r"[a-z0-9]+", plain))[:40].strip("-") or "work"


def _base(git: Git, configured: str | None) -> tuple[str, str]:
    """The configured branch, else the remote's default, else the one checked out."""
    remote_default = git.maybe("symbolic-ref", "--quiet", "refs/remotes/origin/HEAD")
    name = configured or remote_default.removeprefix("refs/remotes/origin/")
    name = name or git.maybe("symbolic-ref", "--quiet", "--short", "HEAD") or "HEAD"
    for ref in (
        ("HEAD",)
        if name == "HEAD"
        else (f"refs/heads/{name}", f"refs/remotes/origin/{name}", f"refs/remotes/{name}")
    ):
        if commit := git.maybe("rev-parse", "--verify", "--quiet", f"{ref}^{{commit}}"):
            return name, commit
    if configured:
        raise UserError(f"there is no branch {name!r}. Mend project.base_branch in devplane.toml.")
    raise UserError(f"{git.directory} has no commit on {name} to start from. Make one first.")
