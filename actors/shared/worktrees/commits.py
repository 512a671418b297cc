"""The commit that a gate checks, and putting it on the work's branch."""

import io
import itertools
import os
from pathlib import Path
from typing import NamedTuple

from devplane.actors.shared.flags import bulk, leaks
from devplane.actors.shared.git import base
from devplane.actors.shared.git.commons import private_ref
from devplane.actors.shared.git.run import Git, GitError, terminated
from devplane.actors.shared.git.trees import Worktree, set_entries
from devplane.actors.shared.projects.datapolicy import policy_of
from devplane.actors.shared.sessions.occupants import running_in
from devplane.actors.shared.system import folders
from devplane.hookclient.system import read_file
from devplane.schemas.errors import UserError
from devplane.schemas.work.notes import NOTE_FILES
from devplane.schemas.work.record import Work

MAX_PATHSPECS = 500
MERGED = 'Merge "{}"'
# What git keeps of an operation whose result is about to be committed.
UNDER_WAY = ("MERGE_HEAD", "MERGE_MSG", "MERGE_MODE", "CHERRY_PICK_HEAD", "REVERT_HEAD")


class Ref(NamedTuple):
    commit: str = ""
    tree: str = ""
    parents: str = ""
    is_head: bool = False


def _read(worktree: Worktree) -> tuple[Ref, Ref]:
    """The branch, and the last candidate. `for-each-ref` would read every other work's too."""
    place, git = worktree.work.checkout, worktree.git
    names = f"refs/heads/{place.branch}", private_ref(worktree.work.id, "candidate")
    asked = "".join(f"{name}\n" for name in names)
    said = io.BytesIO(os.fsencode(git("cat-file", "--batch", stdin=asked) + "\n"))
    branch, last = _next_commit(said), _next_commit(said)
    is_plain = read_file(f"{place.git_dir}/HEAD") == os.fsencode(f"ref: {names[0]}\n")
    is_head = bool(branch.commit) and (is_plain or git.checked_out() == place.branch)
    return branch._replace(is_head=is_head), last


def _next_commit(batch: io.BytesIO) -> Ref:
    name, *_, size = os.fsdecode(batch.readline()).split()
    if not size.isdecimal():  # there is no such ref
        return Ref()
    tree, *others = os.fsdecode(batch.read(int(size) + 1)).split("\n")
    parents = itertools.takewhile(lambda line: line.startswith("parent "), others)
    return Ref(name, tree.removeprefix("tree "), " ".join(each.split()[1] for each in parents))


def _heads(worktree: Worktree, branch: Ref) -> list[str]:
    """What the agent has built on: its branch, a HEAD that has left it, and a merge under way."""
    place, git = worktree.work.checkout, worktree.git
    heads = [branch.commit or place.base_commit]
    if not branch.is_head:
        heads += git.resolve("HEAD").split()
    if (merging := Path(place.git_dir, "MERGE_HEAD")).is_file():
        heads += merging.read_text().split()
    needed = git("merge-base", "--independent", *heads).split() if heads[1:] else heads
    return [each for each in dict.fromkeys(heads) if each in needed]


def moved_base(worktree: Worktree) -> str:
    """The newest commit of the base branch that the work holds, after a merge or a rebase."""
    git, work, was = worktree.git, worktree.work, worktree.work.checkout.base_commit
    heads, name = _heads(worktree, _read(worktree)[0]), work.checkout.base_branch
    if heads in ([was], [work.checks.commit]) or name == "HEAD":
        return was
    own = {commit for commit, how in worktree.made_here() if how.startswith("commit")}
    own |= {work.checks.commit} - {was}
    for tip in filter(None, (base.tip_of(git, each) for each in (name, f"origin/{name}"))):
        now = git.maybe("merge-base", tip, *heads)
        if now and now != was and git.maybe("merge-base", was, now) == was:
            # Or an agent could hide its change from review by putting it on the base itself.
            was = now if own.isdisjoint(git("rev-list", f"{was}..{now}").split()) else was
    return was


def candidate(worktree: Worktree) -> str:
    """A commit of exactly the tree that was seen. It is on no branch until `settle`."""
    return _candidate(worktree, *_read(worktree))


def _candidate(worktree: Worktree, branch: Ref, last: Ref) -> str:
    git, work, tree = worktree.git, worktree.work, worktree.work.checks.tree
    parents = _fit_to_keep(worktree, _heads(worktree, branch))
    if not parents[1:]:
        is_tip = parents[0] == branch.commit
        if tree == (branch.tree if is_tip else git("rev-parse", f"{parents[0]}^{{tree}}")):
            return parents[0]
    if (last.tree, last.parents.split()) == (tree, parents):
        return last.commit
    subject = work.title_for_git.partition("\n")[0]
    if work.landing.mending and parents[1:]:
        subject = f'Merge {work.checkout.base_branch} into "{subject}"'
    elif work.terms.steps[1:]:
        subject += f" ({work.step.name})"
    commit = make(git, tree, parents, message_for(work, subject), signed=signs(git))
    git("update-ref", private_ref(work.id, "candidate"), commit)
    return commit


def message_for(work: Work, subject: str) -> str:
    body = work.title_for_git.partition("\n")[2].strip()
    return "\n\n".join(filter(None, [subject, body, f"Devplane-Work: {work.id}\n"]))


