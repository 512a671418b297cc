"""What follows an agent's turn."""

from msgspec.structs import replace

from devplane.actors.work.machine import (
    setbacks,
    transitions,
)
from devplane.actors.work.machine.transitions import (
    Transition,
    after,
    enter,
    rest,
)
from devplane.schemas.records import Note
from devplane.schemas.work.budget import Usage, passed_bound
from devplane.schemas.work.record import Work
from devplane.schemas.work.talk import Setback, TurnResult

MAX_LAST_WORDS = 3_000


def used(work: Work, usage: Usage) -> Work:
    *earlier, current = work.talk.conversations
    return work.with_talk(conversations=[*earlier, replace(current, usage=usage)])


def heard(work: Work) -> Work:
    """The agent has had its prompt."""
    left = [each for each in work.talk.mail if not each.is_carried]
    work = work.with_talk(mail=left, mishap="")
    return (
        setbacks.forgotten(work).with_talk(briefed=True, occasion="continue").with_budget(parks=0)
    )


def ended(work: Work, result: TurnResult, now: float) -> Transition:
    work = used(work, result.usage)
    if result.ending not in ("finished", "bound"):
        return setbacks.met(work, Setback(result.ending, result.detail, result.retry_at), now)
    said = _end_of(result.reply)
    if work.talk.occasion == "held":
        work = work.with_holding(explanation=said)
    said = work.talk.last_words if work.step.findings else said  # a reviewer has its findings
    work = heard(work).with_talk(pull_feedback="", last_words=said)
    if result.ending == "bound":
        return transitions.over_budget(work, result.detail, "open")
    if result.detail != "end_turn":
        return _cut_short(work, result.detail)
    if bound := passed_bound(transitions.spent(work), work.terms.bounds):
        return transitions.over_budget(work, bound, "snapshot")
    if work.talk.mail:
        return transitions.deliver_messages(work)
    return enter(work.with_checks(gate=work.step.gate), "snapshot")


def _end_of(reply: str) -> str:
    """A question comes last."""
    text = reply.strip()
    return text if len(text) <= MAX_LAST_WORDS else f"… {text[-MAX_LAST_WORDS:]}"


def _cut_short(work: Work, why: str) -> Transition:
    """Half a change may well pass the gate, and a reviewer's silence would count as clean."""
    rounds, most = work.pipeline.rounds, work.terms.max_feedback_rounds
    work = work.with_checks(verified_tree="")
    if work.step.findings or rounds >= most:
        reason = f"{work.step.name} was cut short ({why}), so it has passed nothing"
        return rest(work, "failed", "run_failed", reason, "open")
    text = f"the turn was cut short ({why}); the agent goes on (round {rounds + 1} of {most})"
    return after(
        [Note("agent", text, "warn")], transitions.prompt(work.with_pipeline(rounds=rounds + 1))
    )
