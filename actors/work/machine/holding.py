"""Work that is green, but whose checks are weaker than the base's. And work that is blocked."""

from msgspec.structs import replace

from devplane.actors.work.machine import transitions
from devplane.actors.work.machine.transitions import Transition, after, enter, queue, rest
from devplane.schemas.records import Note
from devplane.schemas.work.checks import Flag, Holding
from devplane.schemas.work.record import Work

FLAG = "checks_changed"


def judged(work: Work, found: Holding) -> tuple[Work, list[Note]]:
    """The experiments are over, on a tree that has just passed."""
    notes = [Note("weakened", each.detail, "bad") for each in found.holds]
    notes += [Note("accepted", each.detail, "warn") for each in found.accepted]
    notes += [Note("experiment", each, "quiet") for each in found.untried]
    if not found.holds:
        return _flagged(work.with_checks(holding=found, was_challenged=False)), notes
    said = work.checks.holding.explanation * work.checks.was_challenged
    found = replace(found, explanation=said, verifying=work.checks.only_verifying)
    return work.with_checks(holding=found, verified_tree="", next_gates=[]), notes


def _flagged(work: Work) -> Work:
    paths = (path for each in work.holding.accepted for path in each.diffs or ["."])
    others = [flag for flag in work.checks.flags if flag.kind != FLAG]
    return work.with_checks(flags=[Flag(FLAG, path) for path in dict.fromkeys(paths)] + others)


def may_challenge(work: Work) -> bool:
    """It takes no round, since the last round is when an agent is most tempted."""
    terms, checks = work.terms, work.checks
    takes_feedback = terms.on_fail == "feedback" and terms.max_feedback_rounds > 0
    is_new = bool(work.holding.holds) and not checks.was_challenged
    return is_new and takes_feedback and not checks.only_verifying and not work.step.human


def challenge(work: Work) -> Transition:
    note = Note("feedback", "the agent is asked to restore the checks, or to explain", "warn")
    work = work.with_checks(was_challenged=True).with_talk(occasion="held")
    return after([note], transitions.prompt(work))


def is_decided(work: Work) -> bool:
    """Whether the tree has passed its gate, and running that again would tell nothing new."""
    holding = work.holding
    return bool(holding.holds) and (holding.is_approved or not work.checks.only_verifying)


def decided(work: Work) -> Transition:
    holding = work.holding
    if not holding.is_approved:
        return enter(work.with_holding(verifying=None), "commit")
    work = work.with_holding(holds=[], accepted=holding.holds + holding.accepted)
    return enter(
        _flagged(work.with_checks(verified_tree=holding.tree, was_challenged=False)), "commit"
    )


def hold(work: Work) -> Transition:
    first, *more = work.holding.holds
    reason = f"held: {first.detail}" + f"; and {len(more)} more" * bool(more)
    return rest(work.with_talk(occasion="held"), "human", "held", reason, "open")


def approve(work: Work) -> Transition:
    """It is looked at again, since the approval is of the tree that the person saw."""
    note = Note("approved", "a person accepted its change to the checks", "good")
    verifying, later = work.holding.verifying, work.terms.steps[work.pipeline.cursor + 1 :]
    work = work.with_holding(is_approved=True).with_talk(occasion="continue")
    if verifying or all(step.human for step in later):
        return enter(work.with_checks(only_verifying=verifying), "snapshot", note)
    return after([note], queue(work, "snapshot"))


def block(work: Work, text: str) -> Transition:
    reason = f"the agent is blocked: {text.partition(chr(10))[0].lstrip('# ')[:300]}"
    work = work.with_talk(blocked=text, occasion="blocked").with_checks(verified_tree="")
    return rest(work, "human", "blocked", reason, "open")
