"""Admitting new work, or a command on it, or refusing it before anything is done."""

import os
import re
import time
import unicodedata
from pathlib import Path

from msgspec.structs import replace

from devplane.actors.shared.git import base
from devplane.actors.shared.git.run import Git
from devplane.actors.shared.git.trees import is_verified
from devplane.actors.shared.projects.datapolicy import keeps_private, policy_of, require_action
from devplane.actors.shared.projects.repository import load_config, load_machine_file, require_trust
from devplane.actors.shared.sandbox.probe import proven_backend
from devplane.actors.shared.sandbox.walls import UnavailableError
from devplane.actors.shared.sessions.occupants import require_unoccupied
from devplane.actors.shared.worktrees import kept, removal
from devplane.actors.work.admission import landdesk, specs
from devplane.actors.work.admission.terms import terms_for
from devplane.hookclient.secrets import redact
from devplane.schemas.errors import UserError
from devplane.schemas.github import Issue
from devplane.schemas.layout import Layout
from devplane.schemas.messages import CommandWork, StartWork
from devplane.schemas.text import spelled
from devplane.schemas.work.landing import Ask
from devplane.schemas.work.record import Checkout, Work
from devplane.schemas.work.terms import Terms

MAX_TITLE = 20_000


def admit(request: StartWork, layout: Layout, issue: Issue | None = None) -> Work:
    title = request.title.strip() or (issue.title or f"Issue {issue.number}" if issue else "")
    title = title or (request.adopt and _last_subject(request, layout))
    if not title or len(title) > MAX_TITLE:
        raise UserError(f"say what to do, in 1 to {MAX_TITLE:,} characters")
    checkout = require_trust(Path(request.repository), layout)
    owner, config = checkout.owner, load_config(checkout.owner)
    require_action(owner, layout)
    terms = terms_for(request, config, owner, layout)
    if terms.sandbox:
        _require_sandbox(request, layout)
    if request.spec:
        terms = _with_spec(terms, Path(request.repository, request.spec), checkout.root, owner)
    if request.dispatch and not terms.keep_transcript:
        title = "a dispatched prompt"  # its text is a prompt, and so is not stored
    base.require_recent(request.environment.get("PATH", os.defpath))
    git = Git(owner, request.environment)
    base_branch, base_commit = base.choose(git, config.project.base_branch, request.base)
    adopted = base.named(git, request.adopt, "--from") if request.adopt else ""
    if adopted and (base_commit := git.maybe("merge-base", base_commit, adopted)) in ("", adopted):
        has = "has nothing that is not on" if base_commit else "shares no history with"
        raise UserError(
            f"--from: {request.adopt} {has} {base_branch}. Commit the work on it first."
        )
    work = Work(
        id=request.work_id,
        title=title,
        kind=request.kind,
        agent=next((step.agent for step in terms.steps if step.agent), ""),
        repository=owner,
        checkout=Checkout(
            base_branch,
            base_commit,
            "",
            "",
            adopted=request.adopt,
            adopted_commit=adopted,
        ),
        terms=terms,
        created_at=time.time(),
        issue=issue,
    )
    work = titled(work, title, layout)
    return _to_land(work, git) if request.land else work


def _require_sandbox(request: StartWork, layout: Layout) -> None:
    try:
        settings = load_machine_file(layout).sandbox
        proven_backend(settings, request.environment, layout, for_agent=True)
    except UnavailableError as error:
        instead = "\nWith --no-sandbox it runs on the host, and only what your rules grant runs."
        raise UserError(f"{error}{instead * request.unattended}") from None


def titled(work: Work, title: str, layout: Layout) -> Work:
    """With the branch and the worktree that its title and its id call for."""
    title = redact(title.strip())  # it becomes a branch, a commit message and a pull request
    hides = work.terms.pull_request and keeps_private(policy_of(work.repository, layout), title)
    work = replace(work, terms=replace(work.terms, hides_title=hides))
    branch = f"devplane/{'work' if hides else _slug(title)}-{work.id.removeprefix('w-')}"
    worktree = layout.worktrees.resolve() / f"{_slug(Path(work.repository).name)}-{work.id}"
    return replace(work, title=title).with_checkout(branch=branch, worktree=str(worktree))


def _last_subject(request: StartWork, layout: Layout) -> str:
    git = Git(require_trust(Path(request.repository), layout).owner, request.environment)
    tip = base.named(git, request.adopt, "--from")
    return spelled(git("log", "-1", "--no-show-signature", "--format=%s", tip)) or request.adopt


def _to_land(work: Work, git: Git) -> Work:
    if not _can_be_verified(work.terms):
        raise UserError("--land needs a check. Add one under [gates] in devplane.toml.")
    work = work.with_checkout(base_branch=landdesk.target_of(work, git))
    return work.with_landing(ask=Ask("work start --land", landdesk.asker(), work.created_at))


def check_command(work: Work, after: Work, request: CommandWork, layout: Layout) -> None:
    """The conditions that only the disk can answer. `after` is where the command would lead."""
    if request.verb == "restore":
        require_trust(work.repository, layout)
        return kept.require(work, layout)
    if work.removed or request.verb == "cancel":
        return None
    if request.verb != "finish" or work.terms.teardown:
        require_trust(work.repository, layout)
        require_action(work.repository, layout)
    if request.force:
        return None
    if request.verb == "finish":
        require_unoccupied(work.checkout.worktree, request.caller, layout)
        removal.require_nothing_to_lose(work, layout, request.environment)
    ends = request.verb == "approve" and after.phase == "done"
    if ends and _can_be_verified(work.terms) and not is_verified(work, layout):
        raise UserError(
            f"{work.id} is not verified as it stands. Run `devplane work verify {work.id}`, "
            "or add --force to approve it unverified."
        )


def _can_be_verified(terms: Terms) -> bool:
    own = [terms.gates[step.gate] for step in terms.steps if step.gate]
    return "check" in terms.gates or any(gate.expect == "pass" for gate in own)


def _with_spec(terms: Terms, path: Path, root: str, owner: str) -> Terms:
    if not path.resolve().is_relative_to(root):
        raise UserError(f"--spec takes a path inside the repository, and {path} is not one")
    name = str(path.resolve().relative_to(root))
    if name == "." or not Path(owner, name).exists():
        raise UserError(f"--spec: there is no file or folder {name} in {owner}")
    fingerprint = specs.measure(owner, name, []).fingerprint
    # Included, so that one which is not committed yet reaches the worktree too.
    return replace(terms, spec=name, spec_fingerprint=fingerprint, include=[*terms.include, name])


def _slug(text: str) -> str:
    plain = unicodedata.normalize("NFKD", text[:200]).encode("ascii", "ignore").decode().lower()
    return "-".join(re.findall(r"[a-z0-9]+", plain))[:40].strip("-") or "work"
