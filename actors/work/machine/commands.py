"""What a person's move does to a piece of work. `shared.moves` says whether it may be made."""

from msgspec.structs import replace

from devplane.actors.shared import landable, moves
from devplane.actors.work.machine import events as on
from devplane.actors.work.machine import (
    handoff,
    holding,
    landing,
    mail,
    planning,
    setbacks,
    transitions,
)
from devplane.actors.work.machine.transitions import (
    Transition,
    after,
    await_approval,
    end,
    queue,
    set_chore,
)
from devplane.schemas.records import Note
from devplane.schemas.work.record import Work
from devplane.schemas.work.talk import Occasion


def command(work: Work, event: on.Commanded) -> Transition:
    moves.require(work, event.verb)
    if event.verb == "restore":
        return set_chore(work.with_checkout(port_base=0), "restore")  # another may have it now
    if work.removed:
        return work, []
    if event.setup and not (work.terms.setup and work.checkout.prepared):
        work = replace(work, terms=replace(work.terms, setup=event.setup))
    match event.verb:
        case "cancel":
            return _cancel(work)
        case "finish":
            return set_chore(work.with_checkout(forced=event.force), "remove")
        case "revise":
            return planning.revise(_renewed(mail.posted(work, event.id, event.message)))
        case "say":
            return _say(mail.posted(work, event.id, event.message))
        case "handoff":
            assert event.heir
            note = Note("handoff", f"{event.heir.name} takes over from {handoff.leaving(work)}")
            return after([note], _take_over(handoff.reassigned(work, event.heir)))
        case "update":
            return landing.update(_renewed(work))
        case "retry" | "resume" if event.has_hint:
            return _go_on_with_hint(work, event)
        case "retry" if moves.hands_back(work):
            return _hand_back(work, event)
        case "retry" | "resume":
            return _go_on(work, fresh_rounds=event.verb == "retry")
        case "approve":
            return _approve(work)
        case "base_tests":
            note = Note("gate", f"check, with the tests of {work.checkout.base_branch}")
            return set_chore(work, "base_tests", note)
        case "verify":
            return landing.verify(work)


def _cancel(work: Work) -> Transition:
    if work.phase == "cancelled":
        return work, []
    left = f"; {work.pull.url} stays open" if work.pull and work.pull.state == "open" else ""
    return end(work, "cancelled", f"a person cancelled it{left}", transitions.resumes_at(work))


def _say(work: Work) -> Transition:
    if moves.has_turn_coming(work):
        return work, []
    if not work.is_plan_locked:
        return _reopen(work, "message")
    if moves.is_planning(work):
        return queue(_renewed(work).with_talk(occasion="message"), "open")
    return planning.revise(_renewed(work))


def _take_over(work: Work) -> Transition:
    """A handoff releases no approval. Work that waits for one goes on waiting."""
    if moves.awaits_approval(work):
        return work, []
    if work.reviewable and not moves.returns_to_plan(work):
        return _reopen(work, "continue")
    return _go_on(work, fresh_rounds=True)


def _hand_back(work: Work, event: on.Commanded) -> Transition:
    if not event.feedback or work.author_cursor is None:
        return set_chore(work, "release")  # which has the github actor look at once
    heard = work.with_talk(pull_feedback=event.feedback, heard_review=event.review_key)
    note = Note("feedback", "what the pull request says goes back to the agent", "warn")
    return after([note], _reopen(heard, "pull_request"))


def _go_on(work: Work, fresh_rounds: bool) -> Transition:
    if moves.returns_to_plan(work):
        voided = "it was resumed before its run began" if work.plan.approval else ""
        return await_approval(_renewed(work), voided)
    if work.attention == "review_exhausted" and (rule := work.step.findings):
        work = work.with_pipeline(cursor=work.terms.cursor_of(rule.back_to), loops={})
        work = work.with_talk(continues=False, briefed=False, occasion="task")
    if fresh_rounds or work.attention == "gate_failed":
        work = work.with_pipeline(rounds=0).with_landing(rounds=0)
    return queue(_renewed(work), work.pending or "open")


def _go_on_with_hint(work: Work, event: on.Commanded) -> Transition:
    """Where the move alone would call no agent, the hint does."""
    moves.require(work, "say")
    work = mail.posted(work, event.id, event.message)
    if event.verb == "retry" and moves.hands_back(work):
        return _hand_back(work, event) if event.feedback else _say(work)
    return _say(work) if moves.returns_to_plan(work) else _go_on(work, event.verb == "retry")


def _renewed(work: Work) -> Work:
    """A person who sends work on past its budget grants it the same again."""
    work = setbacks.forgotten(work)
    return work.with_budget(forgiven=work.usage) if work.attention == "cost_spike" else work


def _approve(work: Work) -> Transition:
    if work.attention == "held":
        return holding.approve(work)
    is_last_step = work.attention == "human_step" and work.reviewable
    if landable.is_queued(work) or (is_last_step and work.landing.ask):
        note = Note("approved", "a person approved it, and it goes on to land", "good")
        return after([note], landing.rejoin(work))
    if work.reviewable:
        unsent = f"; its last round is only on {work.checkout.branch}, not on GitHub" * work.unsent
        return end(work, "done", f"a person approved it; {transitions.verdict(work)}{unsent}")
    note = Note("approved", f"a person approved {work.step.name}", "good")
    return after([note], transitions.release_step(work.with_pipeline(findings="")))


def _reopen(work: Work, occasion: Occasion) -> Transition:
    work = transitions.back_to_author(_renewed(work)).with_pipeline(rounds=0)
    return queue(work.with_talk(occasion=occasion), "open")
