"""Making a worktree, and committing a tree to its branch."""

import shutil
from pathlib import Path

from devplane.actors.git import Git
from devplane.actors.trees import Worktree
from devplane.schemas.errors import UserError
from devplane.schemas.layout import Layout
from devplane.schemas.records import Work

FALLBACK_IDENTITY = ("-c", "user.name=Devplane", "-c", "user.email=devplane@localhost")


def create(work: Work, layout: Layout, environment: dict[str, str]) -> str:
    """Returns the worktree's private git folder."""
    Path(work.worktree).parent.mkdir(mode=0o700, exist_ok=True)
    Git(work.repository, environment)(
        "worktree",
        "add",
        "--quiet",
        "--no-track",
        "-b",
        work.branch,
        work.worktree,
        work.base_commit,
    )
    git_dir = Git(work.worktree, environment)("rev-parse", "--absolute-git-dir")
    index = layout.index(work.id)
    index.parent.mkdir(mode=0o700, exist_ok=True)
    shutil.copy2(Path(git_dir, "index"), index)
    return git_dir


def copy_included(work: Work) -> list[str]:
    """Copy `[workspace] include`, never from or to anywhere outside. Returns the paths copied."""
    repository, worktree = Path(work.repository).resolve(), Path(work.worktree).resolve()
    copied = []
    pending = [Path(name) for name in work.terms.include]
    while pending:
        name = pending.pop()
        source, target = (repository / name).resolve(), worktree / name
        if not source.is_relative_to(repository) or ".git" in source.relative_to(repository).parts:
            raise UserError(f"workspace.include: {name} leads out of the repository, to {source}")
        if source.is_dir():
            if (repository / name).parent.resolve().is_relative_to(source):
                raise UserError(f"workspace.include: {name} is a symlink to a folder that holds it")
            pending += [name / each.name for each in source.iterdir()]
        elif source.is_file():
            if not target.parent.resolve().is_relative_to(worktree):
                raise UserError(f"workspace.include: {name} would be written through a symlink")
            if target.is_symlink():
                if not target.resolve().is_relative_to(worktree):
                    raise UserError(f"workspace.include: {name} would be written through a symlink")
                target = target.resolve()  # a committed link to an ignored file
            if not target.exists():  # a tracked file is there already, as committed
                target.parent.mkdir(parents=True, exist_ok=True)
                shutil.copy2(source, target)
                copied.append(str(target.resolve().relative_to(worktree)))
    return copied


def commit(worktree: Worktree, tree: str) -> str:
    """Put exactly `tree` on the branch, after any commits of the agent's. Safe to repeat."""
    git, work = worktree.git, worktree.work
    branch = f"refs/heads/{work.branch}"
    tip = git.maybe("rev-parse", "--verify", "--quiet", branch)
    result = tip or work.base_commit
    if git("rev-parse", f"{result}^{{tree}}") != tree:
        identity = () if git.maybe("var", "GIT_COMMITTER_IDENT") else FALLBACK_IDENTITY
        subject, _, body = work.title.partition("\n")
        message = "\n\n".join(filter(None, [subject, body.strip(), f"Devplane-Work: {work.id}\n"]))
        result = git(*identity, "commit-tree", tree, "-p", result, stdin=message)
    git("update-ref", branch, result, tip)
    git("symbolic-ref", "HEAD", branch)
    git("reset", "--quiet")
    return result
