"""Making a worktree, keeping gates' leavings out of it, and committing to its branch."""

import os
import shlex
import shutil
from pathlib import Path
from typing import Literal

from devplane.actors.shared.flags import leaks
from devplane.actors.shared.git.run import Git
from devplane.actors.shared.git.trees import Worktree, set_entries
from devplane.actors.shared.worktrees import submodules
from devplane.schemas.errors import UserError
from devplane.schemas.layout import Layout
from devplane.schemas.work.checks import Leftover
from devplane.schemas.work.record import Work
from devplane.schemas.work.terms import FINDINGS_FILE


def checkout_command(work: Work) -> str:
    """Shell text for the gate actor, since git may run the repository's hooks and filters.

    No agent has been here yet, so what an interrupted attempt left can be thrown away.
    """
    path = shlex.quote(work.checkout.worktree)
    branch = (
        f"--no-track -B {shlex.quote(work.checkout.branch)}" if work.checkout.branch else "--detach"
    )
    return (
        f"[ ! -e {path} ] || git worktree remove --force --force {path}; "
        f"git worktree add --quiet --force {branch} {path} {work.checkout.base_commit} || exit; "
        + submodules.fill_command(work)
    )


def adopt(work: Work, layout: Layout) -> str:
    """Note the new worktree's private git folder, and keep a copy of its index."""
    link = os.fsdecode(
        Path(work.checkout.worktree, ".git").read_bytes()
    )  # no agent has been here yet
    git_dir = str(
        Path(work.checkout.worktree, link.removeprefix("gitdir: ").removesuffix("\n")).resolve()
    )
    layout.remove(layout.work(work.id) / "index")
    layout.make_folder(layout.work(work.id))
    shutil.copy2(Path(git_dir, "index"), layout.work(work.id) / "index")
    return git_dir


def copy_included(work: Work) -> list[str]:
    """Copy `[workspace] include`, never from or to anywhere outside. Returns the paths copied."""
    repository, worktree = Path(work.repository).resolve(), Path(work.checkout.worktree).resolve()
    listing = work.terms.include and Git(worktree)(
        "ls-tree", "-r", "-z", "--name-only", work.checkout.base_commit
    )
    tracked, copied = set((listing or "").split("\0")), []
    pending = [Path(name) for name in work.terms.include]
    while pending:
        name = pending.pop()
        source, target = (repository / name).resolve(), worktree / name
        if not source.is_relative_to(repository) or ".git" in source.relative_to(repository).parts:
            raise UserError(
                f"workspace.include: {name} leads out of the repository, to {source}. Take it off "
                "the list."
            )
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
            relative = str(target.resolve().relative_to(worktree))
            if relative not in tracked:  # a tracked file is there already, as committed
                target.parent.mkdir(parents=True, exist_ok=True)
                shutil.copy2(source, target)
                copied.append(relative)
    return copied


def leavings(
    worktree: Worktree, tree: str, known: dict[str, Leftover], by: Literal["setup", "gate"]
) -> dict[str, Leftover]:
    """`known`, and whatever has changed since the worktree was `tree`."""
    changes = worktree.changes(tree, worktree.snapshot(known, last=tree))
    return known | {path: Leftover(by, before, after) for path, (before, after) in changes.items()}


def undo_gate(worktree: Worktree, leftovers: dict[str, Leftover]) -> dict[str, Leftover]:
    """Take back what the last gate left, so that the next sees only what would be committed."""
    kept = {path: each for path, each in leftovers.items() if each.by == "setup"}
    if kept == leftovers:
        return kept
    # Whatever somebody has since edited or staged is the same in both trees, and so stays.
    wanted = worktree.changes(worktree.snapshot(kept), worktree.snapshot(leftovers))
    for path, (_, entry) in wanted.items():
        if not entry and not Path(worktree.work.checkout.worktree, path).is_dir():
            Path(worktree.work.checkout.worktree, path).unlink(missing_ok=True)
    restored = {path: entry for path, (_, entry) in wanted.items() if entry}
    if restored:
        with worktree.scratch_index() as git:
            set_entries(git, restored, worktree.work.checkout.base_commit)
            git("checkout-index", "--force", "-z", "--stdin", stdin="\0".join(restored) + "\0")
    return kept


def make_commit(git: Git, tree: str, parent: str, message: str) -> str:
    command = "commit-tree", tree, "-p", parent
    return git.maybe(*command, stdin=message) or git(*git.identity(), *command, stdin=message)


def _state_of(git: Git, branch: str) -> tuple[str, str, bool]:
    """Its commit and tree, which are empty if it has gone, and whether it is checked out."""
    listing = git("for-each-ref", "--format=%(refname):%(objectname):%(tree):%(HEAD)", branch)
    name, tip, tree, mark = (listing.partition("\n")[0] or ":::").split(":")
    return (tip, tree, mark == "*") if name == branch else ("", "", False)


def commit(worktree: Worktree) -> str:
    """Put exactly the tree that was seen on the branch, after any commits of the agent's."""
    git, work = worktree.git, worktree.work
    branch = f"refs/heads/{work.checkout.branch}"
    tip, tip_tree, is_checked_out = _state_of(git, branch)
    result = tip or work.checkout.base_commit
    if result not in (work.checkout.base_commit, work.checks.commit):
        private = [f":(literal){path}" for path in (*work.checkout.included[:500], FINDINGS_FILE)]
        if git(
            "rev-list",
            "-1",
            "--full-history",
            f"{work.checkout.base_commit}..{result}",
            "--",
            *private,
        ):
            result = (
                work.checks.commit or work.checkout.base_commit
            )  # its history holds what must stay out
    pushed = work.pull.pushed if work.pull else ""
    if pushed and git.maybe("merge-base", pushed, result) != pushed:
        result = (
            pushed  # the agent rewrote what is published, which only a forced push could follow
        )
    start = pushed or work.checkout.base_commit
    is_flagged = any(flag.kind == "secret_added" for flag in work.checks.flags)
    if result != start and not is_flagged and leaks.in_history(worktree, start, result):
        result = start
    if work.checks.tree != (tip_tree if result == tip else git("rev-parse", f"{result}^{{tree}}")):
        subject, _, body = work.title.partition("\n")
        subject += f" ({work.step.name})" if work.terms.steps[1:] else ""
        message = "\n\n".join(filter(None, [subject, body.strip(), f"Devplane-Work: {work.id}\n"]))
        result = make_commit(git, work.checks.tree, result, message)
    git("update-ref", branch, result, tip)
    if not is_checked_out:
        git("symbolic-ref", "HEAD", branch)
    git("reset", "--quiet")
    return result