def title_in(subject: str) -> str:
    before, after = MERGED.split("{}")
    return subject[len(before) :].removesuffix(after) if subject.startswith(before) else subject


def signs(git: Git) -> bool:
    return git.maybe("config", "--type=bool", "commit.gpgSign") == "true"


def make(git: Git, tree: str, parents: list[str], message: str, signed: bool = False) -> str:
    command = ["commit-tree", tree, *(word for each in parents for word in ("-p", each))]
    if not signed:
        return git.maybe(*command, stdin=message) or git(*git.identity(), *command, stdin=message)
    try:
        return git(*git.identity(), *command, "-S", stdin=message)
    except GitError as error:
        raise UserError(
            "commit.gpgSign is on, and git could not sign, so nothing was committed. Mend or "
            f"unlock the key, then try again.\n{error}"
        ) from None


def _fit_to_keep(worktree: Worktree, heads: list[str]) -> list[str]:
    """The agent's own commits, unless they hold what must stay out. Then they are squashed."""
    git, work = worktree.git, worktree.work
    start, pushed = work.checkout.base_commit, work.pull.pushed if work.pull else ""
    floor = [start]
    if pushed:
        floor = git("merge-base", "--independent", pushed, start).split()
        floor.sort(key=lambda each: each != pushed)
        if not any(git.maybe("merge-base", pushed, each) == pushed for each in heads):
            return floor  # the agent rewrote what is published, which only a forced push follows
    own, kinds = [each for each in heads if each not in floor], {f.kind for f in work.checks.flags}
    private = [f":(literal){p}" for p in (*work.checkout.included[:MAX_PATHSPECS], *NOTE_FILES)]
    for head in own:
        span = head, "--not", *floor
        if (
            git("rev-list", "-1", "--full-history", *span, "--", *private)
            or ("secret_added" not in kinds and leaks.in_history(worktree, floor[0], head))
            or ("too_large" not in kinds and _adds_bulk(worktree, floor, head))
            or _says_too_much(worktree, span)
            or (head == heads[0] and signs(git) and _is_any_unsigned(git, span))
        ):
            return floor
    return heads


def _says_too_much(worktree: Worktree, span: tuple[str, ...]) -> bool:
    """Whether a push would publish, in a commit's message, what the data policy keeps here."""
    work = worktree.work
    if not work.terms.pull_request and not work.group.rivalry.publishes:
        return False
    policy = policy_of(work.repository, worktree.layout)
    if not policy.sensitive and not work.terms.hides_title:
        return False
    said = worktree.git.listed("log", "-z", "--no-show-signature", "--format=%B", *span, "--")
    is_ours = (work.title_for_git in each and f"Devplane-Work: {work.id}" in each for each in said)
    return any(map(policy.is_sensitive, said)) or (work.terms.hides_title and not all(is_ours))


def _adds_bulk(worktree: Worktree, floor: list[str], head: str) -> bool:
    """On the way to the tree that is to be committed, and not in it."""
    git, tree = worktree.git, worktree.work.checks.tree
    return bulk.is_among(git, git("rev-list", *bulk.OBJECTS, head, "--not", *floor, tree).split())


def _is_any_unsigned(git: Git, span: tuple[str, ...]) -> bool:
    commits = git.listed("rev-list", "--header", "--first-parent", *span)
    return any("\ngpgsig" not in each.partition("\n\n")[0] for each in commits)


def settle(worktree: Worktree) -> str:
    """Move the branch to the candidate, and leave the worktree on it with nothing to commit."""
    git, place = worktree.git, worktree.work.checkout
    branch, last = _read(worktree)
    commit, name = _candidate(worktree, branch, last), f"refs/heads/{place.branch}"
    _clear_dead_locks(worktree)
    git("update-ref", name, commit, branch.commit)
    if not branch.is_head:
        git("symbolic-ref", "HEAD", name)
    for each in UNDER_WAY:
        Path(place.git_dir, each).unlink(missing_ok=True)
    git("reset", "--quiet")
    return commit


def _clear_dead_locks(worktree: Worktree) -> None:
    """The agent is held still, so only a git that is running can be a person's."""
    place = worktree.work.checkout
    locks = list(Path(place.git_dir).glob("*.lock"))
    locks += filter(os.path.exists, [Path(place.git_dir, f"../../refs/heads/{place.branch}.lock")])
    if locks and not any(
        each["name"] == "git" and each["status"] != "stopped" for each in running_in(place.worktree)
    ):
        for lock in locks:
            lock.unlink(missing_ok=True)


def take_repairs(worktree: Worktree, repaired: str) -> None:
    """Write a gate's changes to the worktree, except over what somebody has edited meanwhile."""
    checked, place = worktree.work.checks.tree, worktree.work.checkout
    edited = worktree.changes(checked, worktree.snapshot(place.leftovers))
    wanted = {
        p: new for p, (_, new) in worktree.changes(checked, repaired).items() if p not in edited
    }
    for path in (each for each, entry in wanted.items() if not entry):
        folders.remove_within(place.worktree, path)
    if written := {path: entry for path, entry in wanted.items() if entry}:
        with worktree.scratch_index() as git:
            set_entries(git, written, checked)
            git("checkout-index", "--force", "-z", "--stdin", stdin=terminated(written))
