"""Whether a base branch is green. Only a check of the very tree that it has now can say so."""

from typing import Any

from devplane.actors.shared.checks import judge
from devplane.actors.shared.git.run import Git
from devplane.schemas.errors import UserError
from devplane.schemas.queue import TRIES, Queue
from devplane.schemas.work.record import Work


def base_view(
    repository: str, branch: str, works: list[Work], queues: list[Queue]
) -> dict[str, Any]:
    """`works` and `queues` are the repository's."""
    commit = tree = ""
    try:
        name = f"refs/heads/{branch}"
        said = Git(repository)("--no-replace-objects", "rev-parse", name, f"{name}^{{tree}}", "--")
        commit, tree, *_ = said.split()
        state, why = state_of(commit, tree, works, queues)
    except (UserError, OSError):
        state, why = "unknown", "git cannot find that branch in its repository"
    facts = {"repository": repository, "branch": branch, "commit": commit or None}
    return facts | {"tree": tree or None, "state": state, "why": why}


def state_of(commit: str, tree: str, works: list[Work], queues: list[Queue]) -> tuple[str, str]:
    results = _of_queues(tree, works, queues) | {
        each for work in works for each in _of_work(work, commit, tree)
    }
    if results == {True}:
        return "green", "its present tree passed the check"
    if results == {False}:
        return "red", "its present tree failed the check"
    if results:
        return "unknown", "its present tree has both passed and failed the check"
    if not any("check" in each.terms.gates for each in works):
        return "unknown", "its work had no [gates] check to run"
    landings = [each.landing.landed for each in works if each.landing.landed]
    if any(each.tree == tree or each.commit == commit for each in landings):
        return "unknown", "the last landing ran no check on the tree that it made"
    if landings:
        return "unknown", "it has moved since the last landing, to a tree that no check has seen"
    return "unknown", "no check has run on its present tree"


def _of_queues(tree: str, works: list[Work], queues: list[Queue]) -> set[bool]:
    """A verdict counts only if it is known to be that of a `check` with commands."""
    judges = {
        judge.of_gate(gate, each.terms)
        for each in works
        if (gate := each.terms.gates.get("check")) and gate.run
    }
    verdicts = [queue.verdicts.get(f"{each} {tree}") for queue in queues for each in judges]
    return {each.is_green for each in verdicts if each and (each.is_green or each.tries >= TRIES)}


def _of_work(work: Work, commit: str, tree: str) -> list[bool]:
    landed, gate = work.landing.landed, work.terms.gates.get("check")
    results = [landed.is_green] if landed and landed.commands and landed.tree == tree else []
    if not gate or not gate.run or gate.expect != "pass":
        return results
    # One with no judge is of 0.1.0, which ran it in the agent's worktree.
    checks = [each for each in work.checks.attempts if each.gate == "check" and each.judge]
    for last in [each for each in checks if each.tree == tree][-1:]:
        results += [last.green] * (last.green or last.report.outcome == "failed")
    is_on_tip = work.checkout.base_commit == commit and not work.group.stack and not work.active
    is_blamed = any(each.blame and each.blame.is_base_red for each in checks[-1:])
    return results + [False] * (is_on_tip and is_blamed)
